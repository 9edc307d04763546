"""Where a table's column names are, under whatever was typed above them."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from lesionflow.errors import InputError, counted
from lesionflow.notes import note
from lesionflow.reading.sheet import Expectation
from lesionflow.reading.spelling import is_number, is_word, name_key

HEAD_ROWS = 60
LOOKED_AT = 300  # cells of a row
SHORTEST_AXIS = 8

Rows = Sequence[Sequence[str]]


class Heading(NamedTuple):
    names: list[str]  # blank where there is none
    body: int  # the first row of data
    notes: list[str]


def find_heading(source: str, head: Rows, header_row: int | None, expected: Expectation) -> Heading:
    """`head` is the file's first rows, empty ones included."""
    filled = [sum(1 for cell in row if cell.strip()) for row in head]
    if not any(filled):
        raise InputError(f"{source} is empty.")
    if header_row:
        if header_row > len(head) or not filled[header_row - 1]:
            raise InputError(f"{expected.key}.header_row: row {header_row} of {source} is empty.")
        return Heading(list(head[header_row - 1]), header_row, [])
    wanted = {name_key(name) for name in expected.names}
    naming = None if header_row == 0 else _naming_row(head, filled, wanted)
    top = _top_row(head, filled) if naming is None else naming
    if header_row is None and (naming is not None or _is_header(head[top], head[top + 1 :])):
        start, body = _header_rows(head, top, wanted)
        names, notes = _merged(*head[start:body]) if body - start > 1 else list(head[top]), []
    else:
        start, body, names = top, top, [""] * len(head[top])
        notes = [note("There is no header row, so the columns are called column1, column2 and so on.", source)]
    if above := sum(map(bool, filled[:start])):
        skipped = f"Skipped {counted(above, 'row')} above the table; {expected.key}.header_row overrules."
        notes.insert(0, note(skipped, source))
    return Heading(names, body, notes)


def names_in(cells: Sequence[str], wanted: set[str]) -> int:
    return len(wanted & {name_key(cell) for cell in cells if cell and not is_number(cell)})


def is_ordered(numbers: Sequence[float]) -> bool:
    steps = [after - before for before, after in pairwise(numbers)]
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)


def _naming_row(head: Rows, filled: list[int], wanted: set[str]) -> int | None:
    """The first row that has an expected name and is too wide for a title."""
    wide = (row for row, count in enumerate(filled) if wanted and count > max(filled) / 2)
    return next((row for row in wide if names_in(head[row], wanted)), None)


def _header_rows(head: Rows, top: int, wanted: set[str]) -> tuple[int, int]:
    """The first row of the header and the one after it. Merged cells give two rows, which fill each other's blanks."""
    by_place = any(name.startswith("column") and name[6:].isdigit() for name in wanted)
    for upper in () if by_place else (top, top - 1):
        if 0 <= upper < len(head) - 2 and _are_merged(head[upper], head[upper + 1], head[upper + 2 :]):
            return upper, upper + 2
    return top, top + 1


def _are_merged(upper: Sequence[str], lower: Sequence[str], below: Rows) -> bool:
    if len(upper) != len(lower) or any(map(is_number, upper)) or any(map(is_number, lower)):
        return False
    used = [place for place in range(len(lower)) if any(row[place:] and row[place].strip() for row in below)]
    kinds = Counter((bool(upper[place].strip()), bool(lower[place].strip())) for place in used)
    names = [cell.strip() for cell in lower if cell.strip()]
    needs_upper = kinds[True, False] or len(set(names)) < len(names)
    numbers_below = any(is_number(cell) for row in below for cell in row[:LOOKED_AT])
    return bool(numbers_below and needs_upper and kinds[True, True] and kinds[False, True] and not kinds[False, False])


def _merged(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """A name that stands under several titles, as `mean` may, gets its title before it."""
    names, title, counts = [], "", Counter(lower)
    for above, name in zip(upper, lower, strict=True):
        title = above.strip() or title
        names.append(above if not name.strip() else f"{title}_{name.strip()}" if counts[name] > 1 else name)
    return names


def _top_row(head: Rows, filled: list[int]) -> int:
    """Titles are narrower than the table. Of several rows of words above the numbers, the fullest has the names."""
    most = max(filled)
    wide = [row for row, count in enumerate(filled) if count > most / 2]
    numeric = next((place for place, row in enumerate(wide) if any(map(is_number, head[row][:LOOKED_AT]))), 0)
    return max(wide[:numeric] or wide[:1], key=lambda row: filled[row])


def _is_header(top: Sequence[str], below: Rows) -> bool:
    numbers = [cell.strip() for cell in top[:LOOKED_AT] if is_number(cell)]
    if not numbers or (not top[0].strip() and any(row and row[0].strip() for row in below)):
        return True
    for place, cell in enumerate(top):
        if is_word(cell):
            column = [row[place] for row in below if place < len(row)]
            if sum(map(is_number, column)) > sum(map(is_word, column)):
                return True
    if numbers == [str(place) for place in range(len(numbers))] and len(numbers) > 2:  # as pandas names columns
        return True
    try:
        return len(numbers) >= SHORTEST_AXIS and is_ordered([float(cell.replace(",", ".")) for cell in numbers])
    except ValueError:
        return False
