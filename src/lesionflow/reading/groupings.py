"""What the data suggests about its patients. It only ever proposes: the config decides."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import number_by_first_appearance
from lesionflow.config.data import DataConfig, listed
from lesionflow.config.writing import as_yaml
from lesionflow.errors import InputError
from lesionflow.reading.column_names import has_enough_codes, is_identifier, is_person, suspicion
from lesionflow.reading.extractors import FEATURE, ROW_NAMES
from lesionflow.reading.identity import kept_apart, part_of
from lesionflow.reading.records import ORIGINS, Records
from lesionflow.reading.spelling import fold, is_blank, is_number

FEWEST_PATIENTS = 5
MOST_COLUMNS = 200  # that are looked at
MOST_PARTS = 6  # of an id
MOST_SHOWN = 4
QUESTION = "Which rows belong to one patient? A patient who is both trained and tested on makes any result too good."
INDEPENDENT = "independent_rows: true  # every row is another patient"


class Evidence(IntEnum):
    WEAK = 0  # offered after "every row is another patient"
    LIKELY = 1
    STRONG = 2  # the rows of a code share their class
    JOINED = 3  # another table has a row for each code
    NAMED = 4  # the column is named for patients


class Grouping(NamedTuple):
    settings: dict[str, str]
    evidence: Evidence
    patients: Array  # numbered
    example: str

    @property
    def size(self) -> int:
        return int(self.patients.max()) + 1

    @property
    def what(self) -> str:
        column = self.settings.get("group")
        whole = (
            f"the {column} that a row is from" if column in ORIGINS else f"column {column!r}" if column else "the id"
        )
        return f"a part of {whole}" if "group_pattern" in self.settings else whole

    @property
    def lines(self) -> list[str]:
        *first, last = (f"{key}: {as_yaml(value)}" for key, value in self.settings.items())
        return [*first, f"{last}  # {self.size:,} patients in {len(self.patients):,} rows; {self.example}"]


def groupings(
    records: Records, rows: Array, labels: Sequence[str] | None, data: DataConfig, described: Sequence[str] = ()
) -> list[Grouping]:
    """The likeliest first. `labels` are those of `rows`, and the `described` columns are known to be something else."""
    used = {fold(name) for name in [*described, *data.clinical, *listed(data.label)]}
    classes = None if labels is None else number_by_first_appearance(labels)
    found: dict[bytes, Grouping] = {}
    for grouping in _candidates(records, rows, classes, used, data.same_patients is False):
        known = found.setdefault(grouping.patients.tobytes(), grouping)
        found[grouping.patients.tobytes()] = known._replace(evidence=max(known.evidence, grouping.evidence))
    return sorted(found.values(), key=lambda grouping: (-grouping.evidence, grouping.size))


def answers(found: Sequence[Grouping]) -> list[list[str]]:
    """The lines of each possible answer, the likeliest first."""
    shown = found[:MOST_SHOWN]
    before = [grouping.lines for grouping in shown if grouping.evidence > Evidence.WEAK]
    general = [["group: COLUMN  # the column that names the patient; or file, sheet or folder"]] * (not before)
    return [*before, [INDEPENDENT], *(grouping.lines for grouping in shown[len(before) :]), *general]


def question(found: Sequence[Grouping]) -> InputError:
    offered = "\nor\n".join("\n".join(f"  {line}" for line in lines) for lines in answers(found))
    return InputError(f"{QUESTION} Add the true answer under `data:`. The likeliest is first.\n{offered}")


def doubt(found: Sequence[Grouping], patients: Sequence[str] | None) -> str | None:
    """A caution, if there is strong evidence for other patients than the config's."""
    for grouping in found:
        fix = " and ".join(f"`{key}: {as_yaml(value)}`" for key, value in grouping.settings.items())
        if patients is None and grouping.evidence >= Evidence.STRONG:
            return (
                f"The config says that every row is another patient (independent_rows), but {grouping.what} has only "
                f"{grouping.size:,} values in {len(grouping.patients):,} rows. If it names the patient, these "
                f"results are too good: set {fix}."
            )
        spanned = len(set(zip(grouping.patients.tolist(), patients, strict=True))) if patients else 0
        if grouping.evidence == Evidence.NAMED and spanned > grouping.size:
            return (
                f"Some values of {grouping.what} span several of the config's groups. If it names the patient, "
                f"these results are too good: set {fix}."
            )
    return None


def _candidates(
    records: Records, rows: Array, classes: Array | None, used: set[str], apart: bool
) -> Iterator[Grouping]:
    """`apart`: each stacked file numbers its own patients."""
    table, places = records.table, rows.tolist()
    columns = [c for c in table.whole_columns() if records.kinds[c] != FEATURE and c not in records.conflicts]
    columns.sort(key=lambda c: (not is_identifier(table.header.names[c]), c not in table.words))
    keys = [source.join.get("join", source.join.get("key")) for source in records.sources]
    cells = {table.header.names[column]: table.cells(column) for column in columns[:MOST_COLUMNS]}
    cells = {name: kept_apart(records, values) for name, values in cells.items()} if apart else cells
    cells |= {kind: values for kind, values in records.origins.items() if kind not in table.header}
    cells = {name: [values[row] for row in places] for name, values in cells.items() if fold(name) not in used}
    for name, values in cells.items():
        patients = _numbered(values)
        if (evidence := _of_column(name, values, patients, classes, name in keys)) is not None:
            if classes is not None and _numbered_in_each_file(
                patients, [records.parts[row] for row in places], classes
            ):
                evidence = Evidence.WEAK
            yield Grouping({"group": name}, evidence, patients, f"such as {next(filter(None, values))!r}")
    names = [records.names[row] for row in places]
    if all(names):
        yield from _of_parts({}, names, classes)
    bookkeeping = {name for name, kind in zip(table.header.names, records.kinds, strict=True) if kind}
    for name, values in cells.items():
        may_name = suspicion(name) != "a date" and (name not in bookkeeping or [name] in ROW_NAMES)
        if may_name and values != names and len(set(values)) > len(values) / 4 and not is_number(values[0]):
            yield from _of_parts({"group": name}, values, classes)


