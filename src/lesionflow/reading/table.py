"""A sheet in memory: one array for the numbers, and text only for the columns that need it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from lesionflow.arrays import Array
from lesionflow.errors import InputError, listing
from lesionflow.reading import limits
from lesionflow.reading.numbers import Notation, notation_of, parse
from lesionflow.reading.sheet import Block, Sheet, cell_text
from lesionflow.reading.spelling import FINDINGS, Header, fold, tidy

_TEXT_LIMIT = limits.MOST_TEXT_CELLS, "cells that are not numbers"


@dataclass
class Table:
    header: Header
    numbers: Array  # (rows, columns), NaN where a cell is not a number
    text: dict[int, list[str]] = field(default_factory=dict)  # by column
    words: dict[int, dict[int, str]] = field(default_factory=dict)  # by column and row: neither number nor gap

    def __len__(self) -> int:
        return len(self.numbers)

    def strays(self, column: int) -> dict[int, str]:
        """By row, the words that a column of numbers must not have."""
        return {row: word for row, word in self.words.get(column, {}).items() if fold(word) not in FINDINGS}

    def cells(self, column: int) -> list[str]:
        if column in self.text:
            return self.text[column]
        words = self.words.get(column, {})
        values = self.numbers[:, column].tolist()
        return [words.get(row, "" if value != value else cell_text(value)) for row, value in enumerate(values)]


def read_table(sheet: Sheet, as_text: Collection[int], measured: Sequence[int], decimal: str | None) -> Table:
    """The columns `as_text` keep their spelling, as ids must. The `measured` ones decide the decimal mark."""
    width, source = len(sheet.header.names), sheet.header.source
    limits.check(source, sheet.most_rows * len(as_text), *_TEXT_LIMIT)
    table = Table(sheet.header, np.empty((sheet.most_rows, width)), {column: [] for column in as_text})
    notation, rows = Notation(), 0
    irregular = np.zeros(width, bool)  # columns that are parsed apart, so that the others take the quick way
    irregular[list(as_text)] = True
    for block in sheet.blocks():
        if not rows and measured:
            others = sorted(set(range(width)).difference(measured, as_text))
            notation = notation_of(block.take(measured), decimal, source, block.take(others))
        for columns in (np.flatnonzero(irregular), np.flatnonzero(~irregular)):
            if len(columns):
                _parse_into(table, rows, block, columns, notation)
        irregular[list(table.words)] = True
        for column, cells in table.text.items():
            cells.extend(map(tidy, block.take([column]).to_pylist()))
        rows += block.rows
    pa.default_memory_pool().release_unused()
    if not rows:
        raise InputError(f"{source} has no rows of data.")
    table.numbers = table.numbers[:rows]
    return table


def stack(tables: Sequence[Table]) -> Table:
    """The rows of several tables with the same columns, in any order."""
    first = tables[0].header
    if len(tables) == 1:
        return tables[0]
    places = []
    for header in (table.header for table in tables):
        odd = [name for name in first.names if name not in header] + [n for n in header.names if n not in first]
        if odd:
            raise InputError(f"{first.source} and {header.source} do not have the same columns: {listing(odd)}.")
        same = header.names == first.names
        places.append(list(range(len(first.names))) if same else [header.find(name) for name in first.names])
    pairs = list(zip(tables, places, strict=True))
    stacked = Table(first, np.vstack([table.numbers[:, own] for table, own in pairs]))
    stacked.text = {c: [cell for table, own in pairs for cell in table.cells(own[c])] for c in tables[0].text}
    start = 0
    for table, own in pairs:
        for column, place in enumerate(own):
            for row, word in table.words.get(place, {}).items():
                stacked.words.setdefault(column, {})[start + row] = word
        start += len(table)
    return stacked


def _parse_into(table: Table, start: int, block: Block, columns: Array, notation: Notation) -> None:
    cells = block.take(columns)
    values, unread = parse(cells, notation)
    table.numbers[start : start + block.rows, columns] = values.reshape(block.rows, len(columns))
    limits.check(table.header.source, int(unread.sum()) + sum(map(len, table.words.values())), *_TEXT_LIMIT)
    rows, places = np.divmod(np.flatnonzero(unread), len(columns))
    for row, column, word in zip(
        rows.tolist(), columns[places].tolist(), cells.filter(unread).to_pylist(), strict=True
    ):
        table.words.setdefault(column, {})[start + row] = tidy(word)
