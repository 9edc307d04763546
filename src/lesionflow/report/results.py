"""A study as the report sees it: the published tables, and the planner's account of what was run."""

import io
import json
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from lesionflow.classifiers import classifier_of
from lesionflow.classifiers.base import Axis
from lesionflow.csv_writer import as_text
from lesionflow.notes import without_names
from lesionflow.recipe import NESTED, TUNED_ONCE, Method
from lesionflow.report.formatting import K, Numbers, Row
from lesionflow.spectra.axis import band_names, wavenumber_names
from lesionflow.splitting.design import Design
from lesionflow.statistics.intervals import QUICK

TEXT_COLUMNS = (
    *("method", "versus", "protocol", "metric", "cohort", "class", "label", "predicted", "id", "group", "kind"),
    *("name", "reason", "column", "value", "level", "setting", "edge", "feature", "ranking", "classifier"),
    *("file", "direction", "role", "variable", "test", "interval", "stage", "spectra"),
)
CELL_TABLES = ("choices", "grid", "unsaved_models")  # these have a column for each axis
FEW_SITES = 6
SIMULATED_EXAMPLES = "example:simulated"


def original_text(cell: str) -> str:
    """Undoes `as_text`."""
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def read_table(content: bytes, text: Collection[str] = ()) -> pd.DataFrame:
    """Names stay text, even NA, None and 007, as do the columns in `text`."""
    table = pd.read_csv(io.BytesIO(content), dtype=str, na_filter=False, lineterminator="\n")
    if "ci_low" in table and "mean" not in table:  # an estimate from a single test set
        table = table.rename(columns={"value": "mean"})
    for name, column in table.items():
        table[name] = column.map(original_text) if name in (*TEXT_COLUMNS, *text) else _typed(column)
    return table


def _typed(column: pd.Series) -> pd.Series:
    """pandas' own parser can be off in the last digit, and a setting has to be found again by its value."""
    if column.isin(["True", "False"]).all():
        return column == "True"
    try:
        numbers = [float(cell or "nan") for cell in column.tolist()]
    except ValueError:
        return column.map(original_text)
    return pd.Series(numbers, dtype=int if column.str.isdigit().all() else float)


def _without_paths(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: "(see run.json)" if key in ("path", "sheet") else _without_paths(item) for key, item in value.items()
        }
    return list(map(_without_paths, value)) if isinstance(value, list) else value


class Other(NamedTuple):
    """Cases that only the final models scored: the test set, or an external cohort."""

    role: str  # test or external, as its tables' names start
    name: str
    number: int  # among those of its role

    @property
    def title(self) -> str:
        return "the test set" if self.role == "test" else f"the external cohort {self.name}"

    @property
    def heading(self) -> str:
        return "Test set" if self.role == "test" else self.name

    def figure(self, kind: str) -> str:
        return f"test_{kind}" if self.role == "test" else f"external_{kind}_{self.number}"


