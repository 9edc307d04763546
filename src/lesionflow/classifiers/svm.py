"""The C-SVC, one against one with LIBSVM's voting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np

from lesionflow.arrays import Array, Arrays
from lesionflow.classifiers.base import Classifier, Fitted, GridScores, row_weights, strongest
from lesionflow.recipe import Cell, Point
from lesionflow.solver.grid import kernel_matrix, solve_grid
from lesionflow.solver.ladder import Rungs
from lesionflow.solver.newton import LARGEST_FACE

ROWS_AT_ONCE = 1024  # bounds the kernel matrix when scoring


@dataclass(frozen=True)
class Svm(Classifier):
    kernel: str = "rbf"
    gamma_scale: str = "absolute"
    class_weight: str = "none"

    default_grid: ClassVar[dict[str, str]] = {"C": "2^-5..2^10", "gamma": "2^-8..2^4", "coef0": "0"}

    @property
    def axes(self) -> tuple[str, ...]:
        return {"linear": ("C",), "rbf": ("C", "gamma"), "sigmoid": ("C", "gamma", "coef0")}[self.kernel]

    def fit(self, train: Array, labels: Array, cell: Cell) -> Fitted:
        point = self._absolute(train, [cell.point])
        duals, intercepts, capped = [], [], False
        for rows, found in self._solve_pairs(train, labels, train[:0], point, [cell.C], keep_duals=True):
            duals.append(np.bincount(rows, found.duals[0, 0, :-1], len(train)))
            intercepts.append(found.duals[0, 0, -1])
            capped |= bool(found.capped.any())
        support = np.any(duals, axis=0)
        arrays = {"support": train[support], "duals": np.array(duals)[:, support], "intercepts": np.array(intercepts)}
        return Fitted(arrays | {"gamma_coef0": point[0, 1:], "classes": np.array(labels.max() + 1)}, capped)

    def score(self, fitted: Arrays, rows: Array) -> Array:
        blocks = []
        for start in range(0, max(len(rows), 1), ROWS_AT_ONCE):
            kernel = kernel_matrix(
                fitted["support"], rows[start : start + ROWS_AT_ONCE], self.kernel, *fitted["gamma_coef0"]
            )
            blocks.append(np.einsum("ps,sr->pr", fitted["duals"], kernel) + fitted["intercepts"][:, None])
        return _vote(iter(np.hstack(blocks)), int(fitted["classes"]))

    def score_grid(
        self, train: Array, labels: Array, test: Array, points: Sequence[Point], Cs: Sequence[float]
    ) -> GridScores:
        capped = np.zeros((len(points), len(Cs)), bool)

        def decisions() -> Iterator[Array]:
            for _, found in self._solve_pairs(train, labels, test, self._absolute(train, points), Cs):
                capped[found.capped] = True
                yield found.scores

        return GridScores(_vote(decisions(), labels.max() + 1), capped)

    def call(self, scores: Array) -> Array:
        """The most votes win, and the first class wins a tie."""
        return strongest(scores if scores.shape[-1] == 1 else np.rint(scores))

    def seconds(self, rows: int, classes: int, k: int, Cs: int) -> float:
        pair = 2 * rows / classes
        return float(classes * (classes - 1) / 2 * Cs * (3e-7 + 1.3e-10 * pair**2) * (1 if self.kernel == "rbf" else 3))

    def memory(self, rows: int, k: int) -> int:
        return 24 * rows**2 + 8 * min(rows, LARGEST_FACE) ** 2 + 64 * rows * k  # two matrices in two precisions

    def _absolute(self, train: Array, points: Sequence[Point]) -> Array:
        table = np.array(points, float)
        if self.gamma_scale == "relative":
            variances = np.array(train[:, : points[-1][0]].T, float, order="C").var(axis=1)
            table[:, 1] /= np.concatenate([[1], variances.cumsum()])[table[:, 0].astype(int)]
        return table

    def _solve_pairs(
        self, train: Array, labels: Array, test: Array, points: Array, Cs: Sequence[float], keep_duals: bool = False
    ) -> Iterator[tuple[Array, Rungs]]:
        """As in LIBSVM, rows are grouped by class and the first class of a pair is its positive one."""
        weights = row_weights(labels, self.class_weight)
        for first, second in combinations(range(labels.max() + 1), 2):
            rows = np.concatenate([np.flatnonzero(labels == first), np.flatnonzero(labels == second)])
            yield (
                rows,
                solve_grid(
                    train[rows], labels[rows] == first, test, self.kernel, points, Cs, weights[rows], keep_duals
                ),
            )


def _vote(decisions: Iterator[Array], classes: int) -> Array:
    """A class's votes, plus its summed decision values squeezed into (-1/3, 1/3) so that they never outweigh one."""
    if classes == 2:
        return -next(decisions)[..., None]
    votes, margins = [np.zeros(())] * classes, [np.zeros(())] * classes
    for (first, second), decision in zip(combinations(range(classes), 2), decisions, strict=True):
        votes[first], votes[second] = votes[first] + (decision > 0), votes[second] + (decision <= 0)
        margins[first], margins[second] = margins[first] + decision, margins[second] - decision
    return np.stack(
        [vote + margin / (3 * (abs(margin) + 1)) for vote, margin in zip(votes, margins, strict=True)], axis=-1
    )
