"""Stratified dealing of patients into parts. One routine serves hold-out splits, outer folds and inner folds."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import number_by_first_appearance


def classes_by_unit(units: Array, labels: Array) -> Array:
    """Which unit has rows of which class. Classes are numbered as they appear, so their spelling plays no part."""
    held = np.zeros((units.max() + 1, labels.max() + 1), bool)
    held[units, number_by_first_appearance(labels)] = True
    return held


def strata(held: Array) -> list[Array]:
    """The units that have the same classes."""
    kinds = np.unique(held, axis=0, return_inverse=True)[1].ravel()
    return [np.flatnonzero(kinds == kind) for kind in range(kinds.max() + 1)]


def deal(held: Array, shares: Array, random: np.random.Generator) -> Array:
    """The part that each unit (row of `held`) goes to, so that each part has its share of every class.

    Classes take turns, the rarest first, and a unit with several classes goes with its rarest. Seats are
    apportioned by Sainte-Laguë's rule, except that a part with none of the class comes first.
    """
    parts, order = np.full(len(held), -1), random.permutation(len(held))
    for column in np.argsort(held.sum(axis=0), kind="stable"):
        waiting = order[held[order, column] & (parts[order] < 0)]
        seated = np.bincount(parts[held[:, column] & (parts >= 0)], minlength=len(shares))
        fullness = np.bincount(parts[parts >= 0], minlength=len(shares)) / shares
        seats = seated[:, None] + np.arange(len(waiting))
        priority = np.where(seats == 0, 0, (seats + 0.5) / shares[:, None]).round(9)
        queue = np.lexsort((np.repeat(fullness, len(waiting)), priority.ravel()))
        parts[waiting] = queue[: len(waiting)] // max(len(waiting), 1)
    return parts
