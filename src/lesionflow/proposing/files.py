"""Which files hold what, how each is laid out, and how they fit together."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lesionflow.config.data import DataConfig, SourceConfig, TableConfig, listed
from lesionflow.errors import InputError, listing
from lesionflow.proposing.columns import MOST_CLASSES, code_columns, label_candidates
from lesionflow.proposing.proposal import Proposal
from lesionflow.reading import stacking
from lesionflow.reading.account import Account
from lesionflow.reading.column_names import is_axis, is_identifier, is_label, is_person
from lesionflow.reading.contents import no_measurement
from lesionflow.reading.extractors import FEATURE, ROW_NAMES, kinds_by_name
from lesionflow.reading.formats import open_sheets
from lesionflow.reading.gathering import read_further, read_main, role_columns
from lesionflow.reading.heading import is_ordered
from lesionflow.reading.identity import combined, kept_apart, name_rows
from lesionflow.reading.keys import match_rows, propose_match, row_counters
from lesionflow.reading.layouts import Request, are_spectrum_files, read_records
from lesionflow.reading.records import Records
from lesionflow.reading.sheet import Expectation
from lesionflow.reading.sources import TABLES, is_instrument_file, is_workbook, main_files, stem
from lesionflow.reading.spelling import is_number, name_key
from lesionflow.reading.turning import is_slicer_table

FEWEST_WAVENUMBERS = 50
_LABEL_FILE = re.compile(r"label|meta|clinic|diagnos|outcome|class|truth|annotation", re.IGNORECASE)


def describe_files(proposal: Proposal) -> Records:
    """Returns the main table."""
    _sort_files(proposal)
    _choose_sheet(proposal)
    if proposal.data.layout is None and (why := _has_a_column_a_case(proposal.data)):
        proposal.decide("layout", "columns", why)
    main = read_main(proposal.data, (), Account())
    _choose_id(proposal, main)
    if _are_sequences(proposal.data, main):
        first, *others = main_files(proposal.data)
        proposal.decide("path", str(first), "the first of several files with the same columns and the same ids")
        _add_tables(proposal, others, "they have the same cases; if they are centres, list them under path instead")
        main = read_main(proposal.data, (), Account())
    if not proposal.data.labels and not proposal.data.tables and not _has_label(proposal.data, main):
        _find_label_table(proposal, main)
    _choose_keys(proposal, main)
    return main


def _sort_files(proposal: Proposal) -> None:
    """Of several tables, those with the first one's columns are stacked, and the others joined."""
    data = proposal.data
    files, request = main_files(data), Request(role_columns(data))
    if len(files) < 2 and not Path(data.where).expanduser().is_dir() and not any(map(is_instrument_file, files)):
        return
    labels = [file for file in files if _LABEL_FILE.search(stem(file.name))]
    rest = [file for file in files if file not in labels] if len(labels) == 1 < len(files) else files
    several = len(rest) > 1 or all(map(is_instrument_file, rest))
    if data.layout == "files" or (data.layout is None and several and are_spectrum_files(data, rest, request)):
        proposal.decide("layout", "files", "each file is a spectrum, or a map of them")
        return
    if data.layout == "columns" and len(rest) > 1:
        return
    headers = {file: open_sheets(file, data, Expectation(request.roles))[0].header for file in files}
    columns = {
        file: {*map(name_key, header.names)} if not is_slicer_table(header) else set()
        for file, header in headers.items()
    }
    first = rest[0] if len(listed(data.path)) > 1 else max(rest, key=lambda file: len(columns[file]))
    alike = [file for file in files if columns[file] == columns[first]]
    if len(alike) < len(files) or len(files) == 1:
        proposal.decide(
            "path", str(first) if len(alike) == 1 else list(map(str, alike)), "the cases and their features"
        )
    others = [file for file in files if file not in alike]
    if others == labels != [] and len(others) == 1 and not data.labels and len(listed(data.path)) == 1:
        proposal.decide("labels", TableConfig(path=str(others[0])), "guessed from its name")
    elif others:
        _add_tables(proposal, others, "they have other columns than the first file")


def _add_tables(proposal: Proposal, files: Sequence[Path], why: str) -> None:
    proposal.decide("tables", [*(TableConfig(path=str(file)) for file in files), *proposal.data.tables], why)


def _choose_sheet(proposal: Proposal) -> None:
    data, path = proposal.data, Path(proposal.data.where).expanduser()
    if data.sheet or "sheet" in (data.label_from, data.group) or not path.is_file() or not is_workbook(path):
        return
    sheets = open_sheets(path, data, Expectation(every_sheet=True))
    if len(sheets) > 1:
        largest = max(sheets, key=lambda sheet: sheet.most_rows * len(sheet.header.names))
        titles = listing(sheet.title for sheet in sheets)
        proposal.decide("sheet", largest.title, f"the largest of {titles}; for a sheet a class, use label_from: sheet")


