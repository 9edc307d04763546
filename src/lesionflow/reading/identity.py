"""Who each case is: its id, its patient and its label, from the data, a second table or names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from lesionflow.config.data import DataConfig
from lesionflow.errors import InputError, listing
from lesionflow.reading.account import Account
from lesionflow.reading.label_table import LabelTable
from lesionflow.reading.layouts import Records
from lesionflow.reading.spelling import fold, is_blank, level_key, unify


@dataclass
class Identities:
    """Text for every record, blank where it is not known."""

    records: Records
    data: DataConfig
    account: Account
    repeats_allowed: bool = False

    def __post_init__(self) -> None:
        self.table = self.records.table
        self.second: LabelTable | None = None
        self.names = self._names()
        self.ids = self._ids()
        if self.data.labels:
            self.second = LabelTable(self.data.labels, self.data)
            own_patients = self.patients() if self.data.group_pattern or self.data.group in self.table.header else None
            named = any(self.names)
            self.second.join(self.ids if named else None, own_patients, self.records.names is not None, self.account)

    def column(self, name: str, key: str) -> list[str]:
        if name in self.table.header or self.second is None:
            return self.table.cells(self.table.header.find(name, key))
        return self.second.column(name, key)

    def labels(self) -> list[str]:
        data = self.data
        if data.label and self.second and data.label in self.second.header and data.label in self.table.header:
            labels = self._agreed(self.column(data.label, "data.label"), self.second.column(data.label, "data.label"))
        elif data.label:
            labels = self.column(data.label, "data.label")
        elif data.label_from in self.records.origins:
            labels = self.records.origins[data.label_from]
        elif data.label_from == "sheet":
            raise InputError("data.label_from: a folder of spectra has no sheets.")
        elif data.label_from or data.label_pattern:
            labels = self._required_names("data.label_from" if data.label_from else "data.label_pattern")
        else:
            columns = (self.second or self.table).header.names
            remedy = (
                f"the column with the diagnosis, among {listing(columns, 12)}" if columns else "set data.labels too"
            )
            raise InputError(f"data.label is required: {remedy}. Or take it from names with data.label_from.")
        if not data.label_pattern:
            return labels
        parts = [_part(data.label_pattern, label) for label in labels]
        if not any(parts):
            raise InputError(f"data.label_pattern matches none of {listing(labels, 5)}.")
        return parts

    def patients(self) -> list[str] | None:
        data = self.data
        if not data.group and not data.group_pattern:
            return None
        only_a_key = data.group_pattern and data.labels and data.group not in self.table.header
        if data.group and not only_a_key:
            values = self.column(data.group, "data.group")
        else:
            values = self._required_names("data.group_pattern")
        return _same_spelling([_part(data.group_pattern, value) for value in values])

    def annotation(self, name: str) -> list[str]:
        return ["" if is_blank(value) else value for value in unify(self.column(name, ""))]

    def _names(self) -> list[str]:
        if self.records.names is not None:
            return self.records.names
        return self.column(self.data.id, "data.id") if self.data.id else [""] * len(self.table)

    def _required_names(self, key: str) -> list[str]:
        if not any(self.names):
            raise InputError(f"{key} reads the id of each row, so data.id is required.")
        return self.names

    def _ids(self) -> list[str]:
        ids = [name or f"row{row + 1}" for row, name in enumerate(self.names)]
        counts = Counter(ids)
        repeated = [name for name, count in counts.items() if count > 1]
        if not repeated or self.repeats_allowed:
            return ids
        if self.records.names is None:
            raise InputError(
                f"data.id: {listing(repeated)} name several rows. If they are patients, use data.group in its place."
            )
        if self.data.label or not (self.data.label_from == "id" or self.data.label_pattern):
            raise InputError(
                f"{self.data.path}: {listing(repeated)} name several spectra. "
                "If these are their classes, set `label_from: id`."
            )
        return [f"{name} #{row + 1}" if counts[name] > 1 else name for row, name in enumerate(ids)]

    def _agreed(self, own: list[str], joined: list[str]) -> list[str]:
        cases = list(zip(self.ids, own, joined, strict=True))
        if differing := [name for name, a, b in cases if a and b and level_key(a) != level_key(b)]:
            raise InputError(f"The data and data.labels give conflicting labels for {listing(differing)}.")
        return [b or a for _, a, b in cases]


def _part(pattern: str | None, text: str) -> str:
    if pattern is None:
        return text
    match = re.search(pattern, text)
    return (match[1 if match.re.groups else 0] or "").strip() if match else ""


def _same_spelling(patients: Sequence[str]) -> list[str]:
    """p1 and P1 are one patient. 007 and 7 are two."""
    first: dict[str, str] = {}
    return ["" if is_blank(name) else first.setdefault(fold(name), name) for name in patients]
