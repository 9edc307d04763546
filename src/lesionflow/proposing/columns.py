"""The answers that only a person has: the diagnosis, the positive class, the patients and the predictors."""

import re
from collections import Counter

import numpy as np

from lesionflow.config.data import listed
from lesionflow.errors import InputError, listing
from lesionflow.proposing.proposal import Proposal
from lesionflow.reading import groupings
from lesionflow.reading.account import Account
from lesionflow.reading.assemble import list_cohort, read_cohort
from lesionflow.reading.classes import blank_question
from lesionflow.reading.column_names import is_label, suspicion
from lesionflow.reading.extractors import FEATURE
from lesionflow.reading.gathering import gather, role_columns
from lesionflow.reading.identity import case_ids, labels_of, patient_codes
from lesionflow.reading.records import Records
from lesionflow.reading.roles import Roles, UndeclaredColumns
from lesionflow.reading.spelling import unify

MOST_CLASSES = 12  # of a column that is offered as the label
STOP = "problem"  # in place of a key: the reader's own message


def describe_columns(proposal: Proposal) -> None:
    account = Account()
    try:
        records = gather(proposal.data, (), account)
    except InputError as error:
        return proposal.ask(STOP, str(error), [])
    proposal.notes, proposal.spectra = [*proposal.notes, *account.notes], bool(records.spectra)
    labels = _choose_label(proposal, records)
    _ask_positive(proposal, labels)
    likely = _ask_patients(proposal, records, labels)
    if labels is None:
        likely += label_candidates(records)[:1]
    try:
        _ask_predictors(proposal, records, likely)
        if not proposal.questions:
            (list_cohort if proposal.data.images else read_cohort)(proposal.data)
    except InputError as error:
        proposal.ask(STOP, str(error), [])


def code_columns(records: Records) -> dict[str, int]:
    """The places of the columns that may say who or what a case is: those of text or of whole numbers."""
    names = records.table.header.names
    usable = [c for c in records.table.whole_columns() if c not in records.conflicts and names.count(names[c]) == 1]
    return {names[column]: column for column in usable}


def label_candidates(records: Records) -> list[str]:
    """The likeliest first: by their names, and else from the right."""
    few, columns = [], code_columns(records)
    copies = {f"{source.join['name']}_{name}" for source in records.sources[1:] for name in columns}
    for name, place in columns.items():
        if name in copies:
            continue
        levels = set(unify(cells := records.table.cells(place))) - {""} if not records.kinds[place] else set()
        if 2 <= len(levels) <= MOST_CLASSES or (len(levels) == 1 and "" in cells and is_label(name)):
            few.append(name)
    few.reverse()
    return sorted(few, key=lambda name: (not is_label(name), {"an outcome": 0, None: 1}.get(suspicion(name), 2)))


def _choose_label(proposal: Proposal, records: Records) -> list[str] | None:
    data = proposal.data
    if data.label or data.label_from or data.label_pattern:
        return unify(labels_of(records, data))
    candidates = [name for name in label_candidates(records) if name not in listed(data.id)]
    named = list(filter(is_label, candidates))
    if len(named) == 1 < len(candidates) and _could_be_mask_values(records, named[0]):
        named = []
    if len(named) == 1:
        labels = unify(records.column(named[0]))
        proposal.decide("label", named[0], f"guessed from its name; it holds {listing(sorted(set(labels) - {''}))}")
        return labels
    if candidates:
        proposal.ask(
            "label", f"Which column holds the diagnosis? Those with few values: {listing(named or candidates, 12)}."
        )
    elif len(folders := set(records.origins["folder"])) > 1:
        proposal.decide("label_from", "folder", f"guessed: the cases are in {listing(sorted(folders))}")
        return records.origins["folder"]
    elif patterns := _name_patterns(records.names):
        offered = "".join(f"\n  '{pattern}' gives {listing(parts)}" for pattern, parts in patterns.items())
        proposal.ask("label_pattern", f"Which part of names like {records.names[0]!r} is the class?{offered}")
    elif 1 < len(files := set(records.parts)) <= MOST_CLASSES:
        proposal.ask(
            "label_from", f"No column has few values. If {listing(sorted(files))} are the classes, write `file`."
        )
    else:
        proposal.ask("labels", "Which table holds the diagnoses? No column here has few enough values.")
        proposal.ask("label", "Which column of that table holds them?")
    return None


def _could_be_mask_values(records: Records, name: str) -> bool:
    """In a segmentation, a label is a region's number, from 1."""
    numbers = all(cell.isdigit() and int(cell) > 0 for cell in unify(records.column(name)))
    return numbers and "label" in name.casefold() and FEATURE in records.kinds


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
    classes = sorted(set(labels or ()) - {""})
    if labels and len(classes) == 1 and "" in labels:
        proposal.ask("blank_label", f"In this table {blank_question(classes[0])}")
    if proposal.data.positive is None and len(classes) == 2:
        proposal.ask("positive", f"Which of {listing(classes)} is the positive class?")
    elif proposal.data.positive is None and len(classes) < 2:
        proposal.ask("positive", "Which class is the positive one? Leave it blank with more than two.")


def _ask_patients(proposal: Proposal, records: Records, labels: list[str] | None) -> list[str]:
    """Returns the column that probably names them, if that is still to be said."""
    data = proposal.data
    if data.grouped or data.independent_rows or data.example:
        return []
    rows = np.flatnonzero([bool(label) for label in labels] if labels else np.ones(len(records)))
    found = groupings.groupings(records, rows, labels and [labels[row] for row in rows], data)
    proposal.ask("group", f"{groupings.QUESTION} The likeliest answer is first.", *groupings.answers(found))
    return [name for first in found[:1] if first.evidence for name in listed(first.settings.get("group"))]


def _ask_predictors(proposal: Proposal, records: Records, likely_used: list[str]) -> None:
    data, rows = proposal.data, np.arange(len(records))
    patients = patient_codes(records, data) or rows.tolist()
    used = [*role_columns(data), *likely_used]
    used += [f"{table.name}_{name}" for table in data.tables if table.name for name in used]  # merged once declared
    try:
        Roles(records, rows, patients, data, used, ()).features(case_ids(records), Account())
    except UndeclaredColumns as undeclared:
        proposal.ask("exclude", f"{undeclared.question()} Move those that are to `clinical`.", undeclared.lines())
    except InputError:  # such as a row of totals, which the labels may yet leave out
        return
