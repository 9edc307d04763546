"""Which row of a further table is each case's. Rows are matched by a named key, never by position or a row counter."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lesionflow.config.data import IdentityConfig, TableConfig, listed
from lesionflow.config.writing import as_yaml
from lesionflow.errors import InputError, listing
from lesionflow.reading.column_names import is_counter, is_identifier
from lesionflow.reading.extractors import FEATURE, ROW_NAMES
from lesionflow.reading.identity import combined, kept_apart, patient_codes, restart
from lesionflow.reading.records import Records
from lesionflow.reading.sources import stem
from lesionflow.reading.spelling import fold, name_key, plain

FEWEST_CODES = 5  # of a column that is offered as a key
MOST_COLUMNS = 60  # looked at for one


class Match(NamedTuple):
    key: list[str]  # columns of the further table; none if its headings name its cases
    join: list[str]  # "id", "group", or columns of the data
    ours: list[str]  # for each case
    theirs: list[str]  # for each row of the further table

    @property
    def shared(self) -> set[str]:
        return set(self.ours) & set(self.theirs) - {""}

    @property
    def settings(self) -> dict[str, str | list[str]]:
        """As a config would give it."""
        both = {"key": self.key, "join": self.join if self.join != self.key else []}
        return {name: value[0] if len(value) == 1 else value for name, value in both.items() if value}


def match_rows(ours: Records, theirs: Records, config: TableConfig, who: IdentityConfig, where: str) -> Match:
    file = theirs.sources[0].file
    if not any(ours.names) and patient_codes(ours, who) is None and not config.key:
        raise InputError(
            f"{where} is joined by id or by patient, never by position. Set data.id or data.group."
            + _proposal(ours, theirs, config)
        )
    keys = [listed(config.key)] if config.key else _default_keys(ours, theirs, config, who)
    tried = [_compared(ours, theirs, key, join, who, where) for key in keys for join in _joins(ours, key, config, who)]
    named = [match for match in tried if not _by_counter(ours, theirs, match, who)]
    if tried and not named:
        raise InputError(
            f"{where}: {listing(tried[0].key)} only counts the rows, so {file} would be joined by position, and one "
            "sorted or deleted row would give cases each other's values. If these really are the cases' numbers, "
            "head the column `case` in both files." + _proposal(ours, theirs, config)
        )
    fitting = [match for match in named if match.shared]
    if not fitting:
        raise InputError(_no_match(file, theirs, named, who, where) + _proposal(ours, theirs, config))
    best, by_name = fitting[0], _named_join(ours, fitting[0].key, who)
    if not by_name and any(match.key == best.key and match.ours != best.ours for match in fitting):
        raise InputError(f"Column {listing(best.key)} of {file} fits ids and patients. Set {where}.join.")
    return best


def propose_match(ours: Records, theirs: Records) -> Match | None:
    """The pair of columns that share the most codes, for a person to confirm. Equal names come first."""
    found = []
    own = _code_columns(ours)
    for key, cells in _code_columns(theirs).items():
        for join, codes in own.items():
            match = _match(list(key), list(join) or ["id"], codes, cells, ours.named_by_layout)
            shared, same = len(match.shared), list(map(name_key, key)) == list(map(name_key, join))
            fits = shared >= max(min(len(set(match.ours)), len(set(match.theirs))) / 2, min(FEWEST_CODES, len(ours)))
            numbers = all(code.isdigit() for code in match.shared)
            names = all(map(is_identifier, [*key, *join])) or len(set(cells)) == len(cells)
            if fits and (not numbers or (names and (same or any(map(is_identifier, [*key, *join]))))):
                found.append(((same or not numbers, shared, same), match))
    return max(found, key=lambda entry: entry[0])[1] if found else None


def row_counters(records: Records) -> set[int]:
    """Columns called `index`, `No` or nothing, with small whole numbers. They may have been sorted or filtered."""
    table = records.table
    named = {column: table.cells(column) for column, name in enumerate(table.header.names) if is_counter(name)}
    return {
        column
        for column, cells in named.items()
        if all(re.fullmatch(r"0|[1-9]\d*", cell) and int(cell) <= 10 * len(cells) for cell in map(plain, cells) if cell)
    }


def _default_keys(ours: Records, theirs: Records, config: TableConfig, who: IdentityConfig) -> list[list[str]]:
    if theirs.named_by_layout:
        return [[]]
    wanted = {"id": listed(who.id), "group": listed(who.group)}
    keys = [names for kind, names in wanted.items() if config.join in (None, kind) or config.join not in [*wanted]]
    keys = [names for names in keys if names and all(name in theirs.table.header for name in names)]
    if ours.named_by_layout and not who.id and not (keys and patient_codes(ours, who)):
        counters = row_counters(theirs)
        return [[name] for column, name in enumerate(theirs.table.header.names) if column not in counters][:1]
    return [key for key in keys if _joins(ours, key, config, who)]


def _named_join(ours: Records, key: list[str], who: IdentityConfig) -> list[str] | None:
    """What the key's own name says that it holds."""
    names = list(map(name_key, key))
    if names == list(map(name_key, listed(who.id))) and any(ours.names):
        return ["id"]
    if names == list(map(name_key, listed(who.group))) and patient_codes(ours, who):
        return ["group"]
    return key if key and all(name in ours.table.header for name in key) else None


