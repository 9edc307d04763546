"""From a table's columns to the array of features. A category becomes one indicator for each of its levels."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.errors import InputError
from lesionflow.reading.spelling import is_blank, is_number, level_key, unify
from lesionflow.reading.table import Table

ROWS_AT_ONCE = 64


class Feature(NamedTuple):
    column_name: str
    column: int
    level: str | None = None
    clinical: bool = False

    @property
    def name(self) -> str:
        return self.column_name if self.level is None else f"{self.column_name}={self.level}"


def levels_of(table: Table, column: int, rows: Array) -> list[str]:
    cells = table.cells(column)
    return sorted(level for level in set(unify(cells[row] for row in rows)) if not is_blank(level))


def refuse_words(table: Table, column: int, rows: Array, ids: Sequence[str]) -> None:
    words = table.strays(column)
    if strays := words and sorted(words.keys() & set(rows.tolist())):
        row, more = strays[0], f" and in {len(strays) - 1} more" if len(strays) > 1 else ""
        raise InputError(
            f"{table.header.source}: the numeric column {table.header.names[column]!r} has the text {words[row]!r} "
            f"in row {row + 1} of the data ({ids[row]}){more}. "
            + (
                'Its mark may be a decimal mark or a thousands separator. Correct it, or set `decimal` to "," or ".".'
                if is_number(words[row])
                else "Correct it, or name the column in data.exclude or data.categorical."
            )
        )


def encode(table: Table, features: Sequence[Feature], rows: Array, ticked: Collection[str]) -> Array:
    """A level that a training set lacks is constant there and is dropped, as if it had been encoded in the fold.

    In a `ticked` column a blank means no, and in any other, not known.
    """
    columns = np.array([feature.column for feature in features], int)
    values = np.empty((len(rows), len(features)))
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = slice(start, start + ROWS_AT_ONCE)
        values[some] = table.numbers[rows[some]].take(columns, axis=1)
    keys: dict[int, Array] = {}
    for place, (name, column, level, _) in enumerate(features):
        if level is not None:
            if column not in keys:
                cells = table.cells(column)
                keys[column] = np.array(["" if is_blank(cells[row]) else level_key(cells[row]) for row in rows])
            values[:, place] = np.where(
                (keys[column] == "") & (name not in ticked), np.nan, keys[column] == level_key(level)
            )
    return values


def ticked_columns(categories: Mapping[str, Sequence[str]]) -> list[str]:
    """Those with a single level, such as X, that are otherwise blank."""
    return [column for column, levels in Counter(column for column, _ in categories.values()).items() if levels == 1]
