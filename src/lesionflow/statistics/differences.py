"""Paired differences between two sets of predictions for the same cases."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from lesionflow.arrays import Array
from lesionflow.statistics.intervals import bootstrap_rows, corrected_error, student
from lesionflow.statistics.metrics import Metric, Tested, placements
from lesionflow.statistics.pairs import pair_values, pair_variance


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


def over_splits(metric: Metric, first: Sequence[Tested], second: Sequence[Tested], overlap: float) -> Difference:
    """The corrected resampled t-test."""
    values = np.array([metric.value(a) - metric.value(b) for a, b in zip(first, second, strict=True)])
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Difference(*values)
    return from_error(float(values.mean()), corrected_error(values, overlap), len(values) - 1)


def on_one_set(metric: Metric, first: Tested, second: Tested, seed: int, inflation: float) -> Difference:
    """With the standard error of a bootstrap over patients, its variance multiplied by `inflation`."""
    rounds = bootstrap_rows(first.units, seed)
    values = np.array([metric.value(first.take(rows)) - metric.value(second.take(rows)) for rows in rounds])
    error = float(np.std(values[~np.isnan(values)])) * math.sqrt(inflation)
    return from_error(metric.value(first) - metric.value(second), error, len(np.unique(first.units)) - 1)


def over_pairs(first: Sequence[Tested], second: Sequence[Tested], inflation: float) -> Difference:
    (a, patients), (b, _) = pair_values(first), pair_values(second)
    error = math.sqrt(inflation * pair_variance(a - b, patients))
    return from_error(float(np.mean(a - b)), error, len(np.unique(patients)) - 1)


def delong_variance(labels: Array, units: Array, first: Array, second: Array | None = None) -> float:
    """DeLong's variance of an AUC, or of the difference of two; Obuchowski's form where patients have several rows."""
    positive = labels == 1
    influence = np.zeros(len(labels))
    for sign, scores in ((1, first), (-1, second)):
        if scores is not None:
            for side, direction in (positive, 1), (~positive, -1):
                share = placements(direction * scores[side], direction * scores[~side])
                influence[side] += sign * (share - share.mean()) / side.sum()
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
