"""What every format is read into: column names, then blocks of cells as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from lesionflow.errors import InputError
from lesionflow.reading.numbers import Strings
from lesionflow.reading.spelling import Header, tidy

BLOCK_CELLS = 250_000


@dataclass(frozen=True)
class Block:
    """Some rows of a sheet. One array for them all costs the same a cell however wide the table is."""

    cells: Strings  # row after row
    width: int

    @property
    def rows(self) -> int:
        return len(self.cells) // self.width

    def take(self, columns: ArrayLike) -> Strings:
        """The cells of these columns, row after row."""
        return self.cells.take((self.width * np.arange(self.rows)[:, None] + np.asarray(columns, int)).ravel())

    def row(self, row: int) -> list[str]:
        return list(self.cells.slice(row * self.width, self.width).to_pylist())

    def from_row(self, row: int) -> "Block":
        return Block(self.cells.slice(row * self.width), self.width)


@dataclass(frozen=True)
class Expectation:
    """What the caller knows of a file before it is opened."""

    names: Sequence[str] = ()  # of columns: they point to the header row, and to the sheet
    transposed: bool = False  # a column is a case
    every_sheet: bool = False
    decimal: str = "."  # the mark to write typed numbers with
    key: str = "data"  # the config section that describes the file


@dataclass
class Sheet:
    header: Header
    most_rows: int
    blocks: Callable[[], Iterator[Block]]
    lines: Callable[[], Iterable[int]] = field(default=lambda: count(2))  # where in the file each row of data is
    title: str = ""  # of a workbook's sheet
    notes: list[str] = field(default_factory=list)


def named(source: str, cells: Sequence[str]) -> Header:
    if not cells:
        raise InputError(f"{source} is empty.")
    return Header(source, [tidy(cell) or f"column{place + 1}" for place, cell in enumerate(cells)])


def cell_text(value: Any, decimal: str = ".") -> str:
    """A typed cell, as a CSV export would have it."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    return "" if value is None else str(value)


def block_of(rows: Sequence[Sequence[str]]) -> Block:
    return Block(pa.array(list(chain.from_iterable(rows)), pa.string()), len(rows[0]))


def sheet_of_rows(header: Header, rows: Sequence[Sequence[Any]], decimal: str = ".", first_line: int = 2) -> Sheet:
    def filled() -> Iterator[tuple[int, list[str]]]:
        texts = ([cell_text(value, decimal) for value in row] for row in rows)
        return ((line, row) for line, row in enumerate(texts, first_line) if any(map(str.strip, row)))

    def blocks() -> Iterator[Block]:
        rest = filled()
        while some := [row for _, row in islice(rest, 1 + BLOCK_CELLS // len(header.names))]:
            yield block_of(some)

    return Sheet(header, len(rows), blocks, lambda: (line for line, _ in filled()))
