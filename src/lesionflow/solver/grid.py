"""Two-class SVMs for every (k, gamma, coef0) and C, on one set of training rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lesionflow.arrays import Array
from lesionflow.native.jit import entry, inner
from lesionflow.native.rows import clear
from lesionflow.native.simd import aligned, padded
from lesionflow.solver.kernels import KERNELS, SIGMOID, Pairs, fill_kernel, new_pairs
from lesionflow.solver.ladder import Ladder, Rungs, climb
from lesionflow.solver.newton import Face, new_face
from lesionflow.solver.problem import Problem, new_problem


class Workspace(NamedTuple):
    problem: Problem
    train: Pairs
    test: Pairs


def solve_grid(
    train: Array,
    positive: Array,
    test: Array,
    kernel: str,
    points: ArrayLike,
    Cs: ArrayLike,
    weights: Array | None = None,
    keep_duals: bool = False,
    cap: int | None = None,
) -> Rungs:
    """Fit on `train` (rows, columns) and score `test`; a score above 0 means positive.

    `points` has rows (k, gamma, coef0) with k ascending, and `Cs` ascends. A row's C is multiplied by its weight.
    Each result is indexed [point, C, ...], and depends on no other point. A fit stops after `cap` SMO steps.
    """
    points, Cs, n = np.array(points, float, order="C", ndmin=2), np.array(Cs, float, ndmin=1), len(train)
    ks = points[:, 0]
    if not (len(positive) == n and 0 < np.count_nonzero(positive) < n):
        raise ValueError("needs a label for each row, and both classes")
    if not (ks[0] >= 0 and ks[-1] <= train.shape[1] == test.shape[1] and (np.diff(ks) >= 0).all()):
        raise ValueError("k must ascend and stay within the columns")
    if not (Cs[0] > 0 and (np.diff(Cs) > 0).all()):
        raise ValueError("C must be positive and ascend")
    train, test = train[:, : int(ks[-1])], test[:, : int(ks[-1])]
    if not (np.isfinite(train).all() and np.isfinite(test).all()):
        raise ValueError("needs finite values")

    def workspace(dtype: type[np.floating]) -> Workspace:
        problem = new_problem(positive, np.ones(n) if weights is None else weights, len(test), dtype)
        return Workspace(problem, new_pairs(train, train, dtype), new_pairs(train, test, dtype))

    cells, kind = (len(points), len(Cs)), KERNELS[kernel]
    found = Rungs(np.empty((*cells, len(test))), np.empty(cells, bool), np.empty((*cells, (n + 1) * keep_duals)))
    ladder = Ladder(Cs, cap or max(200_000, 200 * n), kind != SIGMOID)
    # Memory is only taken once written to, so the float64 workspace is free until a fit needs it.
    _solve_points(workspace(np.float32), workspace(np.float64), new_face(n), kind, points, ladder, found)
    return found


def kernel_matrix(support: Array, rows: Array, kernel: str, gamma: float, coef0: float) -> Array:
    """The kernel between support vectors and rows, (support, rows), in float64."""
    out = aligned((len(support), padded(len(rows))), float)
    _fill(out, new_pairs(support, rows, float), KERNELS[kernel], support.shape[1], float(gamma), float(coef0))
    return out[:, : len(rows)]


@entry
def _fill(out: Array, pairs: Pairs, kind: int, k: int, gamma: float, coef0: float) -> None:
    fill_kernel(out, pairs, kind, k, gamma, coef0)


@inner
def _climb_in(space: Workspace, face: Face, kind: int, point: Array, ladder: Ladder, first: int, found: Rungs) -> int:
    fill_kernel(space.problem.kernel, space.train, kind, int(point[0]), point[1], point[2])
    fill_kernel(space.problem.test_kernel, space.test, kind, int(point[0]), point[1], point[2])
    return climb(space.problem, face, ladder, first, found)


@entry
def _solve_points(
    fast: Workspace, exact: Workspace, face: Face, kind: int, points: Array, ladder: Ladder, found: Rungs
) -> None:
    for p in range(len(points)):
        rungs = Rungs(found.scores[p], found.capped[p], found.duals[p])
        clear(fast.problem.beta, fast.problem.n)
        reached = _climb_in(fast, face, kind, points[p], ladder, int(np.int64(0)), rungs)
        if reached < len(ladder.Cs):
            _hand_over(fast.problem, exact.problem)
            _climb_in(exact, face, kind, points[p], ladder, reached, rungs)


@inner
def _hand_over(fast: Problem, exact: Problem) -> None:
    """Copy beta, bound for bound, and restore sum(beta) = 0 to float64's precision."""
    excess = 0.0
    for i in range(fast.n):
        beta = fast.beta[i]
        exact.beta[i] = exact.high[i] if beta == fast.high[i] else exact.low[i] if beta == fast.low[i] else beta
        excess += exact.beta[i]
    for free_only in (True, False):
        for i in range(fast.n):
            if abs(excess) > 1e-14 and (exact.low[i] < exact.beta[i] < exact.high[i] or not free_only):
                repaired = min(max(exact.beta[i] - excess, exact.low[i]), exact.high[i])
                excess, exact.beta[i] = excess + (repaired - exact.beta[i]), repaired
