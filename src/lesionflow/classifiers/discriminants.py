"""Least squares on PLS components is PLS-DA, and LDA on principal components is PCA-LDA."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers.base import Classifier, ClassWeight, Fitted, GridScores, Linear, State, row_weights
from lesionflow.classifiers.linear import LogLinear, logits
from lesionflow.features.rankings.pls import indicators
from lesionflow.linear_algebra import Components
from lesionflow.recipe import Point, Setting

FLAT = 1e-8  # a direction with less variance, in standardised columns, is left out, as scikit-learn's LDA does
NEARLY_FLAT = 1e-6  # from a column with less variance of its own on, such directions are looked for


class _Problem(NamedTuple):
    """weights = right @ inverse(scatter @ scatter.T), and an output is weights . (row - its anchor) + its level."""

    scatter: Array  # (columns, rows)
    right: Array  # (outputs, columns)
    anchors: Array  # (outputs, columns)
    levels: Array  # (outputs,)


@dataclass(frozen=True)
class _Discriminant(Classifier):
    class_weight: ClassWeight = "none"

    @abstractmethod
    def _problem(self, columns: Array, labels: Array) -> _Problem:
        """`columns` is (columns, rows). What it gives for one must not depend on the others."""

    def fit(self, train: Array, labels: Array, setting: Setting) -> Fitted:
        return Fitted(self._states(train, labels, {train.shape[1]})[train.shape[1]])

    def score_grid(
        self, train: Array, labels: Array, test: Array, points: Sequence[Point], rungs: Sequence[Any]
    ) -> GridScores:
        states = self._states(train, labels, {k for (k,) in points})
        scores = {k: self.score(state, test[:, :k]) for k, state in states.items()}
        return GridScores(np.array([[scores[k]] for (k,) in points]), np.zeros((len(points), 1), bool))

    def seconds(self, rows: int, classes: int, k: int, rungs: int, features: int) -> float:
        return 4e-5 + 2e-10 * rows * k * min(rows, k)

    def _states(self, train: Array, labels: Array, widths: set[int]) -> dict[int, State]:
        scatter, right, anchors, levels = self._problem(np.array(train[:, : max(widths)].T, float, order="C"), labels)
        leading, states = _solve_leading(scatter, right), {}
        for k in widths:
            weights = leading[k - 1] if 0 < k <= len(leading) else _solve_singular(scatter[:k], right[:, :k])
            states[k] = {"weights": weights, "intercepts": levels - (weights * anchors[:, :k]).sum(axis=1)}
        return states


@dataclass(frozen=True)
class LeastSquares(_Discriminant):
    """Regresses each class's indicator on the columns. A score is the fitted indicator less one half."""

    def _problem(self, columns: Array, labels: Array) -> _Problem:
        targets, weights = indicators(labels).T, row_weights(labels, self.class_weight)
        centre, level = (columns * weights).mean(axis=1), (targets * weights).mean(axis=1)
        columns = columns - centre[:, None]
        right = np.array([(columns * (weights * target)).sum(axis=1) for target in targets - level[:, None]])
        return _Problem(columns * np.sqrt(weights), right, np.tile(centre, (len(level), 1)), level - 0.5)

    def score(self, state: State, rows: Array) -> Array:
        return logits(rows, state["weights"], state["intercepts"])

    def linear(self, state: State, train: Array) -> Linear:
        return Linear(state["weights"], state["intercepts"])

    def describe(self, classes: int) -> str:
        return "least-squares regression of class membership (coded 0 and 1)"


@dataclass(frozen=True)
class Lda(_Discriminant, LogLinear):
    """Normal classes with one covariance, pooled by maximum likelihood. A score is a class's log odds."""

    def _problem(self, columns: Array, labels: Array) -> _Problem:
        counts, centre = np.bincount(labels), columns.mean(axis=1)
        means = np.array([columns.compress(labels == label, axis=1).mean(axis=1) for label in range(len(counts))])
        scatter = (columns - means.T.take(labels, axis=1)) / np.sqrt(len(labels))
        priors = np.log(counts) * (self.class_weight == "none")
        if len(counts) == 2:
            return _Problem(scatter, np.diff(means, axis=0), means.mean(axis=0, keepdims=True), np.diff(priors))
        return _Problem(scatter, means - centre, (means + centre) / 2, priors)

    def describe(self, classes: int) -> str:
        return "linear discriminant analysis"

    def title(self, name: str) -> str:
        return "LDA"


def _solve_leading(scatter: Array, right: Array) -> list[Array]:
    """The weights on the first column, the first two and so on, by Gram-Schmidt, until one depends on those before."""
    most = min(scatter.shape)
    basis, whitening = np.zeros((most, scatter.shape[1])), np.zeros((most, most))
    weights, solutions = np.zeros((len(right), most)), []
    for k, column in enumerate(scatter[:most]):
        shared = basis[:k] @ column
        own = column - shared @ basis[:k]
        if (size := own @ own) <= NEARLY_FLAT * (column @ column):
            break
        basis[k], axis = own / size**0.5, whitening[k, : k + 1]
        axis[:k], axis[k] = -(shared[:, None] * whitening[:k, :k]).sum(axis=0), 1
        axis /= size**0.5
        weights[:, : k + 1] += (right[:, : k + 1] * axis).sum(axis=1, keepdims=True) * axis
        solutions.append(weights[:, : k + 1].copy())
    return solutions


def _solve_singular(scatter: Array, right: Array) -> Array:
    spreads = np.sqrt((scatter**2).sum(axis=1))
    spreads[spreads == 0] = 1
    components = Components(scatter.T / spreads)
    kept = np.flatnonzero(components.squares > FLAT)
    axes = components.axes(kept) / spreads[:, None]
    return np.asarray((right.copy() @ axes / components.squares[kept]) @ axes.T)