def _of_column(
    name: str, cells: Sequence[str], patients: Array, classes: Array | None, is_key: bool
) -> Evidence | None:
    sizes = np.bincount(patients)
    if sizes.max() < 2 or len(sizes) < 3 or sum(map(is_blank, cells)) > len(cells) / 2:
        return None
    if is_person(name) and has_enough_codes(name, len(sizes), len(cells)):
        return Evidence.NAMED
    if is_key and len(sizes) >= FEWEST_PATIENTS:
        return Evidence.JOINED
    if not _could_be_patients(sizes) or suspicion(name):
        return None
    numbers = all(is_number(cell) for cell in cells if cell)
    named = is_identifier(name) and has_enough_codes(name, len(sizes), len(cells))
    if _share_classes(patients, classes, 1e-5 if numbers and not named else 1e-2):
        return Evidence.STRONG
    orderly = sizes.min() > 1 and (np.ptp(sizes) == 0 or (np.diff(patients) >= 0).all())  # as replicates are
    codes = not numbers and (name in ORIGINS or len(sizes) >= len(cells) / 4)
    return Evidence.LIKELY if named or orderly or codes else None if numbers else Evidence.WEAK


def _numbered_in_each_file(patients: Array, parts: Sequence[str], classes: Array) -> bool:
    """Codes that repeat only from file to file, with classes as unrelated as strangers' are."""
    if len(set(zip(patients.tolist(), parts, strict=True))) < len(parts):
        return False
    first = np.unique(patients, return_index=True)[1][patients]
    agree = (classes == classes[first])[first != np.arange(len(first))]
    return len(agree) >= 2 * FEWEST_PATIENTS and 0.2 < agree.mean() < 0.75


def _of_parts(settings: dict[str, str], names: Sequence[str], classes: Array | None) -> Iterator[Grouping]:
    whole = len(set(map(fold, names)))
    for pattern, is_start in _patterns(names):
        parts = [part_of(name, pattern) for name in names]
        sizes = np.bincount(patients := _numbered(parts))
        if not all(parts) or len(sizes) == whole != len(names) or sizes.max() < 2 or not _could_be_patients(sizes):
            continue
        repeated = np.flatnonzero(sizes[patients] > 1).tolist()
        rests = [name.replace(part, "", 1) for name, part in zip(names, parts, strict=True)]
        counts = Counter(rests)  # replicates are numbered alike in every patient, unlike the patients of a centre
        replicates = sum(counts[rests[row]] > 2 for row in repeated) >= len(repeated) / 2 or sizes.max() <= 3
        if _share_classes(patients, classes, 1e-2):
            evidence = Evidence.STRONG
        elif is_start or not parts[0].isdigit():
            evidence = Evidence.LIKELY if replicates else Evidence.WEAK
        elif len(sizes) > len(names) / 4:  # a number after a prefix: a patient's with two samples, or a centre's own
            evidence = Evidence.WEAK
        else:
            continue
        example = f"{names[repeated[0]]!r} is patient {parts[repeated[0]]!r}"
        yield Grouping(settings | {"group_pattern": pattern}, evidence, patients, example)


def _patterns(names: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Each with whether it takes the start of a name."""
    marks = "".join(mark for mark in "-_. /\\" if any(mark in name for name in names)).replace("\\", "\\\\")
    if marks:
        mark, part = marks if marks in "-_ /" and len(marks) == 1 else f"[{marks}]", f"[^{marks}]"
        depth = min(max(len(re.findall(mark, name)) for name in names), MOST_PARTS)
        yield rf"^(.+?)(?:{mark}{part}+)?$", True
        yield from ((rf"^(.+?)(?:{mark}{part}+){{0,{count}}}$", True) for count in range(2, depth + 1))
        yield from ((rf"^(?:{part}*{mark}){{{count}}}({part}+)", False) for count in range(1, depth + 1))
    yield from ((pattern, True) for pattern in (r"^(\D*\d+)", r"^(.*\d)", r"^(.*?)\d*$", r"^(.*\d)\D+\d+$"))
    yield r"(\d+)", False


def _numbered(cells: Sequence[str]) -> Array:
    return number_by_first_appearance([f"\0{row}" if is_blank(cell) else fold(cell) for row, cell in enumerate(cells)])


def _could_be_patients(sizes: Array) -> bool:
    return len(sizes) >= FEWEST_PATIENTS and sizes.max() <= sizes.sum() / 3


def _share_classes(patients: Array, classes: Array | None, chance: float) -> bool:
    """Whether the rows of a code agree on their class, in more codes than luck would explain."""
    sizes = np.bincount(patients)
    if classes is None or np.count_nonzero(sizes > 1) < 3 or classes.max() == 0:
        return False
    counts = np.zeros((len(sizes), classes.max() + 1))
    np.add.at(counts, (patients, classes), 1)
    by_luck = float(((counts.sum(axis=0) / len(classes)) ** 2).sum())
    agreement = (counts * (counts - 1)).sum() / (sizes * (sizes - 1)).sum()
    kappa = (agreement - by_luck) / (1 - by_luck)
    return bool(kappa >= 0.8 and kappa * (len(classes) - len(sizes)) * math.log(by_luck) < math.log(chance))
