"""Ridge logistic regression, multinomial with more than two classes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers.base import Axis, ClassWeight, Fitted, GridScores, merged_rows
from lesionflow.classifiers.linear import LogLinear, log_odds, logits
from lesionflow.features.rankings.anova import explained_share
from lesionflow.linear_algebra import Components
from lesionflow.recipe import Point, Setting
from lesionflow.solver.logistic import solve_logistic

ADAPTIVE = "with each input weighted by the share of its variance that lay between the classes"


@dataclass(frozen=True)
class Logistic(LogLinear):
    """Minimises |w|^2 / 2 + C * the weighted log loss, with a free intercept. A score is a class's log odds."""

    class_weight: ClassWeight = "none"
    penalty: Literal["equal", "adaptive"] = field(
        default="equal",
        metadata={"description": "`adaptive` shrinks a feature more, the less it tells the classes apart."},
    )

    AXES = (Axis("C", "2^-12..2^8 step 2", "positive"),)
    LADDER = "C"

    def fit(self, train: Array, labels: Array, setting: Setting) -> Fitted:
        weights, intercepts, capped = self._fit_ladder(train, labels, [setting["C"]])
        return Fitted({"weights": weights[0], "intercepts": intercepts[0]}, bool(capped[0]))

    def describe(self, classes: int) -> str:
        adaptive = f" {ADAPTIVE}" * (self.penalty == "adaptive")
        return f"{'multinomial ' * (classes > 2)}ridge logistic regression{adaptive}"

    def score_grid(
        self,
        train: Array,
        labels: Array,
        test: Array,
        points: Sequence[Point],
        rungs: Sequence[float],
        starts: Array | None = None,
    ) -> GridScores:
        ladders = [self._fit_ladder(train[:, :k], labels, rungs, starts) for (k,) in points]
        scores = [
            log_odds(logits(test[:, : weights.shape[2]], weights, intercepts)) for weights, intercepts, _ in ladders
        ]
        return GridScores(np.array(scores), np.array([capped for _, _, capped in ladders]))

    score_copies = score_grid

    def seconds(self, rows: int, classes: int, k: int, rungs: int, features: int) -> float:
        rank = min(rows, k)
        return 1e-4 + 4e-11 * rows * k * rank + 3e-10 * rank**3 + rungs * (5e-6 + 4e-9 * rows * rank * (classes - 1))

    def _fit_ladder(
        self, train: Array, labels: Array, Cs: Sequence[float], starts: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """Weights (Cs, outputs, columns), intercepts (Cs, outputs), and which fits hit the cap."""
        # The penalty is blind to rotation, and on principal axes the problem is smaller and well conditioned.
        distinct, heaviness = merged_rows(labels, self.class_weight, starts)
        rows = np.array(train[distinct], float, order="C")
        centre, scales = rows.mean(axis=0), self._scales(train, labels)
        components = Components((rows - centre) * scales)
        solutions, capped = solve_logistic(components.scores(), labels[distinct], heaviness, Cs)
        weights = components.to_columns(solutions[:, :, 1:]) * scales
        return weights, solutions[:, :, 0] - np.einsum("...c,c", weights, centre), capped

    def _scales(self, train: Array, labels: Array) -> Array | float:
        """Of the columns, for the fit. The strongest keeps its size."""
        if self.penalty == "equal" or not train.size:
            return 1.0
        with np.errstate(invalid="ignore"):  # a constant column has no share
            shares = np.nan_to_num(explained_share(train - train.mean(axis=0, dtype=float), labels))
        return np.asarray(shares / shares.max()) if shares.any() else 1.0
