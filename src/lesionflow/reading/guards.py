"""What keeps a study from fooling itself: patients on both sides of a split, and the label among the features."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import number_by_first_appearance
from lesionflow.errors import InputError, listing
from lesionflow.reading.column_names import has_enough_codes, is_patient_id, is_person
from lesionflow.reading.encoding import Feature
from lesionflow.reading.selection import extremes
from lesionflow.reading.spelling import is_blank, is_number

FEWEST_PATIENTS = 10
FEWEST_ROWS_A_LEVEL = 4
STEM = r"^(.+)[-_. ][^-_. ]+$"  # an id without its last part


def repeated_patients(name: str, cells: Sequence[str], labels: Sequence[Hashable] | None) -> bool:
    """By its name, or else because it holds many codes whose rows share their label."""
    counts = Counter(cell for cell in cells if not is_blank(cell))
    if len(counts) < 3 or max(counts.values()) < 2:
        return False
    if is_patient_id(name):
        coded = not all(map(is_number, counts)) or all(cell.isdigit() or cell.endswith(".0") for cell in counts)
        return coded and has_enough_codes(name, len(counts), len(cells))
    codes = all(re.search(r"\d", cell) and not is_number(cell) for cell in counts)
    repeats = sum(counts.values()) - len(counts)
    if not codes or min(len(counts), repeats) < FEWEST_PATIENTS:
        return False
    if labels is None:
        return True
    known = [(cell, label) for cell, label in zip(cells, labels, strict=True) if cell in counts]
    return _disagreement(known) < 0.2 * _disagreement([("", label) for _, label in known])


def ids_hold_patients(ids: Sequence[str], labels: Sequence[Hashable] | None) -> bool:
    """As S01_1, S01_2 and S02_1 do."""
    return repeated_patients("", list(map(id_stem, ids)), labels)


def id_stem(name: str) -> str:
    return re.sub(STEM, r"\1", name)


def refuse_ungrouped_patients(columns: Mapping[str, Sequence[str]], labels: Sequence[Hashable]) -> None:
    for name, cells in columns.items():
        if repeated_patients(name, cells, labels):
            raise InputError(
                f"Column {name!r} looks like a patient id with repeats: {len(set(cells))} values in {len(cells)} rows. "
                f"Set `group: {name}` under data, so that no patient is both trained and tested on, "
                "or `independent_rows: true` if every row is another patient."
            )


def wider_groups(columns: Mapping[str, Sequence[str]], patients: Sequence[str]) -> list[str]:
    """The columns named like patient ids in which one value spans several of these groups."""
    wider = []
    for name, cells in columns.items():
        pairs = {(cell, patient) for cell, patient in zip(cells, patients, strict=True) if not is_blank(cell)}
        if is_person(name) and len(pairs) > len({cell for cell, _ in pairs}):
            wider.append(name)
    return wider


def refuse_recoded_labels(values: Array, features: Sequence[Feature], codings: Sequence[Array], kept: set[str]) -> None:
    """`codings` number each row's label, before and after classes were merged."""
    names = {features[place].column_name for labels in codings for place in _fixed_by(values, labels)}
    names &= {feature.column_name for feature in features if feature.level is None}
    indicators = defaultdict(list)
    for place, feature in enumerate(features):
        if feature.level is not None:
            indicators[feature.column_name].append(place)
    for name, places in indicators.items():
        known = ~np.isnan(values[:, places[0]])
        levels = values[:, places][known].argmax(axis=1)
        enough = known.sum() >= max(len(values) / 2, FEWEST_ROWS_A_LEVEL * len(places))
        if enough and any(_recodes(levels, labels[known]) for labels in codings):
            names.add(name)
    if names := names - kept:
        raise InputError(
            f"Column {listing(sorted(names))} is only the label recoded, so any model would seem perfect. "
            "Name it in data.exclude, or in data.keep if it really is known before the diagnosis."
        )


def identical_rows(values: Array) -> list[list[int]]:
    """Each set of two or more rows with the same features."""
    alike = defaultdict(list)
    for row, features in enumerate(values):
        canonical = np.where(np.isnan(features), np.nan, features + 0.0)  # one NaN, and no -0
        alike[hashlib.sha256(canonical.data).digest()].append(row)
    return [rows for rows in alike.values() if len(rows) > 1]


def joined_units(patients: Sequence[Hashable], identical: Sequence[Sequence[int]]) -> Array:
    units = number_by_first_appearance(patients)
    for rows in identical:
        units[np.isin(units, units[list(rows)])] = units[rows[0]]
    return number_by_first_appearance(units)


def _disagreement(cases: Sequence[tuple[str, Hashable]]) -> float:
    """The share of the pairs with the same code that have different labels."""

    def pairs(counts: Counter[Hashable]) -> int:
        return sum(count * (count - 1) for count in counts.values())

    return 1 - pairs(Counter(cases)) / pairs(Counter(code for code, _ in cases))


def _fixed_by(values: Array, labels: Array) -> list[int]:
    """The columns that have one value in each class, and not the same in all."""
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    lows, highs = np.stack([extremes(values, rows) for rows in classes], axis=1)
    fixed = ~(lows < highs).any(axis=0) & (np.fmin.reduce(lows) < np.fmax.reduce(highs))
    least = max(len(values) / 2, 2 * len(classes))
    return [column for column in np.flatnonzero(fixed).tolist() if (~np.isnan(values[:, column])).sum() >= least]


def _recodes(levels: Array, labels: Array) -> bool:
    """Whether either tells the other."""
    pairs = len(set(zip(levels.tolist(), labels.tolist(), strict=True)))
    counts = len(np.unique(levels)), len(np.unique(labels))
    return min(counts) > 1 and pairs in counts
