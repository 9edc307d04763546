"""Least squares on PLS components is PLS-DA, and LDA on principal components is PCA-LDA."""

from dataclasses import dataclass

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers.base import Classifier, ClassWeight, Fitted, State, row_weights
from lesionflow.classifiers.logistic import log_odds
from lesionflow.features.rankings.pls import indicators
from lesionflow.linear_algebra import Components
from lesionflow.recipe import Setting

FLAT = 1e-8  # a direction with less variance, in standardised columns, is left out, as scikit-learn's LDA does


@dataclass(frozen=True)
class LeastSquares(Classifier):
    """Regresses each class's indicator on the columns. A score is the fitted indicator less one half."""

    class_weight: ClassWeight = "none"

    def fit(self, train: Array, labels: Array, setting: Setting) -> Fitted:
        rows, targets, weights = train.astype(float), indicators(labels), row_weights(labels, self.class_weight)
        centre, level = weights @ rows / len(rows), weights @ targets / len(rows)
        rows -= centre
        slopes = _solve(rows * np.sqrt(weights)[:, None], (weights[:, None] * (targets - level)).T @ rows / len(rows))
        return Fitted({"weights": slopes, "intercepts": level - slopes @ centre - 0.5})

    def score(self, state: State, rows: Array) -> Array:
        return np.asarray(np.einsum("rc,oc->ro", rows.astype(float), state["weights"]) + state["intercepts"])

    def describe(self, classes: int) -> str:
        return "least-squares regression of class membership, coded 0 and 1,"


@dataclass(frozen=True)
class Lda(Classifier):
    """Normal classes with one covariance, pooled over them. A score is a class's log odds."""

    class_weight: ClassWeight = "none"

    def fit(self, train: Array, labels: Array, setting: Setting) -> Fitted:
        rows, counts = train.astype(float), np.bincount(labels)
        centre = rows.mean(axis=0)
        means = np.eye(len(counts))[labels].T @ rows / counts[:, None] - centre
        slopes = _solve(rows - centre - means[labels], means) * max(len(rows) - len(counts), 1) / len(rows)
        priors = np.log(counts) * (self.class_weight == "none")
        intercepts = priors - np.einsum("oc,oc->o", slopes, centre + means / 2)
        if len(counts) == 2:
            slopes, intercepts = np.diff(slopes, axis=0), np.diff(intercepts)
        return Fitted({"weights": slopes, "intercepts": intercepts})

    def score(self, state: State, rows: Array) -> Array:
        return log_odds(rows, state["weights"], state["intercepts"])

    def describe(self, classes: int) -> str:
        return "linear discriminant analysis"

    def title(self, name: str) -> str:
        return "LDA"


def _solve(rows: Array, right: Array) -> Array:
    """`right`, (outputs, columns), times the pseudo-inverse of the centred rows' covariance."""
    spreads = np.sqrt(np.einsum("ij,ij->j", rows, rows))
    spreads[spreads == 0] = 1
    components = Components(rows / spreads)
    kept = np.flatnonzero(components.squares > FLAT)
    axes = components.axes(kept) / spreads[:, None]
    return np.asarray(len(rows) * (right @ axes / components.squares[kept]) @ axes.T)
