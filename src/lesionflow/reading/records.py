"""Cases as the files have them, a row each, before any column has a role."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.errors import InputError
from lesionflow.reading.grid import Spectra
from lesionflow.reading.table import Table

ORIGINS = ("file", "sheet", "folder")


@dataclass(frozen=True)
class Source:
    """One of the tables that were joined."""

    title: str  # names no file
    file: str
    columns: range
    present: Array  # by case: whether it has a row there
    gives_features: bool = True
    optional: bool = False
    join: dict[str, Any] = field(default_factory=dict)  # its name, key and what that was compared with


@dataclass
class Records:
    table: Table  # of spectra, only what stands beside them
    spectra: list[Spectra] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # each case's id as it is written, blank if there is none
    named_by_layout: bool = False  # by its file or its column's heading
    origins: dict[str, list[str]] = field(default_factory=dict)  # each case's file, sheet and folder
    parts: list[str] = field(default_factory=list)  # which of several stacked tables each case is from
    in_file: list[int] = field(default_factory=list)  # if any file is a map: each spectrum's number there, or 0
    kinds: list[str] = field(default_factory=list)  # by column: see `extractors.kinds_of`
    sources: list[Source] = field(default_factory=list)
    conflicts: dict[int, str] = field(default_factory=dict)  # by column: why it cannot be used

    def __len__(self) -> int:
        return len(self.table)

    def __contains__(self, name: str | None) -> bool:
        return name in self.table.header or any(self.origins.get(name or "", ()))

    def place(self, name: str, key: str = "") -> int:
        """Of a column that is to be used. `key` is the config key that asks for it."""
        column = self.table.header.find(name, key)
        if column in self.conflicts:
            raise InputError(self.conflicts[column])
        return column

    def column(self, name: str, key: str = "") -> list[str]:
        """`file`, `sheet` and `folder` are columns too, unless the table has its own of that name."""
        if name in ORIGINS and name not in self.table.header:
            return self.origin(name, key)
        return self.table.cells(self.place(name, key))

    def origin(self, kind: str, key: str) -> list[str]:
        if not any(self.origins.get(kind, ())):
            raise InputError(f"{key or kind}: the data is not a workbook, so it has no sheets.")
        return self.origins[kind]

    def source_of(self, column: int) -> Source:
        return next(source for source in self.sources if column in source.columns)

    def as_one_source(self, file: str) -> None:
        self.sources = [Source("the data", file, range(len(self.table.header.names)), np.ones(len(self), bool))]
