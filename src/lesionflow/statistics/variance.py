"""How much an estimate from overlapping splits would vary between cohorts."""

import math

import numpy as np

from lesionflow.arrays import Array
from lesionflow.splitting.design import Design
from lesionflow.statistics.metrics import Metric, defined_mean


def sample_variance(values: Array) -> float:
    """Of those that are not NaN."""
    defined = values[~np.isnan(values)]
    return float(defined.var(ddof=1)) if len(defined) > 1 else math.nan


def overlap(design: Design, tested: float, trained: float) -> float:
    """What Nadeau and Bengio add to 1 / splits, from the patients in a test set and in a training set."""
    if design.scheme == "kfold":  # further rounds test no new patient, so 1 / folds takes the place of 1 / splits
        return tested / trained + (1 - 1 / design.repeats) / design.folds
    return tested / trained


def corrected_error(values: Array, overlap: float) -> tuple[float, int]:
    """Nadeau and Bengio's standard error for the mean over splits that overlap, and its degrees of freedom."""
    splits = max(int((~np.isnan(values)).sum()), 1)
    return math.sqrt(sample_variance(values) * (1 / splits + overlap)), splits - 1


def pseudo_values(metric: Metric, total: Array, parts: Array) -> Array:
    """Tukey's jackknife: each part's own value of a metric that is taken from their total. For a mean, the parts'."""
    size, total = parts.shape[-3], total[..., None, :, :]
    return np.asarray(size * metric.of(total) - (size - 1) * metric.of(total - parts))


def between_bootstraps(estimates: Array, values: Array, population: float = math.inf) -> float:
    """Cai's variance: that of the bootstraps' estimates, less what comes from each having so few splits.

    `values` is (bootstraps, splits). The splits are drawn from `population` possible ones.
    """
    splits = (~np.isnan(values)).sum(axis=1)
    if (degrees := np.maximum(splits - 1, 0).sum()) == 0:
        return sample_variance(estimates)
    within = np.nansum((values - defined_mean(values)[:, None]) ** 2) / degrees
    return float(
        sample_variance(estimates) - within * np.mean(1 / splits[splits > 0]) * (1 - values.shape[1] / population)
    )
