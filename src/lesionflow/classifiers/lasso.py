"""Lasso and elastic-net logistic regression, multinomial with more than two classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers.base import Axis, Classifier, ClassWeight, Fitted, GridScores, State, row_weights
from lesionflow.classifiers.linear import LogLinear, log_odds, logits
from lesionflow.recipe import Point, Setting
from lesionflow.solver.lasso import solve_lasso


@dataclass(frozen=True)
class Lasso(LogLinear):
    """Minimises l1_ratio |w|_1 + (1 - l1_ratio) |w|^2 / 2 + C * the weighted log loss, with a free intercept."""

    class_weight: ClassWeight = "none"

    AXES = (
        Axis("C", "2^-8..2^2 step 0.5", "positive"),
        Axis(
            "l1_ratio",
            "1",
            "fraction",
            "The lasso's share of the penalty; the rest is ridge.",
            "L1 ratio",
            remark=", where less than 1 is the elastic net",
        ),
    )
    LADDER = "C"
    SPARSE: ClassVar[bool] = True

    def fit(self, train: Array, labels: Array, setting: Setting) -> Fitted:
        return self.fit_ladder(train, labels, setting, [setting["C"]])[0]

    def fit_ladder(self, train: Array, labels: Array, setting: Setting, rungs: Sequence[float]) -> list[Fitted]:
        solutions, capped = self._solve(train, labels, rungs, setting["l1_ratio"])
        states = ({"weights": solution[:, 1:], "intercepts": solution[:, 0]} for solution in solutions)
        return list(map(Fitted, states, capped.tolist()))

    def describe(self, classes: int) -> str:
        return f"{'multinomial ' * (classes > 2)}lasso-penalised logistic regression"

    def score_grid(
        self, train: Array, labels: Array, test: Array, points: Sequence[Point], rungs: Sequence[float]
    ) -> GridScores:
        paths = [self._solve(train[:, :k], labels, rungs, l1_ratio) for k, l1_ratio in points]
        scores = [log_odds(logits(test[:, : path.shape[2] - 1], path[..., 1:], path[..., 0])) for path, _ in paths]
        return GridScores(np.array(scores), np.array([capped for _, capped in paths]))

    def keeping(self, bypassed: int) -> Classifier:
        return _PartlyPenalised(self.class_weight, bypassed)

    def pruned(self, state: State) -> tuple[Array, State]:
        used = np.flatnonzero(state["weights"].any(axis=0))
        return used, state | {"weights": state["weights"][:, used]}

    def seconds(self, rows: int, classes: int, k: int, rungs: int, features: int) -> float:
        outputs = 1 if classes == 2 else classes
        return 1e-4 + rungs * outputs * rows * (4e-10 * k + 1.2e-11 * outputs * min(rows, k) ** 2)

    def _solve(self, train: Array, labels: Array, Cs: Sequence[float], l1_ratio: float) -> tuple[Array, Array]:
        return solve_lasso(train, labels, row_weights(labels, self.class_weight), Cs, l1_ratio, self._unpenalised())

    def _unpenalised(self) -> int:
        return 0


@dataclass(frozen=True)
class _PartlyPenalised(Lasso):
    """Apart from `Lasso`, whose fields are the config's keys."""

    bypassed: int = 0

    def _unpenalised(self) -> int:
        return self.bypassed
