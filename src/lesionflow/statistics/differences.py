"""Paired differences between two sets of predictions for the same cases."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from lesionflow.arrays import Array
from lesionflow.statistics.counts import rivals
from lesionflow.statistics.held_out import HeldOut
from lesionflow.statistics.intervals import student
from lesionflow.statistics.metrics import Metric
from lesionflow.statistics.tested import Tested
from lesionflow.statistics.variance import corrected_error, sample_variance


class Difference(NamedTuple):
    difference: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    p: float = math.nan  # two-sided


def from_error(difference: float, error: float, degrees: float) -> Difference:
    """With no spread there is no interval, and a test only if there is no difference either."""
    if not error > 1e-12:
        return Difference(difference, p=1.0 if abs(difference) < 1e-12 else math.nan)
    p = 2 * float(stdtr(degrees, -abs(difference) / error))
    return Difference(difference, *student(difference, error, degrees), p)


def difference(metric: Metric, first: HeldOut, second: HeldOut) -> Difference:
    """By the corrected resampled t-test or, for one test set, with the error of a bootstrap over its patients."""
    if first.is_one_model:
        error = math.sqrt(sample_variance(first.redrawn(metric) - second.redrawn(metric)))
        degrees = len(np.unique(first.tested.units)) - 1
    else:
        error, degrees = corrected_error(first.split_values(metric) - second.split_values(metric), first.overlap)
    return from_error(first.mean(metric) - second.mean(metric), error, degrees)


def delong_variance(first: Tested, second: Tested | None = None) -> float:
    """DeLong's variance of an AUC, or of the difference of two; Obuchowski's form where patients have several rows."""
    positive, units = first.labels == 1, first.units
    influence = np.zeros(len(units))
    for sign, tested in (1, first), (-1, second):
        if tested is not None:
            for side, direction in (positive, 1), (~positive, -1):
                found = rivals(tested, direction * tested.scores[:, 0], side)
                total = max(found.total.sum(), 1)
                influence[side] += sign * (found.wins - found.total * found.wins.sum() / total) / total
    _, unit = np.unique(units, return_inverse=True)
    sums = [np.bincount(unit, influence * side) for side in (positive, ~positive)]
    counts = [len(np.unique(unit[side])) for side in (positive, ~positive)]
    if min(counts) < 2:
        return math.nan
    own = sum(count / (count - 1) * part @ part for count, part in zip(counts, sums, strict=True))
    return float(own + 2 * len(sums[0]) / (len(sums[0]) - 1) * sums[0] @ sums[1])


def holm(p: Array) -> Array:
    """Adjusted p-values; undefined ones stay so and are not counted."""
    adjusted, order = np.full(len(p), np.nan), np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