def _joins(ours: Records, key: list[str], config: TableConfig, who: IdentityConfig) -> list[list[str]]:
    if config.join:
        return [listed(config.join)]
    named, open_ = (
        _named_join(ours, key, who),
        [["id"]] * any(ours.names) + [["group"]] * bool(patient_codes(ours, who)),
    )
    return [named] if named in (["id"], ["group"]) else [named, *open_] if named else open_


def _compared(
    ours: Records, theirs: Records, key: list[str], join: list[str], who: IdentityConfig, where: str
) -> Match:
    cells = combined(theirs, key, f"{where}.key") if key else theirs.names
    if join == ["id"] and (any(ours.names) or "id" not in ours):
        codes = ours.names
    elif join == ["group"] and (who.grouped or "group" not in ours):
        codes = patient_codes(ours, who.model_copy(update={"same_patients": None})) or []
    else:
        codes = combined(ours, join, f"{where}.join")
    if not any(codes):
        raise InputError(f"{where}.join: the data has no {join[0]} to join by. Set data.{join[0]}.")
    apart = _match(key, join, kept_apart(ours, codes), kept_apart(theirs, cells), ours.named_by_layout)
    return apart if apart.shared and not who.same_patients else _match(key, join, codes, cells, ours.named_by_layout)


def _match(key: list[str], join: list[str], codes: Sequence[str], cells: Sequence[str], are_files: bool) -> Match:
    """Letter case and a final .0 do not count, unless they are all that tells two of our codes apart."""
    known = set(codes)
    cells = [stem(cell) if are_files and cell not in known else cell for cell in cells]
    loose = {code: plain(fold(code)) for code in {*known, *cells}}
    if len({loose[code] for code in known}) < len(known):
        return Match(key, join, list(codes), cells)
    return Match(key, join, [loose[code] for code in codes], [loose[cell] for cell in cells])


def spans_files(ours: Records, match: Match) -> bool:
    """Whether one row of the further table would serve cases of several stacked files."""
    shared = match.shared
    return restart(ours, [code if code in shared else "" for code in match.ours])


def _by_counter(ours: Records, theirs: Records, match: Match, who: IdentityConfig) -> bool:
    own = {"id": [] if ours.named_by_layout else listed(who.id), "group": listed(who.group)}.get(
        match.join[0], match.join
    )
    sides = (ours, own), (theirs, match.key)
    return any(
        name in side.table.header and side.place(name) in row_counters(side) for side, names in sides for name in names
    )


def _code_columns(records: Records) -> dict[tuple[str, ...], list[str]]:
    """By their names, those that could name a case or a patient. The layout's own names have none."""
    header, skipped = records.table.header, row_counters(records)
    columns = [c for c in records.table.whole_columns() if c not in skipped and records.kinds[c] != FEATURE]
    columns.sort(key=lambda column: not is_identifier(header.names[column]))
    found: dict[tuple[str, ...], list[str]] = {(): records.names} if records.named_by_layout else {}
    found |= {(header.names[column],): records.table.cells(column) for column in columns[:MOST_COLUMNS]}
    together = [names for names in ROW_NAMES if len(names) > 1 and all(name in header for name in names)]
    found |= {tuple(names): combined(records, names, "") for names in together}
    return found | ({("file",): records.origins["file"]} if "file" not in header and any(records.parts) else {})


def _no_match(file: str, theirs: Records, tried: list[Match], who: IdentityConfig, where: str) -> str:
    if not tried:
        return (
            f"{file} has no column {listing([*listed(who.id), *listed(who.group)])} to join by. "
            f"Say which of {listing(theirs.table.header.names)} it is, as `key` under {where}."
        )
    what = f"column {listing(tried[0].key)} of {file} has" if tried[0].key else f"{file} has"
    return (
        f"{where}: no case is in this table. Its {what} {listing(tried[0].theirs, 3)}, and the data has "
        f"{listing(tried[0].ours, 3)}. They are compared as text, so 007 is not 7. `key` chooses another column."
    )


def _proposal(ours: Records, theirs: Records, config: TableConfig) -> str:
    if (match := propose_match(ours, theirs)) is None:
        return ""
    entry = {"path": config.path} | ({"name": config.name} if config.name else {}) | match.settings
    return f" These columns share {len(match.shared)} codes; if they name the same cases, write it as {as_yaml(entry)}"
