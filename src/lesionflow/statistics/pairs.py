"""The leave-pair-out AUC (Airola et al. 2010): how often a model that saw neither of two cases orders them rightly."""

import math
from collections.abc import Sequence

import numpy as np

from lesionflow.arrays import Array
from lesionflow.statistics.estimates import REFITTING_INFLATION, Estimate
from lesionflow.statistics.intervals import wilson
from lesionflow.statistics.metrics import Tested, pool


def pair_values(pairs: Sequence[Tested]) -> tuple[Array, Array]:
    """Each pair's AUC, and its two patients."""
    return np.array([_between_patients(pair) for pair in pairs]), np.array([np.unique(pair.units) for pair in pairs])


def _between_patients(pair: Tested) -> float:
    """Two rows of one patient are easier to order, as what is particular to the patient cancels."""
    positive, scores = pair.labels == 1, pair.scores[:, 0]
    wins = (np.sign(scores[positive, None] - scores[~positive]) + 1) / 2
    return float(wins[pair.units[positive, None] != pair.units[~positive]].mean())


def pair_variance(values: Array, patients: Array) -> float:
    """The variance of the mean of values that are correlated when their pairs share a patient, by a jackknife."""
    counts = np.bincount(patients.ravel())
    sums = np.bincount(patients.ravel(), np.repeat(values - values.mean(), 2))
    return float(np.sum((sums / np.maximum(len(values) - counts, 1)) ** 2))


def leave_pair_out(pairs: Sequence[Tested]) -> Estimate:
    values, patients = pair_values(pairs)
    mean, variance = float(values.mean()), pair_variance(values, patients)
    worth = mean * (1 - mean) / variance if variance > 0 else len(np.unique(patients)) / 2  # in independent pairs
    return Estimate(mean, math.nan, *wilson(mean, worth / REFITTING_INFLATION))


def as_in_pairs(alone: Tested, pairs: Sequence[Tested]) -> Tested:
    """The same rows, each with the prediction from the first pair that it was in, or else with its own."""
    both = pool([*pairs, alone])
    rows, first = np.unique(both.rows, return_index=True)
    return both.take(first[rows.searchsorted(alone.rows)])
