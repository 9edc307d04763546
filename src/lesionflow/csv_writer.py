"""The one CSV writer: UTF-8, full precision, and no text that a spreadsheet would run."""

import re

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def as_text(value: object) -> object:
    """A leading apostrophe is the spreadsheets' mark for text. A plain number, such as the class -1, needs none."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def csv_bytes(table: pd.DataFrame) -> bytes:
    safe = table.copy(deep=False)
    for place, (_, column) in enumerate(table.items()):
        if not pd.api.types.is_numeric_dtype(column) and any(as_text(value) is not value for value in column.unique()):
            safe.isetitem(place, column.map(as_text).array)
    text: str = safe.to_csv(index=False, header=[str(as_text(name)) for name in table.columns], lineterminator="\n")
    return text.encode()
