"""A second table, joined to the cases by id or by patient and never by position."""

from collections import defaultdict

from lesionflow.config.data import DataConfig, LabelsConfig
from lesionflow.errors import InputError, listing
from lesionflow.reading.account import Account
from lesionflow.reading.formats import open_sheets
from lesionflow.reading.sheet import Expectation
from lesionflow.reading.sources import labels_file, stem
from lesionflow.reading.spelling import fold, level_key
from lesionflow.reading.table import read_table


class LabelTable:
    def __init__(self, config: LabelsConfig, data: DataConfig) -> None:
        self.config, self.data = config, data
        names = [name for name in (data.label, config.key, data.id, data.group) if name]
        (sheet,) = open_sheets(labels_file(config.path), config, Expectation(names, key="data.labels"))
        self.header, self.notes = sheet.header, sheet.notes
        self.table = read_table(sheet, range(len(self.header.names)), (), None)

    def join(self, ids: list[str] | None, patients: list[str] | None, are_spectra: bool, account: Account) -> None:
        """Find each case's rows. `ids` and `patients` are given as far as the data itself has them."""
        self.key = self._key_column(ids is not None, patients is not None, are_spectra)
        written = self.table.cells(self.key)
        known = set(ids or ())
        candidates = {  # the cases' keys, and this table's
            "id": (ids or [], [stem(key) if are_spectra and key not in known else key for key in written]),
            "group": ([fold(name) for name in patients or ()], [fold(key) for key in written]),
        }
        self.keys, own = candidates[self._target(candidates)]
        self.rows: dict[str, list[int]] = defaultdict(list)
        for row, key in enumerate(own):
            if key:
                self.rows[key].append(row)
        for note in self.notes:
            account.note(note)
        wanted = set(self.keys)
        unused = [written[rows[0]] for key, rows in self.rows.items() if key not in wanted]
        account.leave_out("label", unused, f"in {self.header.source}, but not in the data")

    def column(self, name: str, config_key: str) -> list[str]:
        """For each case."""
        cells = self.table.cells(self.header.find(name, config_key))
        found = {key: [cells[row] for row in self.rows.get(key, ()) if cells[row]] for key in self.keys}
        if conflicts := [key for key, values in found.items() if len(set(map(level_key, values))) > 1]:
            names = [self.table.cells(self.key)[self.rows[key][0]] for key in conflicts]
            raise InputError(
                f"{self.header.source} has conflicting values of {name!r} for {listing(names)}: "
                f"the first has {listing(dict.fromkeys(found[conflicts[0]]))}."
            )
        return [next(iter(found[key]), "") for key in self.keys]

    def unambiguous_columns(self) -> dict[str, list[str]]:
        """Those beside the key that give each case one value."""
        columns = {}
        for place, name in enumerate(self.header.names):
            cells = self.table.cells(place)
            values = [{cells[row] for row in self.rows.get(key, ())} for key in self.keys]
            if place != self.key and all(len(found) < 2 for found in values):
                columns[name] = [next(iter(found), "") for found in values]
        return columns

    def _key_column(self, has_ids: bool, has_patients: bool, are_spectra: bool) -> int:
        data, join = self.data, self.config.join
        if not has_ids and not has_patients:
            raise InputError("data.labels is joined by id or by patient, never by position. Set data.id or data.group.")
        if self.config.key:
            return self.header.find(self.config.key, "data.labels.key")
        if data.id and has_ids and join != "group" and data.id in self.header:
            return self.header.find(data.id)
        if data.group and has_patients and join != "id" and data.group in self.header:
            return self.header.find(data.group)
        if are_spectra:
            return self.header.find(data.id, "data.id") if data.id else 0
        raise InputError(
            f"{self.header.source} has no column {listing(filter(None, (data.id, data.group)))} to join by. "
            f"Say which of {listing(self.header.names)} it is, as in `labels: {{path: ..., key: ...}}`."
        )

    def _target(self, candidates: dict[str, tuple[list[str], list[str]]]) -> str:
        """Whether the key column holds ids or patients."""
        name = self.header.names[self.key]
        by_name = [
            kind
            for kind, column in (("id", self.data.id), ("group", self.data.group))
            if column and fold(column) == fold(name) and candidates[kind][0]
        ]
        kinds = [self.config.join] if self.config.join else by_name[:1] or list(candidates)
        matching = [kind for kind in kinds if set(candidates[kind][0]) & set(candidates[kind][1]) - {""}]
        if len(matching) > 1 and list(map(fold, candidates["id"][0])) != candidates["group"][0]:
            raise InputError(f"Column {name!r} of {self.header.source} fits ids and patients. Set data.labels.join.")
        if not matching:
            ours = next((candidates[kind][0] for kind in kinds if candidates[kind][0]), [])
            raise InputError(
                f"No case has a label: column {name!r} of {self.header.source} has "
                f"{listing(self.table.cells(self.key), 3)}, and the data has {listing(ours, 3)}. "
                "They are compared as text, so 007 is not 7. data.labels.key chooses another column."
            )
        return matching[0]
