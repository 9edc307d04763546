"""What every format is read into: column names, then blocks of cells as text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import pyarrow as pa

from lesionflow.errors import InputError
from lesionflow.reading.numbers import Strings
from lesionflow.reading.spelling import Header, tidy

BLOCK_CELLS = 1_000_000
Block = list[Strings]  # some rows, as one array a column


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
    cells = pa.array([cell for column in zip(*rows, strict=True) for cell in column], pa.string())
    return [cells.slice(start, len(rows)) for start in range(0, len(cells), len(rows))]


def sheet_of_rows(header: Header, rows: Sequence[Sequence[Any]], decimal: str = ".") -> Sheet:
    def blocks() -> Iterator[Block]:
        texts = ([cell_text(value, decimal) for value in row] for row in rows)
        filled = (row for row in texts if any(map(str.strip, row)))
        while some := list(islice(filled, 1 + BLOCK_CELLS // len(header.names))):
            yield block_of(some)

    return Sheet(header, len(rows), blocks)
