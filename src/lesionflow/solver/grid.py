"""Two-class SVMs for every (k, gamma, coef0) and C, on one set of training rows."""

import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lesionflow.arrays import Array
from lesionflow.native.jit import entry, inner
from lesionflow.native.known_answers import near, sample
from lesionflow.native.rows import clear
from lesionflow.native.simd import LANES, aligned, append_nonzero, load, padded
from lesionflow.solver.kernels import KERNELS, SIGMOID, Pairs, fill_kernel, new_pairs
from lesionflow.solver.ladder import Ladder, Rungs, climb
from lesionflow.solver.newton import Face, new_face
from lesionflow.solver.problem import Problem, new_problem, set_rows

LARGEST_KEPT = 100_000  # entries of a kernel: smaller fits take less time than setting up their workspace does
# scikit-learn's SVC on `sample(124)`, by (kernel, gamma) and C: the first four rows' scores, when fitted on the rest.
# These lead through every kind of step, and the largest C through float64.
KNOWN_COEF0 = -0.5
KNOWN_SCORES: dict[tuple[str, float], dict[float, tuple[float, ...]]] = {
    ("rbf", 2): {0.25: (0.949, -0.818, 0.41, -1.129), 64: (0.695, -0.976, -0.447, -1.245)},
    ("linear", 1): {4: (2.027, -1.063, 0.561, -1.239), 4096: (2.139, -1.062, 0.602, -1.263)},
    ("sigmoid", 0.125): {0.25: (1.155, -0.513, 0.266, -0.605), 4: (2.075, -0.855, 0.38, -1.379)},
}


class Workspace(NamedTuple):
    problem: Problem
    train: Pairs
    test: Pairs


class Rows(NamedTuple):
    train: Array
    test: Array
    signed_weights: Array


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
    train, test = (np.array(rows[:, : int(ks[-1])], float, order="C") for rows in (train, test))
    if not (np.isfinite(train).all() and np.isfinite(test).all()):
        raise ValueError("needs finite values")
    cells, kind = (len(points), len(Cs)), KERNELS[kernel]
    found = Rungs(np.empty((*cells, len(test))), np.empty(cells, bool), np.empty((*cells, (n + 1) * keep_duals)))
    ladder = Ladder(Cs, cap or max(1_000_000, 200 * n), kind != SIGMOID)
    rows = Rows(train, test, np.where(positive, 1.0, -1.0) * (1 if weights is None else weights))
    shape = n, padded(len(test)), padded(train.shape[1])
    spaces = _kept_workspaces(*shape, threading.get_ident()) if n * sum(shape) < LARGEST_KEPT else _workspaces(*shape)
    _solve_points(*spaces, rows, kind, points, ladder, found)
    return found


def kernel_matrix(support: Array, rows: Array, kernel: str, gamma: float, coef0: float) -> Array:
    """The kernel between support vectors and rows, (support, rows), in float64."""
    out, pairs = (
        aligned((len(support), padded(len(rows))), float),
        new_pairs(len(support), len(rows), rows.shape[1], float),
    )
    support, rows = np.array(support, float, order="C"), np.array(rows, float, order="C")
    if support.shape[1] != rows.shape[1]:
        raise ValueError("the rows and the support vectors differ in their columns")
    _fill(out, pairs, support, rows, KERNELS[kernel], np.array([rows.shape[1], gamma, coef0], float))
    return out[:, : len(rows)]


def _workspaces(n: int, test_rows: int, columns: int) -> tuple[Workspace, Workspace, Face]:
    """Memory is only taken once written to, so the float64 workspace is free until a fit needs it."""
    fast, exact = (
        Workspace(
            new_problem(n, test_rows, dtype), new_pairs(n, n, columns, dtype), new_pairs(n, test_rows, columns, dtype)
        )
        for dtype in (np.float32, np.float64)
    )
    return fast, exact, new_face(n)


@lru_cache(maxsize=16)
def _kept_workspaces(n: int, test_rows: int, columns: int, thread: int) -> tuple[Workspace, Workspace, Face]:
    return _workspaces(n, test_rows, columns)


def _kernels_are_right() -> bool:
    rows = sample(20)[0]
    products, distances = rows @ rows.T, ((rows[:, None] - rows) ** 2).sum(axis=2)
    right = {"rbf": np.exp(-2 * distances), "linear": products, "sigmoid": np.tanh(2 * products - 1)}
    return all(near(kernel_matrix(rows, rows, kernel, 2, -1), right[kernel], 1e-9) for kernel in KERNELS)


def _lanes_are_right() -> bool:
    listed = np.zeros(LANES, np.uint32)
    lists: list[list[int]] = [[2, 5, 9], [], [0, 7, 8, 15], [*range(LANES)]]
    return all(listed[: _list_lanes(listed, np.isin(range(LANES), lanes) * 1.0)].tolist() == lanes for lanes in lists)


@entry(_lanes_are_right)
def _list_lanes(listed: Array, x: Array) -> int:
    return int(append_nonzero(listed, 0, load(x, 0), 0))


def _scores_are_right() -> bool:
    if not _lanes_are_right():  # first, as the solver takes them for indices and would crash on wrong ones
        return False
    rows, positive = sample(124)
    for (kernel, gamma), right in KNOWN_SCORES.items():
        found = solve_grid(rows[4:], positive[4:], rows[:4], kernel, [(3, gamma, KNOWN_COEF0)], [*right])
        if found.capped.any() or not near(found.scores[0], [*right.values()], 0.02):
            return False
    return True


@entry(_kernels_are_right)
def _fill(out: Array, pairs: Pairs, support: Array, rows: Array, kind: int, point: Array) -> None:
    fill_kernel(out, pairs, support, rows, kind, point)


@inner
def _start(space: Workspace, rows: Rows) -> None:
    set_rows(space.problem, rows.signed_weights)
    space.train.depth[0] = space.test.depth[0] = 0


@inner
def _fill_kernels(space: Workspace, rows: Rows, kind: int, point: Array) -> None:
    fill_kernel(space.problem.kernel, space.train, rows.train, rows.train, kind, point)
    fill_kernel(space.problem.test_kernel, space.test, rows.train, rows.test, kind, point)


@entry(_scores_are_right)
def _solve_points(
    fast: Workspace, exact: Workspace, face: Face, rows: Rows, kind: int, points: Array, ladder: Ladder, found: Rungs
) -> None:
    _start(fast, rows)
    _start(exact, rows)
    for p in range(len(points)):
        rungs = Rungs(found.scores[p], found.capped[p], found.duals[p])
        clear(fast.problem.beta, fast.problem.n)
        _fill_kernels(fast, rows, kind, points[p])
        reached = climb(fast.problem, face, ladder, int(np.int64(0)), rungs)
        if reached < len(ladder.Cs):
            _hand_over(fast.problem, exact.problem, face)
            _fill_kernels(exact, rows, kind, points[p])
            climb(exact.problem, face, ladder, reached, rungs)


@inner
def _hand_over(fast: Problem, exact: Problem, face: Face) -> None:
    """Copy beta, bound for bound, and restore sum(beta) = 0 to float64's precision."""
    for p in range(1, face.size[0]):  # a weight such as 0.3 is another number in each precision
        face.low[p], face.high[p] = exact.low[face.member[p]], exact.high[face.member[p]]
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
