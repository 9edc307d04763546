"""How good the probabilities are."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from lesionflow.arrays import Array
from lesionflow.calibration import fit_logistic, logit, sigmoid
from lesionflow.splitting.bootstrap import SPLITS_A_BOOTSTRAP
from lesionflow.statistics.held_out import HeldOut
from lesionflow.statistics.intervals import BOOTSTRAP, ONE_MODEL, QUICK, Estimate, student
from lesionflow.statistics.tested import Tested

SUREST = 0.99  # a probability beyond this, or under 1 minus it, weighs less in the slope
REACH = 1.5  # so do log odds further from the median than this many times the distance that holds 95% of them


class Coefficient(NamedTuple):
    value: float
    influence: Array  # of each row

    def variance(self, clusters: Array) -> tuple[float, int]:
        """The sandwich estimator's, and its degrees of freedom."""
        sums = np.bincount(np.unique(clusters, return_inverse=True)[1], self.influence)
        return float(sums @ sums) * len(sums) / max(len(sums) - 1, 1), len(sums) - 1


def calibration_slope(held_out: HeldOut) -> Estimate:
    """The labels regressed on the log odds; 1 is ideal. Test sets are pooled, as a slope from few cases is too high.

    Its error is clustered by patient, or is the bootstrap's if that is larger.
    """
    if (slope := _slope(held_out.weighted)) is None:
        return Estimate()
    variance, degrees = slope.variance(held_out.tested.units)
    rule = ONE_MODEL if held_out.is_one_model else QUICK
    if held_out.bootstrap is not None:
        sites = held_out.sets if held_out.design.scheme == "hold_out_by" else math.inf
        variance, rule = float(np.fmax(variance, _bootstrap_variance(held_out.bootstrap, sites))), BOOTSTRAP
    return Estimate(slope.value, math.nan, *student(slope.value, math.sqrt(variance), degrees), interval=rule)


def calibration_intercept(tested: Tested) -> Estimate:
    """At slope 1; 0 is ideal. It is for other cohorts: where a model was calibrated it is always near 0."""
    columns, logits = np.ones((1, len(tested.labels))), logit(tested.probabilities[:, 0])
    if not np.ptp(tested.labels) or (found := _coefficient(tested, columns, logits, tested.weights)) is None:
        return Estimate()
    variance, degrees = found.variance(tested.units)
    return Estimate(found.value, math.nan, *student(found.value, math.sqrt(variance), degrees), interval=ONE_MODEL)


def _slope(tested: Tested) -> Coefficient | None:
    """With Mallows' weights, so that no extreme prediction decides it.

    They depend on the predictions alone, which leaves the slope of a calibrated model at 1.
    """
    logits = logit(tested.probabilities[:, 0])
    positive, negative = logits[tested.labels == 1], logits[tested.labels == 0]
    if not (len(positive) and len(negative) and positive.min() < negative.max() and negative.min() < positive.max()):
        return None  # it is infinite
    distance = abs(logits - np.median(logits))
    reach = REACH * np.quantile(distance, 0.95, method="lower") or math.inf
    beyond = np.maximum(np.maximum(distance / reach, abs(logits) / logit(np.array(SUREST))), 1)
    return _coefficient(tested, np.array([logits, np.ones(len(logits))]), 0 * logits, tested.weights / beyond**2)


def _coefficient(tested: Tested, columns: Array, offsets: Array, weights: Array) -> Coefficient | None:
    """The first one of a logistic regression."""
    coefficients = fit_logistic(columns, tested.labels, offsets, weights)
    if np.isnan(coefficients).any():
        return None
    fitted = sigmoid(coefficients @ columns + offsets)
    bread = np.linalg.pinv((columns * weights * fitted * (1 - fitted)) @ columns.T)[0]
    return Coefficient(coefficients[0], bread @ columns * weights * (tested.labels - fitted))


def _bootstrap_variance(refits: Tested, population: float) -> float:
    """As `between_bootstraps`, with the sandwich estimator for what comes from having few splits.

    By medians, since a sample in which the model learnt nothing can have any slope.
    """
    numbers, slopes, noise = refits.sets // SPLITS_A_BOOTSTRAP, [], []
    for tested in (refits.take(numbers == number) for number in np.unique(numbers)):
        if (slope := _slope(tested)) is not None:
            slopes.append(slope.value)
            noise.append(slope.variance(tested.sets)[0] * max(1 - SPLITS_A_BOOTSTRAP / population, 0))
    if not slopes:
        return math.nan
    return float((np.median(abs(np.array(slopes) - np.median(slopes))) / ndtri(0.75)) ** 2 - np.median(noise))


def net_benefit(tested: Tested, thresholds: Array) -> Array:
    """Vickers and Elkin's, of acting at or above each threshold."""
    reached = thresholds.searchsorted(tested.probabilities[:, 0], "right")
    false, true = (
        np.bincount(reached, tested.weights * (tested.labels == label), len(thresholds) + 1)[:0:-1].cumsum()[::-1]
        for label in (0, 1)
    )
    return np.asarray((true - false * thresholds / (1 - thresholds)) / tested.weights.sum())
