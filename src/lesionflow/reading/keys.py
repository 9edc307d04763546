"""Which row of a further table is each case's. Rows are matched by a named key, never by position or a row counter."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lesionflow.config.data import IdentityConfig, TableConfig, listed
from lesionflow.config.writing import as_yaml
from lesionflow.errors import InputError, listing
from lesionflow.reading.column_names import is_counter, is_identifier, is_person
from lesionflow.reading.contents import are_dates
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
    def served(self) -> int:
        """How many cases find a row."""
        shared = self.shared
        return sum(code in shared for code in self.ours)

    @property
    def is_serial(self) -> bool:
        """Any two lists of small numbers overlap, so that their doing so shows nothing."""
        return _are_serial(self.shared, max(len(self.ours), len(self.theirs)))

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
    best = fitting[0]
    if not config.join and _fits_twice(ours, best, fitting, who):
        raise InputError(
            f"Column {listing(best.key)} of {file} fits both the ids and the patients. Set {where}.join to `id`, or "
            "to the column that names the patient."
        )
    if best.is_serial and (other := _contradiction(ours, theirs, best)):
        raise InputError(
            f"{where}: joined by {listing(best.key)}, cases would get rows of {file} whose {listing(other.key)} is "
            "another case's. Perhaps each file numbers its own rows. If the cases' real names are in "
            f"{listing(other.key)}, delete {listing(best.key)} from {file} and write it as {_entry(config, other)}"
        )
    return best


def propose_match(ours: Records, theirs: Records) -> Match | None:
    """The pair of columns that joins the most cases, for a person to confirm. None if two do so equally well."""

    def merit(match: Match) -> tuple[bool, bool, int, bool, bool]:
        persons = any(map(is_person, match.key)) and any(map(is_person, match.join))
        telling = _same_names(match) or not match.is_serial
        return telling, persons, len(match.shared) * match.served, not match.is_serial, _same_names(match)

    found = sorted(filter(_could_name_cases, _overlaps(ours, theirs)), key=merit, reverse=True)
    rivals = [match for match in found[1:] if match.is_serial and merit(match) == merit(found[0])]
    if not found or any((match.ours, match.theirs) != (found[0].ours, found[0].theirs) for match in rivals):
        return None
    return found[0]


def row_counters(records: Records) -> set[int]:
    """Columns called `index`, `No` or nothing, with small whole numbers. They may have been sorted or filtered."""
    table = records.table
    named = {column: table.cells(column) for column, name in enumerate(table.header.names) if is_counter(name)}
    return {column for column, cells in named.items() if _are_serial(map(plain, filter(None, cells)), len(cells))}


def _are_serial(codes: Iterable[str], rows: int) -> bool:
    return all(re.fullmatch(r"0|[1-9]\d{0,8}", code) and int(code) <= 10 * rows for code in codes)


def _overlaps(ours: Records, theirs: Records) -> Iterator[Match]:
    """Each pair of columns that share most of their codes."""
    own = _code_columns(ours)
    for key, cells in _code_columns(theirs).items():
        for join, codes in own.items():
            match = _match(list(key), list(join) or ["id"], codes, cells, ours.named_by_layout)
            fewer = min(len(set(match.ours)), len(set(match.theirs)))
            if len(match.shared) >= max(fewer / 2, min(FEWEST_CODES, len(ours))):
                yield match


def _same_names(match: Match) -> bool:
    return list(map(name_key, match.key)) == list(map(name_key, match.join))


def _could_name_cases(match: Match) -> bool:
    """Numbers may be measurements, or count the rows under any heading, so their names have to speak for them."""
    if not all(code.isdigit() for code in match.shared):
        return True
    named = [is_identifier(name) for name in [*match.key, *match.join]]
    if all(named) or len(set(match.theirs)) < len(match.theirs):
        return all(named)
    return any(named) or not match.is_serial or (_same_names(match) and not _count_up(match.theirs))


def _count_up(codes: list[str]) -> bool:
    return any(codes == [str(start + row) for row in range(len(codes))] for start in (0, 1))


def _fits_twice(ours: Records, best: Match, fitting: Sequence[Match], who: IdentityConfig) -> bool:
    """A key's name settles what it holds, unless it has small numbers that suit the patients better."""
    rivals = [match for match in fitting if match.key == best.key and match.ours != best.ours]
    if rivals and not _named_join(ours, best.key, who):
        return True
    if not best.is_serial or best.served == len(ours):
        return False
    persons = [ours.table.cells(column) for column, name in enumerate(ours.table.header.names) if is_person(name)]
    rivals = [_match([], [], codes, best.theirs, False) for codes in [*persons, patient_codes(ours, who) or []]]
    return any(match.served > best.served and len(match.shared) >= len(best.shared) for match in rivals)


def _contradiction(ours: Records, theirs: Records, match: Match) -> Match | None:
    """Other columns with the same codes in both tables, by which some case has another row."""
    keys = match.shared
    for other in _overlaps(ours, theirs):
        shared = other.shared
        names_cases = len(set(other.theirs)) == len(theirs) or (
            _same_names(other) and len(shared) >= max(2 * FEWEST_CODES, len(theirs) / 8)
        )
        rearranged = _same_names(other) and sorted(other.ours) == sorted(other.theirs) and not _count_up(other.theirs)
        if names_cases and (rearranged or not other.is_serial) and not are_dates(list(shared)):
            given = set(zip(match.theirs, other.theirs, strict=True))
            pairs = zip(match.ours, other.ours, strict=True)
            if any(key in keys and code in shared and (key, code) not in given for key, code in pairs):
                return other
    return None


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
    if are_files:  # with or without the extension, which for OPUS is .0
        cells = [
            next((c for c in (cell, stem(cell), cell.removesuffix(".0")) if c in known), stem(cell)) for cell in cells
        ]
    loose = {code: plain(fold(code)) for code in {*known, *cells}}
    if len({loose[code] for code in known}) < len(known):
        return Match(key, join, list(codes), list(cells))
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
        f"{listing(tried[0].ours, 3)}. They are compared as text, so 007 is not 7. `key` chooses another column. "
        "A table of further cases, such as another centre's, belongs under data.path."
    )


def _proposal(ours: Records, theirs: Records, config: TableConfig) -> str:
    if (match := propose_match(ours, theirs)) is None:
        return ""
    shared = f" These columns share {len(match.shared)} codes"
    return f"{shared}; if they name the same cases, write it as {_entry(config, match)}"


def _entry(config: TableConfig, match: Match) -> str:
    return as_yaml({"path": config.path} | ({"name": config.name} if config.name else {}) | match.settings)
