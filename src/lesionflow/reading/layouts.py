"""From files in any layout to records: one row a case."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise, takewhile
from pathlib import Path

import numpy as np

from lesionflow.config.data import DataConfig
from lesionflow.errors import InputError
from lesionflow.reading import limits
from lesionflow.reading.account import Account
from lesionflow.reading.column_names import is_axis, is_bookkeeping, is_counter, is_identifier, wavenumber_columns
from lesionflow.reading.examples import example_sheet
from lesionflow.reading.formats import open_sheets
from lesionflow.reading.grid import Spectra, ascending
from lesionflow.reading.sheet import Expectation, Sheet
from lesionflow.reading.sources import EXAMPLE, data_files, layout_of, stem
from lesionflow.reading.spelling import Header, is_word, tidy
from lesionflow.reading.table import Table, read_table, stack
from lesionflow.recipe import matches


@dataclass(frozen=True)
class Request:
    """What a caller needs of the columns."""

    as_text: Sequence[str] = ()
    measured: Sequence[str] | None = None  # None: any that the config does not rule out


@dataclass
class Records:
    table: Table  # of spectra, only what stands beside them
    spectra: list[Spectra] = field(default_factory=list)
    names: list[str] | None = None  # where the layout itself names the cases
    origins: dict[str, list[str]] = field(default_factory=dict)  # each case's file, sheet and folder


def read_records(data: DataConfig, request: Request, account: Account) -> Records:
    layout = layout_of(data)
    if layout == "files":
        return _from_files(data, account)
    names = [name for name in (data.id, data.group, None if data.labels else data.label) if name]
    expected = Expectation(
        names=[*names, *(request.measured or ())] if layout == "rows" else (),
        transposed=layout == "columns",
        every_sheet=data.label_from == "sheet",
        decimal=data.decimal or ".",
    )
    parts, cases = [], 0
    for path, sheet in _sheets(data, expected):
        for note in sheet.notes:
            account.note(note)
        part = _from_rows(sheet, data, request) if layout == "rows" else _from_columns(sheet, data, account)
        origin = {"file": stem(path.name), "sheet": sheet.title, "folder": path.absolute().parent.name}
        part.origins = {kind: [name] * len(part.table) for kind, name in origin.items()}
        parts.append(part)
        cases += len(part.table)
        width = len(part.spectra[0].axis) if part.spectra else len(part.table.header.names) - limits.SPARE
        limits.check_cohort(data.path, cases, width)
    return _together(parts, data)


def is_chosen(name: str, data: DataConfig) -> bool:
    return (data.features == ["*"] or matches(name, data.features)) and not matches(name, data.exclude)


def _sheets(data: DataConfig, expected: Expectation) -> Iterator[tuple[Path, Sheet]]:
    if data.path.startswith(EXAMPLE):
        yield Path(data.path), example_sheet(data.path.removeprefix(EXAMPLE), expected.decimal)
    for path in data_files(data):
        yield from ((path, sheet) for sheet in open_sheets(path, data, expected))


def _from_rows(sheet: Sheet, data: DataConfig, request: Request) -> Records:
    header = sheet.header
    roles = {header.find(name) for name in (data.id, data.group, data.label) if name and name in header}
    as_text = roles | {header.find(name) for name in request.as_text if name in header}
    as_text |= {c for c, name in enumerate(header.names) if is_identifier(name) or matches(name, data.categorical)}
    axis = wavenumber_columns(header, roles, data.spectra)
    if axis:
        measured = list(axis)
    elif request.measured is not None:
        measured = [header.find(name) for name in request.measured if name in header]
    else:
        measured = [c for c, name in enumerate(header.names) if c not in roles and is_chosen(name, data)]
    if request.measured is None:
        limits.check_cohort(header.source, 0, sum(1 for c in measured if not is_bookkeeping(header.names[c])))
    table = read_table(sheet, as_text, measured, data.decimal)
    if not axis:
        return Records(table)
    _refuse_words(table, measured)
    measured.sort(key=lambda column: axis[column])  # named columns may stand in any order
    spectra = ascending(header.source, np.array([axis[column] for column in measured]), table.numbers[:, measured])
    return Records(_columns_of(table, [c for c in range(len(header.names)) if c not in axis]), [spectra])


def _from_columns(sheet: Sheet, data: DataConfig, account: Account) -> Records:
    """Rows between the header and the numbers, such as one of diagnoses, describe the spectra."""
    names, source = sheet.header.names, sheet.header.source
    axis = next((place for place, name in enumerate(names) if is_axis(name)), 0)
    blocks = sheet.blocks()
    if (first := next(blocks, None)) is None:
        raise InputError(f"{source} has no rows of data.")
    rows = (first.row(row) for row in range(first.rows))
    described = [list(map(tidy, row)) for row in takewhile(lambda row: is_word(row[axis]), rows)]
    if len(described) == first.rows:
        raise InputError(f"data.layout: the column {names[axis]!r} of {source} should hold the wavenumbers.")
    rest = chain([first.from_row(len(described))], blocks)
    table = read_table(replace(sheet, blocks=lambda: rest), (), range(len(names)), data.decimal)
    filled = np.asarray(~np.isnan(table.numbers).all(axis=0))
    remarks = [
        c for c, words in table.words.items() if not filled[c] and c != axis and all(map(is_word, words.values()))
    ]
    account.leave_out("column", [names[c] for c in remarks], "text, not a spectrum")
    unnamed = [c for c, name in enumerate(names) if not filled[c] and name == f"column{c + 1}"]
    skipped = {*remarks, *unnamed, *(c for c in range(axis) if is_counter(names[c]))}
    used = [c for c in range(len(names)) if c not in skipped]
    used.sort(key=lambda c: c != axis)
    _refuse_words(table, used)
    starts = [place for place, c in enumerate(used) if place == 0 or is_axis(names[c])]
    groups = [used[start:end] for start, end in pairwise([*starts, len(used)])]  # an axis, then its spectra
    if not groups or min(map(len, groups)) < 2:
        raise InputError(f"{source} has a column of wavenumbers with no spectrum beside it.")
    spectra = [_beside_axis(table, group[0], group[1:]) for group in groups]
    cases = [c for group in groups for c in group[1:]]
    beside = Table(Header(source, [row[axis] for row in described]), np.full((len(cases), len(described)), np.nan))
    beside.text = {place: [row[c] for c in cases] for place, row in enumerate(described)}
    return Records(beside, spectra, [names[c] for c in cases])


def _beside_axis(table: Table, axis: int, cases: list[int]) -> Spectra:
    numbers = table.numbers[:, [axis, *cases]]
    numbers = numbers[~np.isnan(numbers).all(axis=1)]  # below the end of a shorter spectrum
    return ascending(f"{table.header.source} (column {axis + 1})", numbers[:, 0], numbers[:, 1:].T)


def _from_files(data: DataConfig, account: Account) -> Records:
    from lesionflow.reading.formats.instrument import read_spectrum

    paths = [path.absolute() for path in data_files(data)]
    if not paths:
        raise InputError(f"data.layout: {data.path} is a table, not a folder of spectra.")
    root = os.path.commonpath([path.parent for path in paths])
    spectra, kept, empty = [], [], []
    for path in paths:
        name = path.relative_to(root).as_posix()
        if points := read_spectrum(path, data):
            spectra.append(ascending(name, points[0], points[1][None, :]))
            kept.append(path)
            limits.check_cohort(data.path, len(paths), len(points[0]))
        else:
            empty.append(name)
    if not spectra:
        raise InputError(
            f"No file in {data.path} holds a wavenumber column and an intensity column. "
            "If they are tables of several cases, set data.layout to rows or columns."
        )
    account.leave_out("file", empty, "no spectrum in it")
    stems = [stem(path.name) for path in kept]
    options = stems, [stem(part.source) for part in spectra], [part.source for part in spectra]
    names = next(option for option in options if len(set(option)) == len(option))
    origins = {"file": stems, "folder": [path.parent.name for path in kept]}
    return Records(Table(Header(data.path, []), np.empty((len(kept), 0))), spectra, list(map(tidy, names)), origins)


def _together(parts: list[Records], data: DataConfig) -> Records:
    table = stack([part.table for part in parts])
    origins = {kind: [name for part in parts for name in part.origins[kind]] for kind in parts[0].origins}
    names = [name for part in parts for name in part.names or ()]
    if len(parts) > 1 and names and max(Counter(names).values()) > 1:  # each class's columns may count from 1
        places = origins["sheet" if data.label_from == "sheet" else "file"]
        names = [f"{place}/{name}" for place, name in zip(places, names, strict=True)]
    return Records(table, [spectra for part in parts for spectra in part.spectra], names or None, origins)


def _columns_of(table: Table, columns: list[int]) -> Table:
    return Table(
        Header(table.header.source, [table.header.names[column] for column in columns]),
        table.numbers[:, columns],
        {place: table.text[column] for place, column in enumerate(columns) if column in table.text},
        {place: table.words[column] for place, column in enumerate(columns) if column in table.words},
    )


def _refuse_words(table: Table, columns: Sequence[int]) -> None:
    for column in columns:
        for row, word in table.strays(column).items():
            raise InputError(
                f"{table.header.source}: column {table.header.names[column]!r} has the text {word!r} in row {row + 1}, "
                "where a spectrum needs a number. Correct it, or check data.layout and data.decimal."
            )
