"""The C-SVC, one against one with LIBSVM's voting."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Literal

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers.base import (
    Axis,
    Classifier,
    ClassWeight,
    Fitted,
    GridScores,
    Linear,
    State,
    Swap,
    merged_rows,
    strongest,
)
from lesionflow.recipe import Point, Setting
from lesionflow.solver.grid import kernel_matrix, solve_grid
from lesionflow.solver.ladder import Rungs
from lesionflow.solver.newton import LARGEST_FACE

ROWS_AT_ONCE = 1024  # bounds the kernel matrix when scoring
GAMMA = "\N{GREEK SMALL LETTER GAMMA}"
KERNELS = {
    "rbf": "a radial basis function kernel",
    "linear": "a linear kernel",
    "sigmoid": f"the sigmoid kernel tanh({GAMMA} u·v + offset)",
}


@dataclass(frozen=True)
class Svm(Classifier):
    """Minimises |w|^2 / 2 + C * the weighted hinge loss in the kernel's space, for each pair of classes."""

    kernel: Literal["rbf", "linear", "sigmoid"] = "rbf"
    gamma_scale: Literal["absolute", "relative"] = field(
        default="absolute",
        metadata={"description": "`relative` divides gamma by the summed variance of the kept columns."},
    )
    class_weight: ClassWeight = "none"

    AXES = (
        Axis("C", "2^-5..2^10", "positive"),
        Axis("gamma", "2^-8..2^4", "positive", symbol=GAMMA),
        Axis("coef0", "0", help="The sigmoid kernel's offset.", symbol="offset"),
    )
    LADDER = "C"

    @property
    def axes(self) -> tuple[Axis, ...]:
        C, gamma, coef0 = self.AXES
        if self.gamma_scale == "relative":
            gamma = gamma._replace(title=f"Relative {GAMMA}", remark=", divided by the summed variance of the inputs")
        return {"linear": (C,), "rbf": (C, gamma), "sigmoid": (C, gamma, coef0)}[self.kernel]

    def describe(self, classes: int) -> str:
        return f"a {'one-against-one ' * (classes > 2)}support vector machine with {KERNELS[self.kernel]}"

    def label(self, name: str) -> str:
        return f"{self.kernel}_{name}"

    def title(self, name: str) -> str:
        return f"{'RBF' if self.kernel == 'rbf' else self.kernel} SVM"

    def fit(self, train: Array, labels: Array, setting: Setting) -> Fitted:
        point = self._solver_points(train, [(train.shape[1], *(setting[axis.name] for axis in self.axes[1:]))])
        duals, intercepts, capped = [], [], False
        for rows, found in self._solve_pairs(train, labels, train[:0], point, [setting["C"]], keep_duals=True):
            duals.append(np.bincount(rows, found.duals[0, 0, :-1], len(train)))
            intercepts.append(found.duals[0, 0, -1])
            capped |= bool(found.capped.any())
        support = np.any(duals, axis=0)
        arrays = {"support": train[support], "duals": np.array(duals)[:, support], "intercepts": np.array(intercepts)}
        return Fitted(arrays | {"gamma_coef0": point[0, 1:], "classes": np.array(labels.max() + 1)}, capped)

    def score(self, state: State, rows: Array) -> Array:
        blocks = []
        for start in range(0, max(len(rows), 1), ROWS_AT_ONCE):
            kernel = kernel_matrix(
                state["support"], rows[start : start + ROWS_AT_ONCE], self.kernel, *state["gamma_coef0"]
            )
            blocks.append(np.einsum("ps,sr->pr", state["duals"], kernel) + state["intercepts"][:, None])
        return _vote(iter(np.hstack(blocks)), int(state["classes"]))

    def linear(self, state: State, train: Array) -> Linear | None:
        if self.kernel != "linear" or state["classes"] > 2:
            return None
        return Linear(-state["duals"] @ state["support"].astype(float), -state["intercepts"])

    def score_swaps(self, state: State, swap: Swap) -> Array:
        """A change to a few columns moves each distance or product by a sum over those columns alone."""
        if all(len(columns) == swap.rows.shape[1] for columns, _ in swap.changes):
            return super().score_swaps(state, swap)
        support, rows, (gamma, coef0) = state["support"].T.astype(float), swap.rows.astype(float), state["gamma_coef0"]
        rbf = self.kernel == "rbf"

        def sums(values: Array, columns: Array | slice) -> Array:
            """Of what the kernel is a function of, (rows, support), but for the support vectors' own squares."""
            return np.asarray(values @ support[columns] - (rbf and (values**2).sum(axis=1, keepdims=True) / 2))

        def decisions(total: Array) -> Array:
            if self.kernel != "linear":
                total = np.exp(2 * gamma * np.minimum(total, 0)) if rbf else np.tanh(gamma * total + coef0)
            return np.asarray(state["duals"] @ total.T + state["intercepts"][:, None])

        plain = sums(rows, slice(None)) - (rbf and (support**2).sum(axis=0) / 2)
        moved = [decisions(plain + (sums(new.astype(float), at) - sums(rows[:, at], at))) for at, new in swap.changes]
        return _vote(iter(np.stack([*moved, decisions(plain)], axis=1)), int(state["classes"]))

    def score_grid(
        self,
        train: Array,
        labels: Array,
        test: Array,
        points: Sequence[Point],
        rungs: Sequence[float],
        starts: Array | None = None,
    ) -> GridScores:
        capped = np.zeros((len(points), len(rungs)), bool)

        def decisions() -> Iterator[Array]:
            for _, found in self._solve_pairs(train, labels, test, self._solver_points(train, points), rungs, starts):
                capped[found.capped] = True
                yield found.scores

        return GridScores(_vote(decisions(), labels.max() + 1), capped)

    score_copies = score_grid

    def call(self, scores: Array) -> Array:
        """The most votes win, and the first class wins a tie."""
        return strongest(scores if scores.shape[-1] == 1 else np.rint(scores))

    def seconds(self, rows: int, classes: int, k: int, rungs: int, features: int) -> float:
        pair, absolute = 2 * rows / classes, self.gamma_scale == "absolute"
        waiting = min(1 + (pair / 1000) ** 1.5, 6)  # for memory, once the kernel has left the processor's cache
        # Components of many features lie far apart, which makes most of a grid of absolute gammas easy.
        narrow = min(100 / features, 1) if absolute else 1
        unaided = 1 + absolute * narrow**1.5 * (max(pair / 2500, 1) ** 1.6 - 1)  # too large for Newton steps
        solving = 2e-9 * max(narrow**0.3, 0.65) * (0.4 + rungs / 27) * waiting * unaided
        return float(math.comb(classes, 2) * (5e-6 + pair**2 * (solving + 1.1e-11 * k * (k > 64))))

    def refit_seconds(self, rows: int, classes: int, k: int, features: int) -> float:
        return self.seconds(rows, classes, k, 1, features) + rows**2 * (1e-9 + 8e-11 * k)  # no distances are shared

    def memory(self, rows: int, k: int) -> int:
        return 24 * rows**2 + 8 * min(rows, LARGEST_FACE) ** 2 + 64 * rows * k  # two matrices in two precisions

    def _solver_points(self, train: Array, points: Sequence[Point]) -> Array:
        """Rows of k, the absolute gamma and coef0, with 0 for what the kernel lacks."""
        table = np.zeros((len(points), 3))
        table[:, : len(points[0])] = points
        if self.gamma_scale == "relative":
            variances = np.array(train[:, : points[-1][0]].T, float, order="C").var(axis=1)
            table[:, 1] /= np.concatenate([[1], variances.cumsum()])[table[:, 0].astype(int)]
        return table

    def _solve_pairs(
        self,
        train: Array,
        labels: Array,
        test: Array,
        points: Array,
        Cs: Sequence[float],
        starts: Array | None = None,
        keep_duals: bool = False,
    ) -> Iterator[tuple[Array, Rungs]]:
        """As in LIBSVM, rows are grouped by class and the first class of a pair is its positive one."""
        # The sigmoid kernel's solution depends on the route to it, so its rows stay as they are.
        distinct, merged = merged_rows(labels, self.class_weight, None if self.kernel == "sigmoid" else starts)
        weights = np.bincount(distinct, merged)
        for first, second in combinations(range(labels.max() + 1), 2):
            rows = np.concatenate([distinct[labels[distinct] == first], distinct[labels[distinct] == second]])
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
