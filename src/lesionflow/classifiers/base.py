"""The interface of a classifier."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from lesionflow.arrays import Array, Arrays
from lesionflow.recipe import Cell, Point


class Fitted(NamedTuple):
    arrays: Arrays  # all that scoring needs; saved in the model file
    capped: bool = False  # whether the fit stopped at its iteration cap


class GridScores(NamedTuple):
    scores: Array  # (points, Cs, rows, outputs)
    capped: Array  # (points, Cs)


@dataclass(frozen=True)
class Classifier(ABC):
    """A subclass's fields are its options, and a method's config keys of the same name set them.

    Labels are 0, 1, ... with every class present. With two classes there is one output, higher for class 1;
    with more there is one a class. In a cell or point, k is the number of leading columns to use.
    """

    default_grid: ClassVar[dict[str, str]] = {}  # its axes among C, gamma and coef0, in the config's compact form

    @property
    def axes(self) -> tuple[str, ...]:
        return tuple(self.default_grid)

    @abstractmethod
    def fit(self, train: Array, labels: Array, cell: Cell) -> Fitted: ...

    @abstractmethod
    def score(self, fitted: Arrays, rows: Array) -> Array:
        """(rows, outputs)."""

    def seconds(self, rows: int, classes: int, k: int, Cs: int) -> float:
        """Roughly what one point of the grid costs. It sizes jobs and never changes a result."""
        return Cs * (1e-4 + 1e-8 * rows * k)

    def memory(self, rows: int, k: int) -> int:
        """Bytes that a fit needs."""
        return 32 * rows * k

    def call(self, scores: Array) -> Array:
        return strongest(scores)

    def score_grid(
        self, train: Array, labels: Array, test: Array, points: Sequence[Point], Cs: Sequence[float]
    ) -> GridScores:
        """Every cell's scores. An override may share work, if a cell then depends on no more than the smaller Cs."""
        scores, capped = [], []
        for k, gamma, coef0 in points:
            fits = [self.fit(train[:, :k], labels, Cell(k, C, gamma, coef0)) for C in Cs]
            scores.append([self.score(fit.arrays, test[:, :k]) for fit in fits])
            capped.append([fit.capped for fit in fits])
        return GridScores(np.array(scores, float), np.array(capped))


def strongest(scores: Array) -> Array:
    """The class that the scores, (..., outputs), speak for."""
    return np.asarray(scores[..., 0] > 0 if scores.shape[-1] == 1 else scores.argmax(axis=-1)).astype(np.int16)


def row_weights(labels: Array, class_weight: str) -> Array:
    """`balanced` gives each class the same total weight, with a mean of 1 a row."""
    counts = np.bincount(labels)
    return np.asarray(
        len(labels) / (len(counts) * counts[labels]) if class_weight == "balanced" else np.ones(len(labels))
    )
