"""How good the probabilities are."""

import math

import numpy as np

from lesionflow.arrays import Array
from lesionflow.calibration import fit_logistic, logit, output_members
from lesionflow.statistics.metrics import Metric, Tested


def brier(tested: Tested) -> float:
    """With more than two classes, summed over them."""
    targets = output_members(tested.labels, tested.probabilities.shape[1]).T
    return float(((tested.probabilities - targets) ** 2).sum(axis=1).mean())


def calibration_slope(tested: Tested) -> float:
    """Of the labels on the log odds; 1 is ideal. It has no value where the log odds part the classes cleanly."""
    logits = logit(tested.probabilities[:, 0])
    positive, negative = logits[tested.labels == 1], logits[tested.labels == 0]
    if not (len(positive) and len(negative) and positive.min() < negative.max() and negative.min() < positive.max()):
        return math.nan
    return float(fit_logistic(np.array([logits, np.ones(len(logits))]), tested.labels)[0])


def calibration_intercept(tested: Tested) -> float:
    """With the slope held at 1; 0 is ideal."""
    if np.ptp(tested.labels) == 0:
        return math.nan
    return float(fit_logistic(np.ones((1, len(tested.labels))), tested.labels, logit(tested.probabilities[:, 0]))[0])


def net_benefit(labels: Array, probabilities: Array, thresholds: Array) -> Array:
    """Vickers and Elkin's, of acting at or above each threshold."""
    negative, positive = (np.sort(probabilities[labels == label]) for label in (0, 1))
    false, true = (len(side) - side.searchsorted(thresholds) for side in (negative, positive))
    return np.asarray((true - false * thresholds / (1 - thresholds)) / len(labels))


def probability_metrics(classes: int) -> dict[str, Metric]:
    if classes > 2:
        return {"brier": Metric(brier, high=2.0)}
    unbounded = {"calibration_slope": calibration_slope, "calibration_intercept": calibration_intercept}
    return {"brier": Metric(brier)} | {name: Metric(f, None, -math.inf, math.inf) for name, f in unbounded.items()}
