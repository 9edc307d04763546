"""What the classifiers share whose log odds are a weighted sum of the columns."""

from abc import ABC
from dataclasses import dataclass

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers.base import Classifier, Linear, State, Swap


@dataclass(frozen=True)
class LogLinear(Classifier, ABC):
    """Its state is `weights`, (outputs, columns), and `intercepts`. A score is a class's log odds."""

    def score(self, state: State, rows: Array) -> Array:
        return log_odds(logits(rows, state["weights"], state["intercepts"]))

    def linear(self, state: State, train: Array) -> Linear:
        return Linear(state["weights"], state["intercepts"], log_odds=True)

    def score_swaps(self, state: State, swap: Swap) -> Array:
        weights, rows = state["weights"], swap.rows.astype(float)
        plain = logits(rows, weights, state["intercepts"])
        moved = [plain + (values - rows[:, columns]) @ weights[:, columns].T for columns, values in swap.changes]
        return log_odds(np.array([*moved, plain]))


def logits(rows: Array, weights: Array, intercepts: Array) -> Array:
    """(..., rows, outputs), for weights (..., outputs, columns)."""
    return np.asarray(np.einsum("rc,...oc->...ro", rows.astype(float), weights) + intercepts[..., None, :])


def log_odds(linear: Array) -> Array:
    """Of each class against the rest, from the logits of a softmax. One output is already that."""
    if linear.shape[-1] == 1:
        return linear
    others = np.where(np.eye(linear.shape[-1], dtype=bool), -np.inf, linear[..., None, :])
    return np.asarray(linear - np.logaddexp.reduce(others, axis=-1))
