"""Further tables, set beside the data's own columns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.config.data import TableConfig
from lesionflow.errors import InputError, listing
from lesionflow.reading import limits
from lesionflow.reading.account import Account
from lesionflow.reading.column_names import is_person
from lesionflow.reading.identity import case_ids, combined
from lesionflow.reading.keys import Match, row_counters
from lesionflow.reading.records import Records, Source
from lesionflow.reading.spelling import Header, is_blank, level_key, name_key
from lesionflow.reading.table import Table, beside

_CHECK_IDS = " Check which is right, and that the tables share their ids. Delete a column that only numbers the rows."


class Further(NamedTuple):
    config: TableConfig
    records: Records
    match: Match
    holds_labels: bool  # and gives no features


def join(main: Records, further: Sequence[Further], roles: Sequence[str], account: Account) -> Records:
    """`roles` name the columns that mean the same in every table, such as the label. They get no prefix."""
    if not further:
        return main
    joined = replace(main, kinds=[*main.kinds], sources=[*main.sources], conflicts={})
    tables: list[tuple[Table, list[int]]] = []  # each with the columns that it adds
    names, roles = [*main.table.header.names], [name_key(name) for name in roles]
    owners = {name_key(name): (column, main.table, column) for column, name in enumerate(names)}
    for number, (config, records, match, holds_labels) in enumerate(further, 2):
        file = records.sources[0].file
        title = "the label table" if holds_labels else f"table {config.name or number}"
        table, present, conflicts = _aligned(records, match, title, account)
        keys, added = {table.header.find(name) for name in match.key if name in table.header}, []
        counters = row_counters(records)
        for column, own_name in enumerate(table.header.names):
            is_role = name_key(own_name) in roles
            name = f"{config.name}_{own_name}" if config.name and not is_role else own_name
            place, earlier, there = owners.get(name_key(name), (len(names), table, column))
            if (column in keys and (earlier is not table or not is_role)) or column in counters:
                continue
            if earlier is table:
                owners[name_key(name)] = place, table, column
                place = len(names)
                names.append(name)
                added.append(column)
            elif holds_labels and not is_role and not is_person(name):
                continue
            elif differing := _merge(earlier, there, table, column, fill=is_role):
                cases = listing(case_ids(main)[row] for row in differing)
                conflicts[column] = (
                    f"{earlier.header.source} and {file} give conflicting values of {name!r} for {cases}."
                )
                if is_role or is_person(name):
                    raise InputError(conflicts[column] + _CHECK_IDS)
                conflicts[column] += " If they are different measurements, give the table a `name`, such as T2."
            if column in conflicts:
                joined.conflicts[place] = conflicts[column]
        tables.append((table, added))
        joined.kinds += [records.kinds[column] for column in added]
        settings = {"name": config.name} | match.settings
        columns = range(len(names) - len(added), len(names))
        joined.sources.append(Source(title, file, columns, present, not holds_labels, config.optional, settings))
        limits.check_cohort(file, len(main), len(names), limits.SPARE * number)
    header = Header(" with ".join(source.file for source in joined.sources), names)
    joined.table = beside([main.table, *(table.with_columns(added) for table, added in tables)], header)
    return joined


def _aligned(records: Records, match: Match, title: str, account: Account) -> tuple[Table, Array, dict[int, str]]:
    """The table with a row for each case, which cases it has, and the columns that give one case several values."""
    table, file = records.table, records.sources[0].file
    written = combined(records, match.key, "") if match.key else records.names
    rows, wanted = defaultdict(list), set(match.ours)
    for row, code in enumerate(match.theirs):
        if code:
            rows[code].append(row)
    unused = [written[own[0]] for code, own in rows.items() if code not in wanted]
    unpadded = {code.lstrip("0") for code in wanted - rows.keys()} & {code.lstrip("0") for code in unused}
    remedy = "Some differ from the data's only by leading zeros, which spreadsheets drop. Write them alike."
    account.leave_out("id", unused, f"in {title}, but not in the data", remedy if any(unpadded) else "", file)
    repeated = [own for code, own in rows.items() if code in wanted and len(own) > 1]
    conflicts = {}
    for column, name in enumerate(table.header.names if repeated else ()):
        cells = table.cells(column)
        found = [[row for row in own if cells[row]] or own for own in repeated]
        if differing := [own for own in found if len({level_key(cells[row]) for row in own}) > 1]:
            conflicts[column] = (
                f"{file} has conflicting values of {name!r} for {listing(written[own[0]] for own in differing)}: "
                f"the first has {listing(dict.fromkeys(cells[row] for row in differing[0]))}."
            )
        for own, filled in zip(repeated, found, strict=True):
            _copy(table, filled[0], column, table, own[0], column)
    places = np.array([rows[code][0] if code in rows else -1 for code in match.ours])
    return table.with_rows(places), places >= 0, conflicts


def _merge(into: Table, place: int, table: Table, column: int, fill: bool) -> list[int]:
    """Of two columns with one name: the rows in which they differ. With `fill`, each covers the other's blanks."""
    differing = []
    for row, (ours, theirs) in enumerate(zip(into.cells(place), table.cells(column), strict=True)):
        if fill and is_blank(ours) and theirs:
            _copy(table, row, column, into, row, place)
        elif not is_blank(theirs) and not is_blank(ours) and level_key(ours) != level_key(theirs):
            differing.append(row)
    return differing


def _copy(table: Table, row: int, column: int, into: Table, to_row: int, to_column: int) -> None:
    into.numbers[to_row, to_column] = table.numbers[row, column]
    if to_column in into.text and column in table.text:
        into.text[to_column][to_row] = table.text[column][row]
    if row in table.words.get(column, {}):
        into.words.setdefault(to_column, {})[to_row] = table.words[column][row]
