"""Sorting features into groups that carry much the same information."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort, number_by_first_appearance
from lesionflow.features import scaling
from lesionflow.features.correlation import BLOCK, uncorrelated

ALIKE = 0.7  # the size of a rank correlation above which two features share half their variance


def standard_ranks(cohort: Cohort, rows: Array, columns: Array) -> Array:
    """(rows, columns) with mean 0 and SD 1. A gap has the median's rank, and a constant column is 0."""
    values = cohort.features[np.ix_(rows, columns)]
    values = np.ascontiguousarray(scaling.fill(values, np.nan_to_num(scaling.fit_filling(values, False))).T)
    order = values.argsort(axis=1)
    ordered, places = np.take_along_axis(values, order, axis=1), np.arange(len(rows), dtype=np.float32)
    starts = np.ones(values.shape, bool)  # of each run of ties
    starts[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    first = np.maximum.accumulate(np.where(starts, places, 0), axis=1)
    last = np.minimum.accumulate(np.where(np.roll(starts, -1, axis=1), places, len(rows))[:, ::-1], axis=1)[:, ::-1]
    ranks = np.empty(values.shape, np.float32)
    np.put_along_axis(ranks, order, first + last - (len(rows) - 1), axis=1)
    return np.asarray((ranks / np.maximum(ranks.std(axis=1, keepdims=True), 1e-9)).T)


def feature_groups(cohort: Cohort, ranks: Array, columns: Array) -> Array:
    """A group's number for each of `columns`, whose `standard_ranks` are `ranks`.

    A feature that is unlike all earlier founders founds a group, and each feature joins the founder most like it.
    The indicators of one categorical column stay together: apart, they would make up cases of two levels at once.
    """
    founders = uncorrelated(ranks, ALIKE, 0)
    blocks = (ranks[:, start : start + BLOCK] for start in range(0, len(columns), BLOCK))
    groups = np.concatenate([np.abs(block.T @ ranks[:, founders]).argmax(axis=1) for block in blocks])
    groups[founders] = np.arange(len(founders))
    first_level: dict[str, int] = {}
    for place, column in enumerate(columns if cohort.categories else ()):
        if category := cohort.categories.get(cohort.feature_names[column]):
            groups[groups == groups[place]] = groups[first_level.setdefault(category[0], place)]
    return number_by_first_appearance(groups)
