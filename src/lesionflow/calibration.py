"""From scores to probabilities and calls. Both are learnt from the inner held-out scores of training rows."""

import math
from typing import Any, NamedTuple

import numpy as np

from lesionflow.arrays import Array

LEAST_PROBABILITY = 1e-12
WHY_NOT_HALF = (
    "The cut-off need not be 0.5. A probability allows for how rare the diagnosis was in the training cohort, while a "
    "model that weighs the classes equally, or aims at a sensitivity, sets its cut-off so as not to miss the rare one."
)


def sigmoid(logits: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def logit(probabilities: Array) -> Array:
    kept = np.clip(probabilities, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.asarray(np.log(kept) - np.log1p(-kept))


def fit_logistic(columns: Array, targets: Array, offsets: Array | float = 0.0, weights: Array | float = 1.0) -> Array:
    """Unpenalised coefficients for a few columns, (columns, rows), by damped Newton steps. NaN if they diverge."""

    def loss(logits: Array) -> float:
        return float(np.sum(weights * (np.logaddexp(0, logits) - targets * logits)))

    coefficients, logits = np.zeros(len(columns)), np.zeros(len(targets)) + offsets
    current = loss(logits)
    for _ in range(60):
        probabilities = sigmoid(logits)
        curvature = (columns * (weights * probabilities * (1 - probabilities))) @ columns.T
        step = np.linalg.solve(
            curvature + 1e-12 * np.eye(len(columns)), columns @ (weights * (targets - probabilities))
        )
        while (reached := loss(logits + step @ columns)) > current + 1e-9:
            step /= 2
        coefficients, logits, current = coefficients + step, logits + step @ columns, reached
        if np.abs(step).max() < 1e-7:
            return coefficients
    return np.full(len(columns), np.nan)


def fit_platt(scores: Array, members: Array, balanced: bool = False) -> tuple[float, float]:
    """The slope, never negative, and the intercept of the members' log odds. `balanced` takes the prior out."""
    count, others = int(members.sum()), int((~members).sum())
    targets = np.where(members, (count + 1) / (count + 2), 1 / (others + 2))  # Platt's: they keep the slope finite
    weights = np.where(members, others, count) / len(members) if balanced else np.ones(len(members))
    centre, spread = scores.mean(), scores.std()
    if spread > 1e-9 * max(abs(centre), 1e-100):
        columns = np.array([(scores - centre) / spread, np.ones(len(scores))])
        slope, intercept = fit_logistic(columns, targets, weights=weights)
        if slope > 0:
            return slope / spread, intercept - slope * centre / spread
    return 0.0, float(logit(np.array(np.average(targets, weights=weights))))


def output_members(labels: Array, outputs: int) -> Array:
    """For each output, the rows that it should score high."""
    return np.asarray(labels == (np.arange(outputs)[:, None] if outputs > 1 else np.array([[1]])))


class Calibration(NamedTuple):
    platt: Array  # (outputs, 2)
    cutoff: float | None  # a score above it is called positive; None leaves the call to the classifier

    def probabilities(self, scores: Array) -> Array:
        """(rows, outputs). With more than two classes each is scaled against the rest, and a row sums to 1."""
        each = np.maximum(sigmoid(scores * self.platt[:, 0] + self.platt[:, 1]), 1e-300)
        return each if scores.shape[1] == 1 else each / each.sum(axis=1, keepdims=True)

    @property
    def cutoff_probability(self) -> float:
        """With two classes, the probability above which a case is called positive. It need not be 0.5.

        There is none if every case gets the same probability.
        """
        return float(self.probabilities(np.array([[self.cutoff or 0.0]]))[0, 0]) if self.platt[0, 0] else math.nan

    def calls(self, scores: Array, own: Array) -> Array:
        return own if self.cutoff is None else (scores[:, 0] > self.cutoff).astype(own.dtype)


def calibrate(scores: Array, labels: Array, operating_point: str | dict[str, Any] = "classifier") -> Calibration:
    members = output_members(labels, scores.shape[1])
    platt = np.array([fit_platt(column, rows) for column, rows in zip(scores.T, members, strict=True)])
    if operating_point == "classifier":
        return Calibration(platt, None)
    levels = np.unique(scores)
    cutoffs = np.concatenate([[np.nextafter(levels[0], -np.inf)], levels[:-1] / 2 + levels[1:] / 2])
    positive, negative = np.sort(scores[members[0], 0]), np.sort(scores[~members[0], 0])
    missed = positive.searchsorted(cutoffs, "right")
    if isinstance(operating_point, dict):
        # A cut-off under m of n scores catches m / (n + 1) of new cases, so n + 1 is what the share is taken of.
        caught = min(math.ceil(operating_point["sensitivity"] * (len(positive) + 1) - 1e-9), len(positive))
        return Calibration(platt, float(cutoffs[len(positive) - missed >= caught][-1]))
    youden = negative.searchsorted(cutoffs, "right") * len(positive) - missed * len(negative)
    best = np.flatnonzero(youden == youden.max())
    return Calibration(platt, float(cutoffs[best[(len(best) - 1) // 2]]))