class Results:
    def __init__(
        self, files: dict[str, bytes], record: dict[str, Any], facts: dict[str, Any], options: dict[str, Any]
    ) -> None:
        self.files, self.record, self.facts, self.options = files, record, facts, options
        self.config: dict[str, Any] = record["config"]
        self.design, self.numbers = Design(**facts["design"]), Numbers(options["decimals"])
        self.classes = [original_text(name) for name in facts["classes"]]  # as the tables will spell them
        self._tables: dict[str, pd.DataFrame] = {}

    def has(self, name: str) -> bool:
        return f"{name}.csv" in self.files

    def table(self, name: str, **where: Any) -> pd.DataFrame:
        """The lines with these values. A table that does not apply to the study has none."""
        if not self.has(name):
            return pd.DataFrame()
        if name not in self._tables:
            axes = {axis for method in self.methods.values() for axis in method.grid} - {K.name}
            self._tables[name] = read_table(self.files[f"{name}.csv"], axes if name in CELL_TABLES else ())
            if "feature" in self._tables[name] and self.has("class_means"):
                self._tables[name]["feature"] = [self._bands.get(f, f) for f in self._tables[name]["feature"]]
            if name == "subgroups" and not self.options["show_ids"]:
                self._hide_patients(self._tables[name])
        table = self._tables[name]
        for column, value in where.items():
            table = table[table[column] == value]
        return table

    @cached_property
    def _bands(self) -> dict[str, str]:
        """Each wavenumber's name in the tables, and its shorter one in the report."""
        axis = self.distinct("class_means", "wavenumber")
        return dict(zip(wavenumber_names(axis), band_names(axis), strict=True)) if axis else {}

    @cached_property
    def wavenumbers(self) -> dict[str, float]:
        """By the name that the report gives them."""
        return {band: float(name) for name, band in self._bands.items()}

    def _hide_patients(self, subgroups: pd.DataFrame) -> None:
        """Where the subgroups, or the sites that are held out, are single patients."""
        ids = {*self.table("cohort")["id"], *self.table("cohort")["group"]}
        for _, lines in subgroups.groupby("column"):
            if set(lines["value"]) <= ids and self._are_patients(lines):
                subgroups.loc[lines.index, "value"] = [f"patient {code + 1}" for code in lines["value"].factorize()[0]]

    def _are_patients(self, lines: pd.DataFrame) -> bool:
        """Sites 1 and 2 are not the patients 1 and 2."""
        return bool(lines["value"].nunique() == (self.patients() or self.cases))

    def rows(self, name: str, **where: Any) -> list[Row]:
        return list(self.table(name, **where).to_dict("records"))

    def row(self, name: str, **where: Any) -> Row:
        return next(iter(self.rows(name, **where)), {})

    def grouped(self, name: str, *columns: str, **where: Any) -> dict[tuple[Any, ...], dict[str, Row]]:
        """The lines by these columns, then by metric."""
        groups: dict[tuple[Any, ...], dict[str, Row]] = defaultdict(dict)
        for row in self.rows(name, **where):
            groups[tuple(row[column] for column in columns)][row["metric"]] = row
        return groups

    def distinct(self, name: str, column: str) -> list[Any]:
        return list(dict.fromkeys(self.table(name).get(column, [])))

    def estimates(self, method: str, protocol: str = NESTED) -> dict[str, Row]:
        return self.grouped("metrics", method=method, protocol=protocol)[()]

    def methods_in(self, name: str) -> list[str]:
        present = self.distinct(name, "method")
        return [method for method in self.methods if method in present]

    def axes(self, method: str) -> dict[str, Axis]:
        """k and the axes of its classifiers. Where two share a name, the first one's words are used."""
        axes = {K.name: K}
        for search in self.methods[method].searches:
            axes |= {axis.name: axis for axis in classifier_of(search).axes if axis.name not in axes}
        return axes

    def classifier_titles(self, method: str) -> dict[str, str]:
        """By the label that the tables have."""
        return {s.label: classifier_of(s).title(s.classifier) for s in self.methods[method].searches}

    def cells(self, name: str, method: str, **where: Any) -> pd.DataFrame:
        """A method's lines in one of CELL_TABLES. Its axes are typed here, as another's gamma may be text."""
        table = self.table(name, method=method, **where)
        axes = (axis for axis in self.methods[method].grid if axis != K.name)
        return table.assign(**{axis: self.on_axis(method, axis, table[axis]) for axis in axes})

    def on_axis(self, method: str, axis: str, texts: pd.Series) -> pd.Series:
        """Numbers, or else text that sorts as the grid lists it."""
        offered = self.methods[method].grid[axis]
        if isinstance(offered[0], str):
            return texts.astype(pd.CategoricalDtype(offered, ordered=True))
        return texts.map(lambda text: float(text or "nan")).astype(float)

    def final_choices(self, method: str) -> list[Row]:
        """The final model has the cells of `tuned_once`, but its rows may allow a larger k than a split does."""
        if (saved := self.files.get(f"models/{method}.json")) is None:
            return list(self.cells("unsaved_models", method).to_dict("records"))
        rows = self.cells("choices", method, protocol=TUNED_ONCE, split=0).to_dict("records")
        members = json.loads(saved)["model"]["predictor"]["members"]
        return [row | {"k": member["setting"]["k"]} for row, member in zip(rows, members, strict=True)]

    @cached_property
    def methods(self) -> dict[str, Method]:
        """The headline method first. It is never chosen by its score, which would be one more optimism."""
        listed = self.config["methods"]
        first = next((entry for entry in listed if entry.get("preset") == "auto"), listed[0])
        names = dict.fromkeys([self.config.get("primary") or first["name"], *(entry["name"] for entry in listed)])
        return {name: Method.from_json(self.record["methods"][name]) for name in names}

    @cached_property
    def others(self) -> list[Other]:
        return [
            Other(role, name, number)
            for role in ("test", "external")
            for number, name in enumerate(self.distinct(f"{role}_metrics", "cohort"), 1)
        ]

    def source(self, kind: str, other: Other | None) -> tuple[str, dict[str, str]]:
        """The table of this kind for a test set or external cohort, or else the nested one, and which lines to take."""
        return (f"{other.role}_{kind}", {"cohort": other.name}) if other else (kind, {"protocol": NESTED})

    def cases_of(self, other: Other) -> pd.DataFrame:
        return self.table(f"{other.role}_predictions", cohort=other.name, method=self.headline)

    @property
    def training_title(self) -> str:
        return "the training set" if self.others else "the cohort"

    @property
    def whole(self) -> str:
        """What the final models learn from."""
        return self.training_title.replace("the ", "the whole ")

    @property
    def notes(self) -> list[str]:
        return [note if self.options["show_ids"] else without_names(note) for note in self.record["notes"]]

    @property
    def shown_config(self) -> Any:
        return self.config if self.options["show_ids"] else _without_paths(self.config)

    @property
    def min_icc(self) -> float:
        """Of a study with a second measurement: from a table, or from its images with other masks."""
        entries = [self.config.get("reproducibility", {}), *self.config["data"].get("images", [])]
        return float(next(entry["min_icc"] for entry in entries if "min_icc" in entry))

    @property
    def headline(self) -> str:
        return next(iter(self.methods))

    @property
    def two_classes(self) -> bool:
        return len(self.classes) == 2

    @property
    def positive(self) -> str:
        return self.classes[1]

    @property
    def pooled(self) -> bool:
        """Whether all test cases are scored as one set."""
        return self.design.scheme == "leave_one_out"

    @cached_property
    def approximate(self) -> bool:
        """Whether the intervals are the quick ones."""
        return QUICK in self.distinct("metrics", "interval")

    @property
    def confidence(self) -> str:
        """What goes before "CI" or "confidence intervals", for the nested estimates."""
        return "approximate " * self.approximate + "95%"

    @property
    def few_sites(self) -> bool:
        """Whether too few sites were held out for their mean to say much."""
        return bool(self.design.hold_out_by and self.facts["splits"] <= FEW_SITES)

    @property
    def simulated(self) -> bool:
        return bool(self.options["simulated"] or str(self.config["data"]["path"]).startswith(SIMULATED_EXAMPLES))

    @property
    def cases(self) -> int:
        return len(self.table("cohort"))

    @property
    def unit(self) -> str:
        """What is split and shuffled."""
        return "patient" if self.patients() else "case"

    def patients(self, **where: Any) -> int | None:
        """None if the study does not say who the patients are."""
        return patients_in(self.table("cohort", **where)) or None


def patients_in(cases: pd.DataFrame) -> int:
    return len({*cases["group"]} - {""})
