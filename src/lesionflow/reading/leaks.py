"""What would let a model see the answer: the label among the features or in their gaps, and copies of a row."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import number_by_first_appearance
from lesionflow.config.writing import as_yaml
from lesionflow.errors import InputError, listing
from lesionflow.reading.contents import extremes
from lesionflow.reading.encoding import Feature

FEWEST_ROWS_A_LEVEL = 4
LEAST_EXCESS = 0.2  # of a class's share of missing values over the other classes'
FALSE_ALARMS = 0.01  # of cohorts whose values are missing at random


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
        levels = values[:, places][known] @ np.arange(1, len(places) + 1)  # 0 where a ticked column is blank
        enough = known.sum() >= max(len(values) / 2, FEWEST_ROWS_A_LEVEL * len(places))
        if enough and any(_recodes(levels, labels[known]) for labels in codings):
            names.add(name)
    if names := names - kept:
        raise InputError(
            f"Column {listing(sorted(names))} is only the label recoded, so any model would seem perfect. "
            "Name it in data.exclude, or in data.keep if it really is known before the diagnosis."
        )


def refuse_telling_gaps(
    values: Array, names: Sequence[str], labels: Array, classes: Sequence[str], units: Array, kept: set[str]
) -> None:
    """A filled gap can be told from a measured value, so a column that one class lacks predicts that class."""
    gappy = [column for column in np.flatnonzero(np.isnan(values).any(axis=0)).tolist() if names[column] not in kept]
    if not gappy:
        return
    from scipy.stats import hypergeom  # slow to import

    counted_once = np.unique(units * len(classes) + labels, return_index=True)[1]  # a patient's rows lack alike
    gaps, labels = np.isnan(values)[counted_once][:, gappy], labels[counted_once]
    tests = len({pattern.tobytes() for pattern in np.packbits(gaps, axis=0).T}) * len(classes)
    for label in np.argsort([-gaps[labels == label].mean() for label in range(len(classes))], kind="stable").tolist():
        name = classes[label]
        inside, size, everyone = gaps[labels == label].sum(axis=0), int((labels == label).sum()), gaps.sum(axis=0)
        excess = inside / size - (everyone - inside) / (len(labels) - size)
        suspects = np.flatnonzero(np.abs(excess) >= LEAST_EXCESS)
        chance = hypergeom(len(labels), everyone[suspects], size)
        rare = np.minimum(chance.sf(inside[suspects] - 1), chance.cdf(inside[suspects])) < FALSE_ALARMS / tests
        whole_class = (np.abs(excess[suspects]) == 1) & (len(labels) >= 6)
        if len(telling := suspects[rare | whole_class]):
            columns, first = list(dict.fromkeys(names[gappy[place]] for place in telling)), telling[0]
            raise InputError(
                f"Being empty tells the class in {listing(columns)}: {columns[0]!r} is empty in {inside[first]} of "
                f"{size} {name!r} patients and in {everyone[first] - inside[first]} of the {len(labels) - size} "
                f"others. A model would learn that, and not the lesion. Add to data.exclude: {as_yaml(columns)}. "
                "If the gaps really are there before the diagnosis is known, name the columns in data.keep."
            )


def identical_rows(values: Array) -> list[list[int]]:
    """Each set of two or more rows with the same features. Rows that are mostly gaps are alike by accident."""
    alike = defaultdict(list)
    for row, features in enumerate(values):
        if np.isnan(features).mean() > 0.5:
            continue
        canonical = np.where(np.isnan(features), np.nan, features + 0.0)  # one NaN, and no -0
        alike[hashlib.sha256(canonical.data).digest()].append(row)
    return [rows for rows in alike.values() if len(rows) > 1]


def joined_units(patients: Sequence[Hashable], identical: Sequence[Sequence[int]]) -> Array:
    units = number_by_first_appearance(patients)
    for rows in identical:
        units[np.isin(units, units[list(rows)])] = units[rows[0]]
    return number_by_first_appearance(units)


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
