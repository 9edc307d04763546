"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from lesionflow.config.data import SourceConfig
from lesionflow.errors import InputError, listing, suggestion
from lesionflow.notes import note
from lesionflow.reading import limits
from lesionflow.reading.heading import HEAD_ROWS, find_heading, names_in
from lesionflow.reading.sheet import Expectation, Sheet, cell_text, named, sheet_of_rows
from lesionflow.reading.spelling import fold, name_key

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>(?!</c>)')


def workbook_sheets(path: Path, config: SourceConfig, expected: Expectation) -> list[Sheet]:
    sheets = {}
    for title, rows in _contents(path, config, expected).items():
        head = [[cell_text(value) for value in row] for row in rows[: (config.header_row or 0) + HEAD_ROWS]]
        sheets[title] = rows, head
    if not sheets:
        raise InputError(f"{path.name} is empty." if config.sheet is None else f"Sheet {config.sheet!r} is empty.")
    notes = []
    if len(sheets) > 1 and not expected.every_sheet:
        title = _sheet_with_names({title: head for title, (_, head) in sheets.items()}, path, expected)
        sheets = {title: sheets[title]}
        notes.append(
            note(f"Read one of several sheets; {expected.key}.sheet chooses another.", f"{path.name}, {title!r}")
        )
    opened = []
    for title, (rows, head) in sheets.items():
        source = f"sheet {title!r} of {path.name}" if expected.every_sheet else path.name
        heading = find_heading(source, head, config.header_row, expected)
        sheet = sheet_of_rows(named(source, heading.names), rows[heading.body :], expected.decimal, heading.body + 1)
        sheet.title, sheet.notes = title, notes + heading.notes
        opened.append(sheet)
    return opened


def _contents(path: Path, config: SourceConfig, expected: Expectation) -> dict[str, list[list[Any]]]:
    """The rows of the chosen sheet, or of each that has any."""
    try:
        _check_size(path, expected)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:  # whatever its name says
            titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            contents = {}
            for title in titles if config.sheet is None else [_title(config.sheet, titles, path, expected)]:
                sheet = book.get_sheet_by_name(title, load_merged_cells=False)
                limits.check_file(path.name, sheet.height, sheet.width, expected.transposed)
                if sheet.height:
                    contents[title] = sheet.to_python(skip_empty_area=False)
            return contents
    except (CalamineError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"Cannot read {path.name} as a workbook: {error}. If it is text, name it .csv.") from None


def _title(written: str, titles: list[str], path: Path, expected: Expectation) -> str:
    known = {str(number): title for number, title in enumerate(titles, 1)} | {fold(title): title for title in titles}
    if fold(written) not in known:
        raise InputError(f"{expected.key}.sheet: {path.name} has no sheet {written!r}. {suggestion(written, titles)}")
    return known[fold(written)]


def _sheet_with_names(heads: dict[str, list[list[str]]], path: Path, expected: Expectation) -> str:
    wanted = {name_key(name) for name in expected.names}
    found = {title: max(names_in(row, wanted) for row in head) for title, head in heads.items()}
    best = [title for title, count in found.items() if count == max(found.values())]
    if len(best) > 1:
        raise InputError(f"{path.name} has several sheets: {listing(heads)}. Choose one with {expected.key}.sheet.")
    return best[0]


def _check_size(path: Path, expected: Expectation) -> None:
    """The library fills the whole rectangle out to a sheet's farthest cell, so that is looked at first."""
    if not zipfile.is_zipfile(path):
        return limits.check(path.name, path.stat().st_size, limits.MOST_HELD_BYTES, "bytes")
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(path.name, unpacked, limits.MOST_HELD_BYTES, "unpacked bytes in a workbook")
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            with archive.open(name) as xml:
                rows, columns = _extent(_DIMENSION.findall(xml.read(2**12)))
                if not 1 < rows * columns <= limits.MOST_HELD_CELLS:  # formatting alone can stretch the dimension
                    xml.seek(0)
                    extents = [_extent(_FILLED_CELL.findall(part)) for part in iter(partial(xml.read, 2**22), b"")]
                    rows, columns = map(max, zip((0, 0), *extents, strict=True))
            limits.check(path.name, rows * columns, limits.MOST_HELD_CELLS, "cells in a sheet")


def _extent(cells: list[tuple[bytes, bytes]]) -> tuple[int, int]:
    last = max({letters for letters, _ in cells}, key=lambda letters: (len(letters), letters), default=b"")
    columns = sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(last)))
    return max((int(row) for _, row in cells), default=0), columns
