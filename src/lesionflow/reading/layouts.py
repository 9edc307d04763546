"""From files in any layout to records: one row a case."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, takewhile
from pathlib import Path

import numpy as np

from lesionflow.config.data import SourceConfig
from lesionflow.errors import InputError
from lesionflow.reading import limits
from lesionflow.reading.account import Account
from lesionflow.reading.axis_row import with_axis_as_header
from lesionflow.reading.column_names import is_axis, is_counter, is_identifier, is_label, wavenumber_columns
from lesionflow.reading.examples import example_sheet
from lesionflow.reading.extractors import FEATURE, kinds_by_name, kinds_of
from lesionflow.reading.formats import open_sheets
from lesionflow.reading.formats.exports import WIDEST_SPECTRUM_FILE
from lesionflow.reading.formats.instrument import is_makers_file
from lesionflow.reading.grid import Spectra, ascending
from lesionflow.reading.records import Records
from lesionflow.reading.sheet import Expectation, Sheet, block_of
from lesionflow.reading.sources import TABLES, TEXT, distinct_names, is_instrument_file
from lesionflow.reading.spectrum_files import from_files
from lesionflow.reading.spelling import Header, is_word, tidy
from lesionflow.reading.table import Table, read_table, stack
from lesionflow.reading.turning import SLICER_MARK, is_slicer_table, turned


@dataclass(frozen=True)
class Request:
    """What a caller needs of the columns."""

    roles: Sequence[str] = ()  # the id, the label and the like: they point to the header, and are no wavenumbers
    as_text: Callable[[str], bool] = lambda name: False  # which others keep their spelling
    measured: Callable[[str], bool] = lambda name: True  # which may be used as numbers
    needed: Sequence[str] | None = None  # a trained model's columns
    every_sheet: bool = False
    key: str = "data"


def read_records(source: SourceConfig, files: Sequence[Path], request: Request, account: Account) -> Records:
    only_instruments = source.spectra is not False and files and all(map(is_instrument_file, files))
    if (
        source.layout == "files"
        or only_instruments
        or (not source.layout and are_spectrum_files(source, files, request))
    ):
        records = from_files(source, files, account)
    else:
        records = _from_tables(source, files, request, account)
    records.named_by_layout, records.names = bool(records.names), records.names or [""] * len(records)
    records.kinds = kinds_of(records.table)
    records.as_one_source(records.table.header.source)
    return records


def are_spectrum_files(source: SourceConfig, files: Sequence[Path], request: Request) -> bool:
    """Whether the files are an instrument's, rather than tables. The middle one tells."""
    if not files or source.spectra is False:
        return False
    texts = [file for file in files if file.suffix.lower() in TEXT]
    if sum(map(is_instrument_file, files)) >= len(files) / 2:
        return True
    makers = bool(texts) and is_makers_file(texts[len(texts) // 2], source)
    if Path(source.where).expanduser().is_file() and not makers:
        return False
    if source.spectrum_columns or len(texts) < len(files) / 2:
        return bool(source.spectrum_columns) or (not texts and not any(file.suffix.lower() in TABLES for file in files))
    try:
        header = open_sheets(texts[len(texts) // 2], source, Expectation(request.roles))[0].header
    except InputError:
        return True
    named = any(name in header for name in request.roles) or is_slicer_table(header)
    if makers:
        return not named
    wide = len(header.names) > WIDEST_SPECTRUM_FILE and header.names[-1] != f"column{len(header.names)}"
    known = len(header.names) > 2 and any(is_label(name) or is_identifier(name) for name in header.names)
    return not (named or wide or known or FEATURE in kinds_by_name(header.names))


def _from_tables(source: SourceConfig, files: Sequence[Path], request: Request, account: Account) -> Records:
    by_column = source.layout == "columns"
    expected = Expectation(
        names=[SLICER_MARK, *(() if by_column else [*request.roles, *(request.needed or ())])],
        transposed=by_column,
        every_sheet=request.every_sheet,
        decimal=source.decimal or ".",
        key=request.key,
    )
    parts, cases = [], 0
    for origin, sheet in _sheets(source, files, expected):
        account.add(*sheet.notes)
        if by_column or is_slicer_table(sheet.header):
            part = _from_columns(sheet, source, request, account)
        else:
            part = _from_rows(sheet, source, request, account)
        part.origins = {kind: [name] * len(part.table) for kind, name in origin.items()}
        whose = [origin["file"]] * (len(files) > 1) + [origin["sheet"]] * request.every_sheet
        part.parts = ["/".join(filter(None, whose))] * len(part.table)
        parts.append(part)
        cases += len(part.table)
        width = len(part.spectra[0].axis) if part.spectra else len(part.table.header.names) - limits.SPARE
        limits.check_cohort(source.where, cases, width)
    return Records(
        stack([part.table for part in parts]),
        [spectra for part in parts for spectra in part.spectra],
        [name for part in parts for name in part.names],
        origins={kind: [name for part in parts for name in part.origins[kind]] for kind in parts[0].origins},
        parts=[name for part in parts for name in part.parts],
    )


def _sheets(
    source: SourceConfig, files: Sequence[Path], expected: Expectation
) -> Iterator[tuple[dict[str, str], Sheet]]:
    if source.example:
        yield {"file": source.example, "sheet": "", "folder": ""}, example_sheet(source.example, expected.decimal)
    for path, name in zip(files, distinct_names(files), strict=True):
        for sheet in open_sheets(path, source, expected):
            yield {"file": name, "sheet": sheet.title, "folder": path.absolute().parent.name}, sheet


def _from_rows(sheet: Sheet, source: SourceConfig, request: Request, account: Account) -> Records:
    roles = {sheet.header.find(name) for name in request.roles if name in sheet.header}
    if source.spectra is not False:
        sheet = with_axis_as_header(sheet, roles, account)
    header = sheet.header
    as_text = roles | {c for c, name in enumerate(header.names) if is_identifier(name) or request.as_text(name)}
    as_text |= {c for c, name in enumerate(header.names) if is_counter(name)}
    axis = wavenumber_columns(header, roles, source.spectra)
    measured = list(axis) or [c for c, name in enumerate(header.names) if c not in roles and request.measured(name)]
    if request.needed is None:
        kinds = kinds_by_name([header.names[c] for c in measured]) if len(measured) > limits.MOST_FEATURES else []
        limits.check_cohort(header.source, 0, sum(kind in ("", FEATURE) for kind in kinds))
    table = read_table(sheet, as_text, measured, source.decimal, request.needed is not None)
    if not axis:
        return Records(table)
    _refuse_words(table, measured)
    measured.sort(key=lambda column: axis[column])  # named columns may stand in any order
    spectra = ascending(header.source, np.array([axis[column] for column in measured]), table.numbers[:, measured])
    return Records(table.with_columns([c for c in range(len(header.names)) if c not in axis]), [spectra])


def _from_columns(sheet: Sheet, source: SourceConfig, request: Request, account: Account) -> Records:
    """Rows between the header and the wavenumbers, such as one of diagnoses, describe the spectra."""
    names, file = sheet.header.names, sheet.header.source
    axis = next((place for place, name in enumerate(names) if is_axis(name)), 0)
    blocks = sheet.blocks()
    if (first := next(blocks, None)) is None:
        raise InputError(f"{file} has no rows of data.")
    rows = (first.row(row) for row in range(first.rows))
    described = [list(map(tidy, row)) for row in takewhile(lambda row: is_word(row[axis]), rows)]
    if len(described) == first.rows or source.spectra is False or is_slicer_table(sheet.header):
        cases, features = turned(replace(sheet, blocks=lambda: chain([first], blocks)))
        return replace(_from_rows(features, source, request, account), names=cases)
    rest = chain([first.from_row(len(described))], blocks)
    table = read_table(replace(sheet, blocks=lambda: rest), (), range(len(names)), source.decimal)
    filled = np.asarray(~np.isnan(table.numbers).all(axis=0))
    remarks = [
        c for c, words in table.words.items() if not filled[c] and c != axis and all(map(is_word, words.values()))
    ]
    account.leave_out("heading", [names[c] for c in remarks], "text, not a spectrum")
    unnamed = [c for c, name in enumerate(names) if not filled[c] and name == f"column{c + 1}"]
    skipped = {*remarks, *unnamed, *(c for c in range(axis) if is_counter(names[c]))}
    used = [c for c in range(len(names)) if c not in skipped]
    used.sort(key=lambda c: c != axis)
    _refuse_words(table, used)
    starts = [place for place, c in enumerate(used) if place == 0 or is_axis(names[c])]
    groups = [used[start:end] for start, end in pairwise([*starts, len(used)])]  # an axis, then its spectra
    if not groups or min(map(len, groups)) < 2:
        raise InputError(f"{file} has a column of wavenumbers with no spectrum beside it.")
    spectra = [_beside_axis(table, group[0], group[1:]) for group in groups]
    places = [c for group in groups for c in group[1:]]
    return Records(_description(file, described, axis, places, source.decimal), spectra, [names[c] for c in places])


def _description(file: str, rows: list[list[str]], axis: int, places: list[int], decimal: str | None) -> Table:
    header = Header(file, [row[axis] for row in rows])
    if not rows:
        return Table(header, np.empty((len(places), 0)))
    block = block_of([[row[place] for row in rows] for place in places])
    return read_table(Sheet(header, len(places), lambda: iter([block])), range(len(rows)), range(len(rows)), decimal)


def _beside_axis(table: Table, axis: int, cases: list[int]) -> Spectra:
    numbers = table.numbers[:, [axis, *cases]]
    numbers = numbers[~np.isnan(numbers).all(axis=1)]  # below the end of a shorter spectrum
    return ascending(f"{table.header.source} (column {axis + 1})", numbers[:, 0], numbers[:, 1:].T)


def _refuse_words(table: Table, columns: Sequence[int]) -> None:
    for column in columns:
        for row, word in table.strays(column).items():
            raise InputError(
                f"{table.header.source}: column {table.header.names[column]!r} has the text {word!r} in row {row + 1}, "
                "where a spectrum needs a number. Correct it, or check data.layout and data.decimal."
            )
