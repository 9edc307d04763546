"""What can be told about data before anyone has described it, for `lesionflow init`."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lesionflow.config.data import DataConfig, LabelsConfig
from lesionflow.errors import InputError, listing
from lesionflow.reading import guards
from lesionflow.reading.account import Account
from lesionflow.reading.column_names import is_axis, is_bookkeeping, is_counter, is_identifier, is_label
from lesionflow.reading.formats import open_sheets
from lesionflow.reading.heading import is_ordered
from lesionflow.reading.identity import Identities
from lesionflow.reading.label_table import LabelTable
from lesionflow.reading.layouts import Records, Request, read_records
from lesionflow.reading.sheet import Expectation
from lesionflow.reading.sources import EXAMPLE, TABLES, WORKBOOKS, data_files, layout_of, stem
from lesionflow.reading.spelling import Header, unify
from lesionflow.reading.table import Table

MOST_CLASSES = 12  # of a column that is offered as the label
FEWEST_WAVENUMBERS = 50
_LAYOUTS = {"files": "each file is a spectrum", "columns": "a column of wavenumbers, then a column a spectrum"}
_LABEL_FILE = re.compile(r"label|meta|clinic|diagnos|outcome|class|truth|annotation", re.IGNORECASE)


@dataclass
class Proposal:
    data: DataConfig
    remarks: dict[str, str] = field(default_factory=dict)  # by key: why it has its value
    questions: dict[str, str] = field(default_factory=dict)  # by key: what only a person can say
    notes: list[str] = field(default_factory=list)

    def decide(self, key: str, value: object, why: str) -> None:
        self.data = self.data.model_copy(update={key: value})
        self.remarks[key] = why


def propose(given: DataConfig) -> Proposal:
    """What is `given` stands."""
    proposal, account = Proposal(given), Account()
    _choose_file(proposal)
    _choose_sheet(proposal)
    records = _read(proposal, account)
    _choose_id(proposal, records)
    columns = _text_columns(records.table)
    if not proposal.data.labels and not _has_label(proposal.data, records.table.header):
        _find_label_table(proposal, records, columns)
    who = _identities(proposal, records, columns)
    columns |= who.second.unambiguous_columns() if who.second else {}
    labels = _choose_label(proposal, who, columns)
    _ask_positive(proposal, labels)
    _choose_group(proposal, who, columns, labels)
    proposal.notes = account.notes
    return proposal


def apparent_layout(data: DataConfig) -> str:
    """The layout that is given, or else the one that the data seems to have."""
    return "columns" if data.layout is None and _starts_with_axis(data) else layout_of(data)


def _choose_file(proposal: Proposal) -> None:
    """A folder with one table, and perhaps its labels, stands for that table."""
    if Path(proposal.data.path).expanduser().is_dir():
        files = data_files(proposal.data.model_copy(update={"layout": "rows"}))
        tables = [file for file in files if not _LABEL_FILE.search(stem(file.name))] if len(files) == 2 else files
        if len(tables) == 1:
            proposal.decide("path", str(tables[0]), "the folder's one table of cases")


def _choose_sheet(proposal: Proposal) -> None:
    data, path = proposal.data, Path(proposal.data.path).expanduser()
    if data.sheet or data.label_from == "sheet" or path.suffix.lower() not in WORKBOOKS or not path.is_file():
        return
    sheets = open_sheets(path, data, Expectation(every_sheet=True))
    if len(sheets) > 1:
        largest = max(sheets, key=lambda sheet: sheet.most_rows * len(sheet.header.names))
        titles = listing(sheet.title for sheet in sheets)
        proposal.decide("sheet", largest.title, f"the largest of {titles}; for a sheet a class, use label_from: sheet")


def _read(proposal: Proposal, account: Account) -> Records:
    if proposal.data.layout is None and (layout := apparent_layout(proposal.data)) != "rows":
        proposal.decide("layout", layout, _LAYOUTS[layout])
    return read_records(proposal.data, Request(), account)


def _starts_with_axis(data: DataConfig) -> bool:
    path = Path(data.path).expanduser()
    if not path.is_file():
        return False
    sheet = open_sheets(path, data, Expectation(transposed=True, every_sheet=data.label_from == "sheet"))[0]
    first = sheet.header.names[0]
    if any(map(is_axis, sheet.header.names[:2])):
        return True
    if is_identifier(first) or any(map(is_label, sheet.header.names)) or data.label in sheet.header:
        return False
    table = read_records(data, Request(), Account()).table
    if table.words or len(table) < FEWEST_WAVENUMBERS or table.numbers.shape[1] < 3:
        return False
    continuous = all(len(np.unique(column)) > MOST_CLASSES for column in table.numbers.T)
    return continuous and is_ordered(table.numbers[:, 0].tolist()) and table.numbers[0, 0] not in (0, 1)


def _text_columns(table: Table) -> dict[str, list[str]]:
    """The columns that may say who or what a case is: those of text or of whole numbers."""
    return {
        name: table.cells(column)
        for column, (name, values) in enumerate(zip(table.header.names, table.numbers.T, strict=True))
        if not is_bookkeeping(name) and not (np.floor(values) < values).any()
    }


def _choose_id(proposal: Proposal, records: Records) -> None:
    if proposal.data.id or records.names is not None:
        return
    table = records.table
    unique = [name for name, cells in _text_columns(table).items() if len(set(cells) - {""}) == len(cells)]
    worded = [table.header.names[column] for column, words in sorted(table.words.items()) if len(words) == len(table)]
    candidates = [*filter(is_identifier, unique), *(name for name in worded if name in unique)]
    for name in [*candidates, *filter(is_counter, unique)][:1]:
        proposal.decide("id", name, "it names each row once")


def _has_label(data: DataConfig, header: Header) -> bool:
    if data.label_from or data.label_pattern:
        return True
    return data.label in header if data.label else any(map(is_label, header.names))


def _find_label_table(proposal: Proposal, records: Records, columns: dict[str, list[str]]) -> None:
    """A table beside the data, if its name suggests labels and it can be joined."""
    path = Path(proposal.data.path).expanduser()
    if proposal.data.path.startswith(EXAMPLE) or not path.exists():
        return
    nearby = [*(path.iterdir() if path.is_dir() else ()), *path.parent.iterdir()]
    for file in sorted(nearby):
        if file != path and file.suffix.lower() in TABLES and _LABEL_FILE.search(stem(file.name)):
            trial = Proposal(proposal.data.model_copy(update={"labels": LabelsConfig(path=str(file))}))
            try:
                _identities(trial, records, columns)
            except InputError:
                continue
            proposal.decide("labels", trial.data.labels, "a table nearby that has the same ids")
            return


def _identities(proposal: Proposal, records: Records, columns: dict[str, list[str]]) -> Identities:
    """A label table that lacks the id is joined by an identifier that it shares with the data, as the patient."""
    data = proposal.data
    if data.labels and not data.group and records.names is None:
        theirs = LabelTable(data.labels, data).header
        shared = [name for name in columns if is_identifier(name) and name in theirs]
        if shared and data.id not in theirs:
            proposal.decide("group", shared[0], "the label table has one row for each")
    return Identities(records, proposal.data, Account())


def _choose_label(proposal: Proposal, who: Identities, columns: dict[str, list[str]]) -> list[str] | None:
    data = proposal.data
    if data.label or data.label_from or data.label_pattern:
        return unify(who.labels())
    levels = {name: set(unify(cells)) - {""} for name, cells in columns.items()}
    candidates = [name for name in columns if 2 <= len(levels[name]) <= MOST_CLASSES and name != data.id]
    named = list(filter(is_label, candidates))
    if len(named) == 1:
        proposal.decide("label", named[0], f"guessed from its name; it holds {listing(sorted(levels[named[0]]))}")
        return unify(columns[named[0]])
    if candidates:
        offered = listing(named or reversed(candidates), 12)  # a label tends to come last
        proposal.questions["label"] = f"Which column holds the diagnosis? Those with few values: {offered}."
    elif len(folders := set(who.records.origins["folder"])) > 1:
        proposal.decide("label_from", "folder", f"guessed: the spectra are in {listing(sorted(folders))}")
        return who.records.origins["folder"]
    elif patterns := _name_patterns(who.names):
        offered = "".join(f"\n  '{pattern}' gives {listing(parts)}" for pattern, parts in patterns.items())
        proposal.questions["label_pattern"] = f"Which part of names like {who.names[0]!r} is the class?{offered}"
    else:
        proposal.questions["labels"] = "Which table holds the diagnoses? No column here has few enough values."
        proposal.questions["label"] = "Which column of that table holds them?"
    return None


def _name_patterns(names: list[str]) -> dict[str, list[str]]:
    """A pattern for each part of the names that has few values, with those values."""
    patterns = []
    for mark in "-_ ":
        depth = min(name.count(mark) for name in names)
        skips = ["", *(f"(?:[^{mark}]*{mark}){{{place}}}" for place in range(1, depth + 1))] if depth else []
        patterns += [f"^{skip}([^{mark}]+)" for skip in skips]
    found: dict[str, list[str]] = {}
    for pattern in [*patterns, r"^(\D+)"]:
        parts = Counter(match[1] if (match := re.search(pattern, name)) else "" for name in names)
        classes = 2 <= len(parts) <= MOST_CLASSES and min(parts.values()) > 1 and "" not in parts
        if classes and sorted(parts) not in found.values():
            found[pattern] = sorted(parts)
    return found


def _ask_positive(proposal: Proposal, labels: list[str] | None) -> None:
    classes = sorted(label for label in set(labels or ()) if label)
    if proposal.data.positive is None and len(classes) == 2:
        proposal.questions["positive"] = f"Which of {listing(classes)} is the positive class?"
    elif proposal.data.positive is None and labels is None:
        proposal.questions["positive"] = "Which class is the positive one? Leave it blank with more than two."


def _choose_group(proposal: Proposal, who: Identities, columns: dict[str, list[str]], labels: list[str] | None) -> None:
    data = proposal.data
    if data.group or data.group_pattern:
        return
    others = {name: cells for name, cells in columns.items() if name != data.label}
    if repeating := [name for name, cells in others.items() if guards.repeated_patients(name, cells, labels)]:
        counts = ", ".join(f"{name!r} ({len(set(columns[name]))} values)" for name in repeating)
        proposal.questions["group"] = f"Which column names the patient? These repeat in {len(who.ids)} rows: {counts}."
    elif guards.ids_hold_patients(who.ids, labels):
        example = f"{who.ids[0]!r} is read as patient {guards.id_stem(who.ids[0])!r}"
        proposal.decide("group_pattern", guards.STEM, f"guessed: {example}; remove it if the rows are independent")
