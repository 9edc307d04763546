"""The sums from which every metric follows. They add up over test sets, which makes pooling and jackknifing cheap.

An array of counts is (..., true class, column). The columns are the calls of each class, then the three below.
"""

from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.calibration import output_members
from lesionflow.statistics.tested import Tested

WINS, COMPARISONS, SQUARED_ERROR = -3, -2, -1


class Rivals(NamedTuple):
    """For each member of a class: the weight of the other classes' rows that it is compared with."""

    lower: Array
    tied: Array
    total: Array

    @property
    def wins(self) -> Array:
        return np.asarray(self.lower + self.tied / 2)


def rivals(tested: Tested, scores: Array, members: Array) -> Rivals:
    """A row is compared with those in its test set that come from other patients.

    Two rows of one patient are easier to order, since what is particular to the patient cancels.
    """
    ranks = np.unique(scores, return_inverse=True)[1]
    found = _within(tested.sets, ranks, members, tested.weights)
    patients = tested.units.max(initial=0) + 1
    if np.bincount(tested.units[members], minlength=patients)[tested.units[~members]].any():
        found -= _within(tested.sets * patients + tested.units, ranks, members, tested.weights)
    return Rivals(*found)


def _within(blocks: Array, ranks: Array, members: Array, weights: Array) -> Array:
    keys, floor = blocks * len(ranks) + ranks, blocks[members] * len(ranks)
    order = np.flatnonzero(~members)[np.argsort(keys[~members])]
    places = keys[order].searchsorted([floor, keys[members], keys[members] + 1, floor + len(ranks)])
    start, lower, upper, end = np.append(0, weights[order].cumsum())[places]
    return np.array([lower - start, upper - lower, end - start])


def squared_errors(tested: Tested) -> Array:
    """Of each row's probabilities; with more than two classes, summed over them."""
    targets = output_members(tested.labels, tested.probabilities.shape[1]).T
    return np.asarray(((tested.probabilities - targets) ** 2).sum(axis=1))


def count(tested: Tested, sets: int = 0) -> Array:
    """For each test set, of which there are at least `sets`."""
    classes, sets = tested.classes, max(sets, tested.sets.max(initial=0) + 1)
    counts, line = np.zeros((sets, classes, classes + 3)), tested.sets * classes + tested.labels
    calls = np.bincount(line * classes + tested.calls, tested.weights, sets * classes**2)
    counts[..., :classes] = calls.reshape(sets, classes, classes)
    errors = np.bincount(line, tested.weights * squared_errors(tested), sets * classes)
    counts[..., SQUARED_ERROR] = errors.reshape(sets, classes)
    for label, scores in enumerate(tested.scores.T, classes == 2):
        members = tested.labels == label
        found = rivals(tested, scores, members)
        for column, values in (WINS, found.wins), (COMPARISONS, found.total):
            counts[:, label, column] = np.bincount(tested.sets[members], tested.weights[members] * values, sets)
    return counts


def confusion(counts: Array) -> Array:
    """By (..., label, call)."""
    return counts[..., :WINS]
