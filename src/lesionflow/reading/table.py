"""A sheet in memory: one array for the numbers, and text only for the columns that need it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa

from lesionflow.arrays import Array
from lesionflow.errors import InputError, listing
from lesionflow.reading import limits
from lesionflow.reading.numbers import Notation, notation_of, parse, thousands
from lesionflow.reading.sheet import Block, Sheet, cell_text
from lesionflow.reading.spelling import FINDINGS, Header, fold, is_number, name_key, tidy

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

    def with_rows(self, rows: Array) -> "Table":
        """Row -1 is an empty one."""
        numbers, places = self.numbers[rows], rows.tolist()
        numbers[rows < 0] = np.nan
        text = {column: [cells[row] if row >= 0 else "" for row in places] for column, cells in self.text.items()}
        words = {c: {new: of[old] for new, old in enumerate(places) if old in of} for c, of in self.words.items()}
        return Table(self.header, numbers, text, {column: found for column, found in words.items() if found})

    def with_columns(self, columns: Sequence[int]) -> "Table":
        return Table(
            Header(self.header.source, [self.header.names[column] for column in columns]),
            self.numbers[:, columns],
            {place: self.text[column] for place, column in enumerate(columns) if column in self.text},
            {place: self.words[column] for place, column in enumerate(columns) if column in self.words},
        )

    def whole_columns(self) -> list[int]:
        """Those with no fraction in them: they may hold codes."""
        likely = np.flatnonzero(~(np.floor(self.numbers[:16]) < self.numbers[:16]).any(axis=0)).tolist()
        return [column for column in likely if not (np.floor(self.numbers[:, column]) < self.numbers[:, column]).any()]


def read_table(
    sheet: Sheet, as_text: Collection[int], measured: Sequence[int], decimal: str | None, for_model: bool = False
) -> Table:
    """The columns `as_text` keep their spelling, as ids must. The `measured` ones decide the decimal mark.

    `for_model`: the numbers have to be on a trained model's scale, so that a column must be right and not just alike.
    """
    width, source = len(sheet.header.names), sheet.header.source
    limits.check(source, sheet.most_rows * len(as_text), *_TEXT_LIMIT)
    table = Table(sheet.header, np.empty((sheet.most_rows, width)), {column: [] for column in as_text})
    notation, rows, marks = Notation(), 0, None if decimal else _Thousands(np.zeros(width, bool))
    irregular = np.zeros(width, bool)  # columns that are parsed apart, so that the others take the quick way
    irregular[list(as_text)] = True
    for block in sheet.blocks():
        if not rows and measured:
            others = sorted(set(range(width)).difference(measured, as_text))
            notation = notation_of(block.take(measured), decimal, source, block.take(others))
        for columns in (np.flatnonzero(irregular), np.flatnonzero(~irregular)):
            if len(columns):
                _parse_into(table, rows, block, columns, notation, marks)
        irregular[list(table.words)] = True
        for column, cells in table.text.items():
            cells.extend(map(tidy, block.take([column]).to_pylist()))
        rows += block.rows
    pa.default_memory_pool().release_unused()
    if not rows:
        raise InputError(f"{source} has no rows of data.")
    table.numbers = table.numbers[:rows]
    if marks:
        marks.withdraw_unproven(table, for_model)
    return _without_further_headers(table, sheet)


def beside(tables: Sequence[Table], header: Header) -> Table:
    """The columns of several tables that have the same rows."""
    joined, start = Table(header, np.hstack([table.numbers for table in tables])), 0
    for table in tables:
        joined.text |= {start + column: cells for column, cells in table.text.items()}
        joined.words |= {start + column: words for column, words in table.words.items()}
        start += len(table.header.names)
    return joined


def stack(tables: Sequence[Table]) -> Table:
    """The rows of several tables with the same columns, in any order."""
    first = tables[0].header
    if len(tables) == 1:
        return tables[0]
    places = []
    for header in (table.header for table in tables):
        odd = [name for name in first.names if name not in header] + [n for n in header.names if n not in first]
        if odd:
            raise InputError(
                f"{first.source} and {header.source} do not have the same columns: {listing(odd)}. "
                "If they are about the same cases, name one under data.path and the others under data.tables. "
                "If each has its own cases, add or delete those columns so that the files agree."
            )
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


@dataclass
class _Thousands:
    """The rest of a file makes 2,253 likely to be thousands, but one column or cell may have a decimal comma."""

    proven: Array  # by column
    doubtful: dict[int, tuple[int, str]] = field(default_factory=dict)  # by column: the first such cell's row and text

    def withdraw_unproven(self, table: Table, for_model: bool) -> None:
        """Such a cell becomes a word, which is an error if its column is used."""
        for column, (row, text) in self.doubtful.items():
            sizes = np.abs(table.numbers[:, column])
            whole, hundreds = not (np.floor(sizes) < sizes).any(), ((sizes >= 100) & (sizes < 1000)).any()
            if not (self.proven[column] or (whole and (hundreds or not (for_model or (sizes < 100).any())))):
                table.numbers[row, column] = np.nan
                table.words.setdefault(column, {})[row] = text


def _without_further_headers(table: Table, sheet: Sheet) -> Table:
    """Exports that were appended to each other repeat the header. That is harmless if it is the same one."""
    names = [name_key(name) for name in table.header.names]
    known, written, repeats = set(names), set(table.header.names), []
    named, among_numbers = set[int](), defaultdict[int, set[str]](set)
    numeric = sum(len(table.words.get(column, ())) < len(table) / 2 for column in range(len(names)))
    for words in table.words.values():
        for row, word in words.items():
            if word in written or (word.isascii() and word.lower() in known):
                named.add(row)
            if len(words) < len(table) / 2 and 0 < row < len(table) - 1:  # above and below are units and remarks
                among_numbers[row].add(word)
    renamed = {row for row, words in among_numbers.items() if len(words) >= max(numeric - 1, 3)}
    for row in sorted(named | renamed):
        numbers = map(cell_text, table.numbers[row].tolist())
        cells = [name_key(table.words.get(c, {}).get(row, "" if n == "nan" else n)) for c, n in enumerate(numbers)]
        kinds = Counter("name" if cell in known else "number" if is_number(cell) else cell and "word" for cell in cells)
        if (kinds["name"] < 2 and row not in renamed) or kinds["number"] or kinds[""] >= len(cells) / 2:
            continue
        if any(cell and cell != name for cell, name in zip(cells, names, strict=True)):
            raise InputError(
                f"{table.header.source}, line {next(islice(sheet.lines(), row, None))} is a second header, with other "
                "columns than the first or in another order. Save the rows from there on as a file of their own, and "
                "list both files under data.path."
            )
        repeats.append(row)
    return table.with_rows(np.delete(np.arange(len(table)), repeats)) if repeats else table


def _parse_into(
    table: Table, start: int, block: Block, columns: Array, notation: Notation, marks: _Thousands | None
) -> None:
    cells = block.take(columns)
    if marks:
        sure, doubtful = (found.reshape(block.rows, -1) for found in thousands(cells, notation))
        marks.proven[columns] |= sure.any(axis=0)
        for place in np.flatnonzero(doubtful.any(axis=0)).tolist():
            row = int(doubtful[:, place].argmax())
            marks.doubtful.setdefault(
                int(columns[place]), (start + row, tidy(cells[row * len(columns) + place].as_py()))
            )
    values, unread = parse(cells, notation)
    table.numbers[start : start + block.rows, columns] = values.reshape(block.rows, len(columns))
    limits.check(table.header.source, int(unread.sum()) + sum(map(len, table.words.values())), *_TEXT_LIMIT)
    rows, places = np.divmod(np.flatnonzero(unread), len(columns))
    for row, column, word in zip(
        rows.tolist(), columns[places].tolist(), cells.filter(unread).to_pylist(), strict=True
    ):
        table.words.setdefault(column, {})[start + row] = tidy(word)
