"""The state of one fit, in one precision, and what can be read off it."""

from typing import Any, NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.native.jit import inner
from lesionflow.native.rows import subtract_rows, subtract_symmetric
from lesionflow.native.simd import (
    LANES,
    aligned,
    append_nonzero,
    if_less,
    largest,
    load,
    maximum,
    minimum,
    padded,
    scalar,
    smallest,
    spread,
    store,
    total,
)

HUGE = 1e30
FITS_FIRST_CACHE = 100  # rows of a kernel; for a larger one, reading only half of it pays


class Problem(NamedTuple):
    """Vectors have one entry a training row, then padding with low = high = 0, which no step can move."""

    n: int
    tag_mask: int  # the bits that can number a row
    epsilon: float  # the rounding unit of this precision
    kernel: Array  # (n, padded n)
    diagonal: Array
    sign: Array
    low: Array
    high: Array
    beta: Array
    residual: Array  # sign / C - K beta
    rounded: Array  # one entry: the sum of squares of the numbers rounded on the way to `residual`
    position: Array  # 0, 1, 2 ...
    proposal: Array  # a point that `move` may go to
    direction: Array
    change: Array  # of the residual along `direction`
    listed: Array  # of rows, for whoever needs a list
    exact: Array  # always float64
    test_kernel: Array  # (n, padded test rows)
    test_sums: Array


def new_problem(n: int, test_rows: int, dtype: type[np.floating]) -> Problem:
    width = padded(n)
    vectors = ["diagonal", "sign", "low", "high", "beta", "residual", "position"]
    vectors += ["proposal", "direction", "change"]
    problem = Problem(
        n=n,
        tag_mask=2 ** (width - 1).bit_length() - 1,
        epsilon=float(np.finfo(dtype).eps) / 2,
        kernel=aligned((n, width), dtype),
        rounded=np.zeros(1),
        listed=aligned((width,), np.uint32),
        exact=aligned((width,), np.float64),
        test_kernel=aligned((n, padded(test_rows)), dtype),
        test_sums=aligned((padded(test_rows),), dtype),
        **dict(zip(vectors, aligned((len(vectors), width), dtype), strict=True)),
    )
    problem.position[:] = np.arange(width)
    return problem


@inner
def set_rows(problem: Problem, signed_weights: Array) -> None:
    """A row's weight, with the sign of its class."""
    for i in range(problem.n):
        weight = signed_weights[i]
        problem.sign[i], problem.low[i], problem.high[i] = 1 if weight > 0 else -1, min(weight, 0), max(weight, 0)


@inner
def subtract_product(out: Array, matrix: Array, problem: Problem, x: Array, symmetric: bool) -> int:
    """out -= x @ matrix. Returns the number of non-zero entries of x, which is what it costs."""
    count = 0
    for t in range(0, problem.n, LANES):
        count = append_nonzero(problem.listed, count, load(x, t), t)
    if symmetric and problem.n > FITS_FIRST_CACHE and 3 * count > 2 * problem.n:
        subtract_symmetric(out, matrix, x, problem.n)
    else:
        subtract_rows(out, matrix, problem.listed, x, count, len(out))
    return count


@inner
def recompute_residual(problem: Problem, C: float) -> None:
    """Rid the residual of the rounding that its updates have gathered."""
    for t in range(0, problem.n, LANES):
        store(problem.exact, t, spread(problem.exact, 1 / C) * load(problem.sign, t))
    subtract_product(problem.exact, problem.kernel, problem, problem.beta, True)
    for t in range(0, problem.n, LANES):
        store(problem.residual, t, load(problem.exact, t))
    problem.rounded[0] = 0


@inner
def is_single(problem: Problem) -> bool:
    """Whether it is in float32."""
    return problem.epsilon > 1e-10


@inner
def is_free(problem: Problem, i: int) -> bool:
    return bool((problem.low[i] < problem.beta[i]) & (problem.beta[i] < problem.high[i]))


@inner
def free_lanes(problem: Problem, t: int) -> Any:
    """1 for each variable from t on that is off its bounds, else 0."""
    beta = load(problem.beta, t)
    return if_less(load(problem.low, t), beta, if_less(beta, load(problem.high, t), 1, 0), 0)


@inner
def largest_beta(problem: Problem) -> Any:
    """In size."""
    most = spread(problem.beta, 0)
    for t in range(0, problem.n, LANES):
        most = maximum(most, load(problem.beta, t) * load(problem.sign, t))
    return largest(most)


@inner
def intercept(problem: Problem) -> tuple[float, bool]:
    """LIBSVM's intercept over C, and whether any alpha is at C.

    It is the mean residual of the free variables or, with none, the middle of the range allowed.
    A variable a rounding error away from a bound counts as on it.
    """
    free = free_sum = at_C = spread(problem.beta, 0)
    margin = spread(problem.beta, largest_beta(problem) * (1000 * problem.epsilon))
    top, bottom = spread(problem.beta, -HUGE), spread(problem.beta, HUGE)
    for t in range(0, problem.n, LANES):
        beta, residual = load(problem.beta, t), load(problem.residual, t)
        can_rise = if_less(beta + margin, load(problem.high, t), 1, 0)
        can_fall = if_less(load(problem.low, t), beta - margin, 1, 0)
        free, free_sum = free + can_rise * can_fall, free_sum + can_rise * can_fall * residual
        top = maximum(top, if_less(can_rise, 1, -HUGE, residual))
        bottom = minimum(bottom, if_less(can_fall, 1, HUGE, residual))
        at_C += if_less(load(problem.sign, t), 0, 1 - can_fall, 1 - can_rise) * beta * beta
    middle = (largest(top) + smallest(bottom)) / scalar(top, 2)
    return total(free_sum) / total(free) if total(free) else middle, total(at_C) > 0
