"""Which columns are predictors. One that could give the diagnosis away becomes one only if the config says so."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from lesionflow.arrays import Array
from lesionflow.config.data import PredictorConfig
from lesionflow.config.writing import as_yaml
from lesionflow.errors import InputError, counted, listing, suggestion
from lesionflow.features.scaling import varies
from lesionflow.reading.account import Account
from lesionflow.reading.column_names import are_splits, suspicion
from lesionflow.reading.contents import extremes, is_text, no_measurement
from lesionflow.reading.encoding import Feature, levels_of, refuse_words
from lesionflow.reading.extractors import FEATURE
from lesionflow.reading.records import Records, Source
from lesionflow.reading.spelling import is_blank, name_key
from lesionflow.recipe import matches

MOST_LEVELS = 50
NOT_CHOSEN = "not chosen by data.features or data.exclude"
FREE_TEXT = "text with too many values to be a category"


class UndeclaredColumns(InputError):
    def __init__(self, suspicions: dict[str, str | None], excluded: Sequence[str]) -> None:
        self.suspicions, self.excluded = suspicions, excluded
        paste = "\n".join(f"  {line}" for line in self.lines())
        super().__init__(
            f"{self.question()} Paste this under `data:`, then move those that are to `clinical`.\n{paste}"
        )

    def question(self) -> str:
        named = [f"{name!r} (like {like})" if like else repr(name) for name, like in self.suspicions.items()]
        shown = ", ".join(named[:20]) + (f" and {len(named) - 20} more" if len(named) > 20 else "")
        return (
            f"Say what to do with {counted(len(named), 'column')}: {shown}. A column may be a predictor only if it is "
            "known before the diagnosis; any other makes the results too good."
        )

    def lines(self) -> list[str]:
        return [
            f"exclude: {as_yaml([*self.excluded, *self.suspicions])}",
            "clinical: []  # such as age; or `features`, which lists every column that is an imaging feature",
        ]


def is_chosen(name: str, config: PredictorConfig) -> bool:
    return (config.features is None or matches(name, config.features)) and not matches(name, config.exclude)


@dataclass
class Roles:
    records: Records
    rows: Array  # the cases in the study
    patients: Sequence[object]  # of those
    config: PredictorConfig
    used: Collection[str]  # as the id, the label, the patient or a site
    subgroups: Collection[str]

    def features(self, ids: Sequence[str], account: Account) -> list[Feature]:
        """Beside any wavenumbers. `ids` name every record."""
        table, config = self.records.table, self.config
        self._low, self._high = extremes(table.numbers, self.rows)
        self._varying = varies(np.array([self._low, self._high]))
        used, subgroups = ({name_key(name) for name in names} for names in (self.used, self.subgroups))
        used |= set(map(name_key, config.image_columns))
        only_extracted = bool(self.records.spectra or config.images) or self._mostly_extracted(used)
        features: list[Feature] = []
        left_out, undeclared = defaultdict(list), {}
        for source in self.records.sources:
            each_needs_role = only_extracted or self._is_clinical_sheet(source)
            for column in source.columns:
                name = table.header.names[column]
                clinical = matches(name, config.clinical)
                if name_key(name) in used or not (source.gives_features or clinical):
                    continue
                why, levels = self._content(column, name, clinical)
                declared = clinical or matches(name, [*config.keep, *config.categorical])
                in_doubt = why is None and not declared and self.records.kinds[column] != FEATURE
                if in_doubt and config.features is None:
                    like = suspicion(name) or ("a split" if levels and are_splits(levels) else None)
                    if self.records.spectra and name == f"column{column + 1}" and not levels:
                        why = "numbers without a name beside the spectra, such as stage positions"
                    elif like or each_needs_role:
                        why = "a subgroup, and not in data.clinical"
                        if name_key(name) not in subgroups:
                            undeclared[name] = like
                elif in_doubt and self.records.spectra:
                    why = "not a wavenumber, and not in data.clinical"
                if why is None:
                    self.records.place(name)  # refuses a name that two columns share
                    if levels is None:
                        refuse_words(table, column, self.rows, ids)
                    indicators = [Feature(name, column, level, clinical) for level in levels or ()]
                    features += indicators or [Feature(name, column, None, clinical)]
                elif why != "empty" or name != f"column{column + 1}":
                    left_out[why].append(name)
        if undeclared:
            raise UndeclaredColumns(undeclared, config.exclude)
        for why, names in left_out.items():
            by_keep = why.endswith(("bookkeeping", "row counter", "identifier", "file paths", "dates"))
            remedy = "data.keep overrules." if by_keep else "data.categorical overrules." * (why == FREE_TEXT)
            account.leave_out("column", names, why, remedy)
        return features

    def _mostly_extracted(self, used: set[str]) -> bool:
        """In any one of the tables."""
        names, kinds = self.records.table.header.names, self.records.kinds
        counts = [
            Counter(kinds[column] for column in source.columns if name_key(names[column]) not in used)
            for source in self.records.sources
            if source.gives_features
        ]
        return any(count[FEATURE] >= max(count[""], 1) for count in counts)

    def _is_clinical_sheet(self, source: Source) -> bool:
        """A further table that the config takes clinical predictors from. Its outcomes may have any name."""
        if source is self.records.sources[0] or source.join["name"]:
            return False
        return any(matches(self.records.table.header.names[column], self.config.clinical) for column in source.columns)

    def _content(self, column: int, name: str, clinical: bool) -> tuple[str | None, list[str] | None]:
        """Why the column is no predictor, if it is none, and its levels, if it is a category."""
        table, config, kind = self.records.table, self.config, self.records.kinds[column]
        categorical = matches(name, config.categorical)
        overruled = categorical or matches(name, config.keep) or name_key(name) in map(name_key, config.clinical)
        if matches(name, config.exclude) or not (clinical or is_chosen(name, config) or self._added(name)):
            return NOT_CHOSEN, None
        looked_at = not overruled and kind != FEATURE
        if looked_at and (why := kind or no_measurement(table, column, self._low[column], self._high[column])):
            return why, None
        if not categorical and not is_text(table, column, self.rows):
            if self._varying[column] or (column in table.words and table.strays(column).keys() & set(self.rows)):
                return None, None
            if np.isnan(self._low[column]):
                return "empty", None
            if self._low[column] != 1 or kind == FEATURE:
                return "constant", None
        levels, cells = levels_of(table, column, self.rows), table.cells(column)
        if len(levels) < 2:
            ticked = levels and any(is_blank(cells[row]) for row in self.rows) and kind != FEATURE
            return (None, levels) if ticked else ("constant" if levels else "empty", None)
        if not overruled and len(levels) > min(MOST_LEVELS, max(len(self.rows) / 2, 2)):
            return FREE_TEXT, None
        owners = Counter(
            level for level, _ in {(cells[row], who) for row, who in zip(self.rows, self.patients, strict=True)}
        )
        if not overruled and len(levels) >= 5 and sum(count == 1 for count in owners.values()) > 0.8 * len(levels):
            return "identifier", None  # such as the patient's name beside their number
        return None, levels

    def _added(self, name: str) -> bool:
        """Of spectra, `features` chooses among the wavenumbers."""
        return bool(self.records.spectra) and matches(name, self.config.keep)


def check_patterns(names: Sequence[str], config: PredictorConfig, used: Collection[str], account: Account) -> None:
    """A misspelt name in `exclude` would leave its column among the features."""
    for key in ("features", "clinical", "exclude", "categorical", "keep"):
        for pattern in getattr(config, key) or ():
            if not any(matches(name, [pattern]) for name in names):
                hint = suggestion(pattern, names)
                if key in ("features", "clinical") or (hint.startswith("Did") and not set(pattern) & set("*?[")):
                    raise InputError(f"data.{key}: {pattern!r} names no column. {hint}")
                account.note(f"A name in data.{key} matches no column.", repr(pattern))
    if both := [name for name in config.clinical if name_key(name) in map(name_key, [*used, *config.exclude])]:
        raise InputError(
            f"data.clinical: {listing(both)} cannot be a predictor, since it is also the id, the label, the patient or "
            "a site, or is in data.exclude."
        )