def _has_a_column_a_case(data: DataConfig) -> str | None:
    """What shows it. 3D Slicer's table needs no setting."""
    files, spectra = main_files(data), "a column of wavenumbers, then a column a spectrum"
    if not files:
        return None
    sheet = open_sheets(files[0], data, Expectation(transposed=True, every_sheet=data.label_from == "sheet"))[0]
    header, block = sheet.header, next(sheet.blocks(), None)
    if any(map(is_axis, header.names[:2])):
        return spectra
    first = [] if block is None else block.take([0]).to_pylist()
    if not is_slicer_table(header) and kinds_by_name(first).count(FEATURE) > len(first) / 2:
        return "a row a feature, and a column a case"
    named = is_identifier(header.names[0]) or any(map(is_label, header.names)) or data.label in header
    if named or not all(map(is_number, first)) or sheet.most_rows < FEWEST_WAVENUMBERS or len(header.names) < 3:
        return None
    table = read_records(
        SourceConfig.model_copy(data, update={"layout": "rows"}), files[:1], Request(), Account()
    ).table
    if table.words or table.numbers.shape[1] < 3 or table.numbers[0, 0] in (0, 1):
        return None
    continuous = all(len(np.unique(column)) > MOST_CLASSES for column in table.numbers.T)
    return spectra if continuous and is_ordered(table.numbers[:, 0].tolist()) else None


def _choose_id(proposal: Proposal, main: Records) -> None:
    if proposal.data.id or main.named_by_layout:
        return
    table, header = main.table, main.table.header
    columns = {name: place for name, place in code_columns(main).items() if not main.kinds[place]}
    named = [[name] for name in columns if is_identifier(name)]
    worded = [
        [name]
        for name, place in columns.items()
        if len(table.words.get(place, ())) == len(table) and no_measurement(table, place, np.nan, np.nan) != "dates"
    ]
    unnamed = [["column1"]] * ("column1" in columns and 0 not in row_counters(main))
    exported = [names for names in ROW_NAMES if all(name in header for name in names)]
    pairs = [[person, own] for (person,) in named if is_person(person) for (own,) in named if own != person]
    for names in [*named, *worded, *exported, *unnamed, *pairs]:
        codes = kept_apart(main, combined(main, names, "data.id"))
        if len(set(codes) - {""}) == len(codes):
            proposal.decide("id", names[0] if len(names) == 1 else names, "it names each row once")
            return name_rows(main, proposal.data)


def _are_sequences(data: DataConfig, main: Records) -> bool:
    """Stacked files that have the same cases, with no label of their own or with the same ones."""
    if data.same_patients is not None or data.label_from or len(main_files(data)) < 2:
        return False
    pairs = stacking.shared_rows(main, main.column(data.group) if data.group and data.group in main else main.names)
    label = next((name for name in [data.label, *filter(is_label, label_candidates(main))] if name in main), None)
    return stacking.seem_the_same(main, pairs, main.column(label)) if label else bool(pairs and data.further)


def _has_label(data: DataConfig, main: Records) -> bool:
    if data.label_from or data.label_pattern:
        return True
    return data.label in main if data.label else any(map(is_label, label_candidates(main)))


def _find_label_table(proposal: Proposal, main: Records) -> None:
    """A table beside the data, if its name suggests labels and it can be joined."""
    path = Path(listed(proposal.data.path)[0]).expanduser()
    if proposal.data.example or not path.parent.is_dir():
        return
    own = set() if proposal.data.layout == "files" else {file.resolve() for file in main_files(proposal.data)}
    for file in sorted([*(path.iterdir() if path.is_dir() else ()), *path.parent.iterdir()]):
        if file.resolve() not in own and file.suffix.lower() in TABLES and _LABEL_FILE.search(stem(file.name)):
            data = proposal.data.model_copy(update={"labels": TableConfig(path=str(file))})
            try:
                fits = propose_match(main, read_further(data, 0, (), Account()))
            except InputError:
                continue
            if fits:
                proposal.decide("labels", data.labels, "a table nearby that has the same ids")
                return


def _choose_keys(proposal: Proposal, main: Records) -> None:
    """And a name for each table whose features are called as another's are."""
    data, entries, known = proposal.data, [], {*map(name_key, main.table.header.names)}
    for place, entry in enumerate(data.further):
        theirs, key = read_further(data, place, (), Account()), "tables" if place < len(data.tables) else "labels"
        whole = set(theirs.table.whole_columns())
        measured = {name_key(name) for column, name in enumerate(theirs.table.header.names) if column not in whole}
        if key == "tables" and not entry.name and len(measured & known) > len(measured) / 2:
            name = stacking.table_names([Path(listed(source.path)[0]) for source in (data, entry)])[1]
            entry = entry.model_copy(update={"name": name})
        known |= set() if entry.name else measured
        try:
            match_rows(main, theirs, entry, data, key)
        except InputError:
            if not entry.key and (match := propose_match(main, theirs)):
                entry = entry.model_copy(update=match.settings)
                shared = f"{listing(match.key)} shares {len(match.shared)} codes with the data"
                proposal.remarks[key] = f"{shared}; check that they name the same cases"
        entries.append(entry)
    labels = entries.pop() if data.labels else None
    proposal.data = data.model_copy(update={"tables": entries, "labels": labels})
