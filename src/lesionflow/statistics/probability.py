"""How good the probabilities are."""

import math

import numpy as np

from lesionflow.arrays import Array
from lesionflow.calibration import fit_logistic, logit, output_members, sigmoid
from lesionflow.statistics.estimates import Estimate
from lesionflow.statistics.intervals import student
from lesionflow.statistics.metrics import Metric, Tested


def brier(tested: Tested) -> float:
    """With more than two classes, summed over them."""
    targets = output_members(tested.labels, tested.probabilities.shape[1]).T
    return float(((tested.probabilities - targets) ** 2).sum(axis=1).mean())


def calibration_line(tested: Tested, inflation: float = 1.0) -> dict[str, Estimate]:
    """The labels regressed on the log odds: the slope (1 is ideal), and the intercept at slope 1 (0 is ideal).

    `tested` pools the test sets, as a slope from a few cases is biased upward. The errors are clustered by patient.
    """
    if tested.probabilities.shape[1] > 1:
        return {}
    logits, ones = logit(tested.probabilities[:, 0]), np.ones(len(tested.labels))
    positive, negative = logits[tested.labels == 1], logits[tested.labels == 0]
    both = len(positive) and len(negative)
    overlap = both and positive.min() < negative.max() and negative.min() < positive.max()  # else the slope is infinite
    return {
        "calibration_slope": _coefficient(tested, np.array([logits, ones]), 0 * ones, inflation)
        if overlap
        else Estimate(),
        "calibration_intercept": _coefficient(tested, ones[None], logits, inflation) if both else Estimate(),
    }


def _coefficient(tested: Tested, columns: Array, offsets: Array, inflation: float) -> Estimate:
    """The first one, with the interval of the sandwich estimator."""
    coefficients = fit_logistic(columns, tested.labels, offsets)
    if np.isnan(coefficients).any():
        return Estimate()
    fitted = sigmoid(coefficients @ columns + offsets)
    bread = np.linalg.pinv((columns * fitted * (1 - fitted)) @ columns.T)[0]
    influence = np.bincount(np.unique(tested.units, return_inverse=True)[1], bread @ columns * (tested.labels - fitted))
    error = math.sqrt(inflation * influence @ influence * len(influence) / max(len(influence) - 1, 1))
    return Estimate(coefficients[0], math.nan, *student(coefficients[0], error, len(influence) - 1))


def net_benefit(labels: Array, probabilities: Array, thresholds: Array) -> Array:
    """Vickers and Elkin's, of acting at or above each threshold."""
    negative, positive = (np.sort(probabilities[labels == label]) for label in (0, 1))
    false, true = (len(side) - side.searchsorted(thresholds) for side in (negative, positive))
    return np.asarray((true - false * thresholds / (1 - thresholds)) / len(labels))


def brier_metric(classes: int) -> Metric:
    return Metric(brier, high=2.0 if classes > 2 else 1.0)
