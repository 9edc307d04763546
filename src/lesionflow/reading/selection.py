"""Which of a table's columns are features."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from lesionflow.arrays import Array
from lesionflow.config.data import DataConfig
from lesionflow.errors import InputError, suggestion
from lesionflow.features.scaling import varies
from lesionflow.reading.account import Account
from lesionflow.reading.column_names import has_enough_codes, is_bookkeeping, is_counter, is_identifier
from lesionflow.reading.encoding import ROWS_AT_ONCE, Feature, levels_of, refuse_words
from lesionflow.reading.layouts import is_chosen
from lesionflow.reading.spelling import is_number
from lesionflow.reading.table import Table
from lesionflow.recipe import matches

MOST_LEVELS = 50
SHORTEST_COUNTER = 6
_PATH = re.compile(
    r"(\.{0,2}|~|[a-z]:)[/\\]\S|[^/\\]*[a-z][^/\\]*([/\\][^/\\]+){2,}$"
    r"|.*\.(nii|nrrd|mh[ad]|dcm|png|jpe?g|tiff?|bmp|svs|npy|h5|txt|csv|spc|wdf)(\.gz)?$",
    re.IGNORECASE,
)
_DATE = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4})([ T].*)?$")
_DECORATED_NUMBER = re.compile(r"\W{0,2}\d[\d.,]*([.,]\d+\D{0,6}| ?%| [^\W\d]{1,5}|\)|-)$")
_KEEP = "data.keep overrules."
_OVERRULED_BY = {"text with too many values to be a category": "data.categorical overrules."} | dict.fromkeys(
    ("PyRadiomics bookkeeping", "row counter", "identifier", "file paths", "dates"), _KEEP
)


def select_features(
    table: Table, rows: Array, ids: Sequence[str], roles: Collection[int], data: DataConfig, account: Account
) -> list[Feature]:
    """`rows` are the cases in the study, and `ids` name every row of the table."""
    names = table.header.names
    check_patterns(names, data, account)
    features, left_out = [], defaultdict(list)
    low, high = extremes(table.numbers, rows)
    varying = varies(np.array([low, high]))
    for column, name in enumerate(names):
        if column in roles:
            continue
        kept, declared = matches(name, data.keep), matches(name, data.categorical)
        why, levels = None, None
        if not is_chosen(name, data):
            why = "not chosen by data.features or data.exclude"
        elif not kept and not declared and (why := _bookkeeping(table, column, low[column], high[column])):
            pass
        elif declared or _is_text(table, column, rows):
            levels = levels_of(table, column, rows)
            if len(levels) < 2:
                why = "constant" if levels else "empty"
            elif not kept and not declared and len(levels) > min(MOST_LEVELS, max(len(rows) / 2, 2)):
                why = "text with too many values to be a category"
        else:
            refuse_words(table, column, rows, ids)
            why = None if varying[column] else "empty" if np.isnan(low[column]) else "constant"
        if why is None:
            table.header.find(name)  # refuses a name that two columns share
            features += [Feature(name, column)] if levels is None else [Feature(name, column, lv) for lv in levels]
        elif why != "empty" or name != f"column{column + 1}":
            left_out[why].append(name)
    for why, columns in left_out.items():
        account.leave_out("column", columns, why, _OVERRULED_BY.get(why, ""))
    return features


def check_patterns(names: Sequence[str], data: DataConfig, account: Account) -> None:
    """A misspelt name in `exclude` would leave its column among the features."""
    for key in ("features", "exclude", "categorical", "keep"):
        for pattern in getattr(data, key):
            if not any(matches(name, [pattern]) for name in names):
                hint = suggestion(pattern, names)
                if key == "features" or (hint.startswith("Did") and not set(pattern) & set("*?[")):
                    raise InputError(f"data.{key}: {pattern!r} names no column. {hint}")
                account.note(f"data.{key}: {pattern!r} names no column.")


def extremes(numbers: Array, rows: Array) -> Array:
    """The least and the greatest finite value of each column over some rows, without a copy of them."""
    bounds = np.full((2, numbers.shape[1]), np.nan)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        some = numbers[rows[start : start + ROWS_AT_ONCE]]
        some[np.isinf(some)] = np.nan
        bounds[0] = np.fmin(bounds[0], np.fmin.reduce(some))
        bounds[1] = np.fmax(bounds[1], np.fmax.reduce(some))
    return bounds


def _bookkeeping(table: Table, column: int, low: float, high: float) -> str | None:
    name, words = table.header.names[column], list(table.strays(column).values())
    if is_bookkeeping(name):
        return "PyRadiomics bookkeeping"
    if len(words) > len(table) / 2 or (words and np.isnan(low)):
        for why, pattern in (("file paths", _PATH), ("dates", _DATE)):
            if sum(1 for word in words if pattern.match(word)) > len(words) / 2:
                return why
        return _identifier(name, len(set(words)), len(table))
    if not (float(low).is_integer() and float(high).is_integer()) or low == high:
        return None
    values = table.numbers[:, column]
    values = values[np.isfinite(values)]
    if (values % 1).any():
        return None
    steps, distinct = np.diff(values), len(np.unique(values))
    counts = (steps == 1).all() or (distinct == len(values) == np.ptp(values) + 1 and values.min() in (0, 1))
    if (counts and len(values) >= SHORTEST_COUNTER) or (is_counter(name) and _numbers_rows(name, values, distinct)):
        return "row counter"
    return _identifier(name, distinct, len(table))


def _identifier(name: str, distinct: int, rows: int) -> str | None:
    return "identifier" if is_identifier(name) and has_enough_codes(name, distinct, rows) else None


def _numbers_rows(name: str, values: Array, distinct: int) -> bool:
    """An index that was filtered, shuffled, or started again in each part of the table."""
    return distinct == len(values) or (np.diff(values) == 1).mean() > 0.8 or name.startswith("Unnamed")


def _is_text(table: Table, column: int, rows: Array) -> bool:
    """Or else a column of numbers, whose words are mistakes."""
    if not (strays := table.strays(column)):
        return False
    words = [strays[row] for row in rows.tolist() if row in strays]
    numbers = table.numbers[rows, column]
    numbers = numbers[~np.isnan(numbers)]
    proper = [word for word in words if not (is_number(word) or _DECORATED_NUMBER.match(word))]
    return len(proper) > (len(words) + len(numbers)) / 2 and len(set(words)) >= len(np.unique(numbers))
