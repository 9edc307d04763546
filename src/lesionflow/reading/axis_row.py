"""Tables of spectra whose wavenumbers are in the row below the column names."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain, islice

from lesionflow.reading.account import Account
from lesionflow.reading.column_names import is_axis, is_evenly_spaced, wavenumber_columns
from lesionflow.reading.heading import is_ordered
from lesionflow.reading.sheet import Sheet
from lesionflow.reading.spelling import Header, is_missing, is_number, tidy

BEYOND_CHANCE = 30  # so many evenly spaced numbers in order are no case's values


def with_axis_as_header(sheet: Sheet, roles: Collection[int], account: Account) -> Sheet:
    """The sheet as it is, unless its first row is an axis and its header has none."""
    blocks = sheet.blocks()
    if (first := next(blocks, None)) is None:
        return sheet
    whole = replace(sheet, blocks=lambda: chain([first], blocks))
    cells = [tidy(cell) for cell in first.row(0)]
    axis, below = _axis_in(cells, roles), first.rows > 1 and _axis_in(first.row(1), roles)
    marked = any(map(is_axis, cells)) or any(is_missing(cells[column]) for column in roles)
    if not axis or below or not (marked or len(axis) >= BEYOND_CHANCE):
        return whole
    if wavenumber_columns(sheet.header, roles, None, ask=False):
        return whole
    account.note("The wavenumbers were taken from the row below the column names.")
    names = [cells[column] if column in axis else name for column, name in enumerate(sheet.header.names)]
    return replace(
        sheet,
        header=Header(sheet.header.source, names),
        blocks=lambda: chain([first.from_row(1)] * (first.rows > 1), blocks),
        lines=lambda: islice(sheet.lines(), 1, None),
    )


def _axis_in(cells: list[str], roles: Collection[int]) -> set[int]:
    try:
        numbers = {
            c: float(cell.replace(",", ".")) for c, cell in enumerate(cells) if c not in roles and is_number(cell)
        }
    except ValueError:
        return set()
    values = list(numbers.values())
    return set(numbers) if len(values) > len(cells) / 2 and is_ordered(values) and is_evenly_spaced(values) else set()
