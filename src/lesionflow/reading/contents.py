"""What a column's values show it to be."""

import re
from collections.abc import Sequence

import numpy as np

from lesionflow.arrays import Array
from lesionflow.reading.column_names import has_enough_codes, is_counter, is_identifier
from lesionflow.reading.encoding import ROWS_AT_ONCE
from lesionflow.reading.spelling import is_number
from lesionflow.reading.table import Table

SHORTEST_COUNTER = 6
_PATH = re.compile(
    r"(\.{0,2}|~|[a-z]:)[/\\]\S|[^/\\]*[a-z][^/\\]*([/\\][^/\\]+){2,}$"
    r"|.*\.(nii|nrrd|mh[ad]|dcm|png|jpe?g|tiff?|bmp|svs|npy|h5|txt|csv|spc|wdf)(\.gz)?$",
    re.IGNORECASE,
)
_MONTH, _YEAR = r"[^\W\d]{3,9}\.?", r"(19|20)\d\d"
_SPELLINGS = (
    r"\d{1,4}[-./\u5e74\ub144] ?\d\d?[-./\u6708\uc6d4] ?\d{1,4}[.\u65e5\uc77c]?",  # three numbers
    rf"\d\d?\.?[- /]?{_MONTH}[- /]?\d\d(\d\d)?",  # 1-Mar-21
    rf"\d\d?\w{{0,2}} (\w\w )?{_MONTH},? (\w\w )?{_YEAR}",  # 1st of March 2021
    rf"({_MONTH},? )?{_MONTH} \d\d?\w{{0,2}},? (.* )?{_YEAR}",  # March 1, 2021
    rf"{_YEAR}[-/](0\d|1[012])|(0?\d|1[012])/{_YEAR}",  # a month of a year
    r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[- ]\d\d(\d\d)?",
    r"\d\d?:\d\d:\d\d",
    rf"{_YEAR}(0[1-9]|1[012])[0-3]\d(\d{{6}})?",  # as DICOM writes them
)
_DATE = re.compile(rf"({'|'.join(_SPELLINGS)})([ T,:].*)?$")  # and perhaps a time
_DECORATED_NUMBER = re.compile(r"\W{0,2}\d[\d.,]*([.,]\d+\D{0,6}| ?%| [^\W\d]{1,5}|\)|-|[-+][\d.e-]+j\)?)$")


def extremes(numbers: Array, rows: Array) -> Array:
    """The least and the greatest finite value of each column over some rows, without a copy of them."""
    bounds = np.full((2, numbers.shape[1]), np.nan)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = numbers[rows[start : start + ROWS_AT_ONCE]]
        some[np.isinf(some)] = np.nan
        bounds[0] = np.fmin(bounds[0], np.fmin.reduce(some))
        bounds[1] = np.fmax(bounds[1], np.fmax.reduce(some))
    return bounds


def no_measurement(table: Table, column: int, low: float, high: float) -> str | None:
    """What the column is, if it can say nothing of a lesion. `low` and `high` are its extremes."""
    name, words = table.header.names[column], list(table.strays(column).values())
    if len(words) > len(table) / 2 or (words and np.isnan(low)):
        if are_dates(words):
            return "dates"
        if sum(1 for word in words if _PATH.match(word)) > len(words) / 2:
            return "file paths"
        return _identifier(name, len(set(words)), len(table))
    if not (float(low).is_integer() and float(high).is_integer()) or low == high:
        return None
    values = table.numbers[:, column]
    values = values[np.isfinite(values)]
    if (values % 1).any():
        return None
    if low > 19000000 and all(_DATE.match(f"{value:.0f}") for value in values):
        return "dates"
    steps, distinct = np.diff(values), len(np.unique(values))
    counts = (steps == 1).all() or (distinct == len(values) == np.ptp(values) + 1 and values.min() in (0, 1))
    if (counts and len(values) >= SHORTEST_COUNTER) or (is_counter(name) and _numbers_rows(name, values, distinct)):
        return "row counter"
    if np.isin(steps, (0, 1)).all() and distinct > 10:  # as the patients of a sorted table are numbered
        return "identifier"
    return _identifier(name, distinct, len(table))


def are_dates(cells: Sequence[str]) -> bool:
    return sum(1 for cell in cells if _DATE.match(cell)) > len(cells) / 2


def is_text(table: Table, column: int, rows: Array) -> bool:
    """Or else a column of numbers, whose words are mistakes."""
    if not (strays := table.strays(column)):
        return False
    words = [strays[row] for row in rows.tolist() if row in strays]
    numbers = table.numbers[rows, column]
    numbers = numbers[~np.isnan(numbers)]
    proper = [word for word in words if not (is_number(word) or _DECORATED_NUMBER.match(word))]
    return len(proper) > (len(words) + len(numbers)) / 2 and len(set(words)) >= len(np.unique(numbers))


def _identifier(name: str, distinct: int, rows: int) -> str | None:
    return "identifier" if is_identifier(name) and has_enough_codes(name, distinct, rows) else None


def _numbers_rows(name: str, values: Array, distinct: int) -> bool:
    """An index that was filtered, shuffled, or started again in each part of the table."""
    return distinct == len(values) or (np.diff(values) == 1).mean() > 0.8 or name.startswith("Unnamed")
