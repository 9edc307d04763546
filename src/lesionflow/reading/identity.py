"""Who each case is: its id, its patient and its label."""

import re
from collections import Counter
from collections.abc import Sequence

from lesionflow.config.data import IdentityConfig, LabelConfig, listed
from lesionflow.errors import InputError, listing
from lesionflow.reading.records import Records
from lesionflow.reading.spelling import fold, is_blank, plain


def combined(records: Records, columns: Sequence[str], key: str) -> list[str]:
    """Several columns as one name for each row."""
    cells = zip(*(records.column(name, key) for name in columns), strict=True)
    return ["/".join(parts) if any(parts) else "" for parts in cells]


def name_rows(records: Records, config: IdentityConfig) -> None:
    if config.id and not records.named_by_layout:
        records.names = combined(records, listed(config.id), "data.id")


def restart(records: Records, codes: Sequence[str]) -> bool:
    """Whether some code is in more than one of the stacked tables."""
    pairs = {(code, part) for code, part in zip(codes, records.parts, strict=True) if code}
    return len(pairs) > len({code for code, _ in pairs})


def kept_apart(records: Records, codes: Sequence[str]) -> list[str]:
    """If the codes start again in each stacked table, each gets its table's name before it."""
    if not restart(records, codes):
        return list(codes)
    return [code and f"{part}/{code}" for part, code in zip(records.parts, codes, strict=True)]


def case_ids(records: Records) -> list[str]:
    ids = [name or f"row{row + 1}" for row, name in enumerate(kept_apart(records, records.names))]
    numbers = records.in_file or [0] * len(ids)
    return [f"{name} #{number}" if number else name for name, number in zip(ids, numbers, strict=True)]


def distinct_ids(records: Records, config: LabelConfig) -> list[str]:
    ids = case_ids(records)
    counts = Counter(ids)
    repeated = [name for name, count in counts.items() if count > 1]
    if repeated and not records.named_by_layout:
        raise InputError(
            f"data.id: {listing(repeated)} name several rows. If they are patients, use data.group in its place."
        )
    if repeated and (config.label or not (config.label_from == "id" or config.label_pattern)):
        raise InputError(
            f"{records.sources[0].file}: {listing(repeated)} head several columns. "
            "If these are their classes, set `label_from: id`."
        )
    return [f"{name} #{row + 1}" if counts[name] > 1 else name for row, name in enumerate(ids)]


def patient_codes(records: Records, config: IdentityConfig) -> list[str] | None:
    """Blank where it is not known. None if the config names no patients, or these records do not have them."""
    if config.group_pattern and not _is_own(records, config.group):  # `group` may be just another table's key
        values = _required_names(records, "data.group_pattern")
    elif config.group and config.group in records:
        values = records.column(config.group, "data.group")
    else:
        return None
    first: dict[str, str] = {}  # p1 and P1 are one patient, as are 1 and 1.0. 007 and 7 are two.
    codes = [part_of(value, config.group_pattern) for value in values]
    codes = ["" if is_blank(code) else first.setdefault(plain(fold(code)), code) for code in codes]
    return kept_apart(records, codes) if config.same_patients is False else codes


def labels_of(records: Records, config: LabelConfig) -> list[str]:
    if config.label:
        labels = records.column(config.label, "data.label")
    elif config.label_from in ("file", "sheet", "folder"):
        labels = [name.rpartition("/")[2] for name in records.origin(config.label_from, "data.label_from")]
    elif config.label_from or config.label_pattern:
        labels = _required_names(records, "data.label_from" if config.label_from else "data.label_pattern")
    else:
        columns = [records.table.header.names[column] for column in records.sources[-1].columns]
        remedy = f"the column with the diagnosis, among {listing(columns, 12)}" if columns else "set data.labels too"
        raise InputError(f"data.label is required: {remedy}. Or take it from names with data.label_from.")
    parts = [part_of(label, config.label_pattern) for label in labels]
    if config.label_pattern and not any(parts):
        raise InputError(f"data.label_pattern matches none of {listing(labels, 5)}.")
    if config.blank_label is None or not config.label:
        return parts
    listed_there = records.source_of(records.place(config.label)).present  # a case that has no row is not unticked
    return [part or config.blank_label * there for part, there in zip(parts, listed_there.tolist(), strict=True)]


def part_of(text: str, pattern: str | None) -> str:
    if pattern is None:
        return text
    match = re.search(pattern, text)
    return (match[1 if match.re.groups else 0] or "").strip() if match else ""


def _is_own(records: Records, name: str | None) -> bool:
    header = records.table.header
    return name in records and not (name and name in header and header.find(name) not in records.sources[0].columns)


def _required_names(records: Records, key: str) -> list[str]:
    if not any(records.names):
        raise InputError(f"{key} reads the id of each row, so data.id is required.")
    return records.names
