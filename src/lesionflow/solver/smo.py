"""LIBSVM's own step: move the pair of variables that gains most (Fan, Chen and Lin 2005)."""

import numpy as np

from lesionflow.native.jit import inner
from lesionflow.native.simd import (
    LANES,
    if_less,
    last_at_largest,
    load,
    maximum,
    minimum,
    scalar,
    smallest,
    spread,
    store,
)
from lesionflow.solver.problem import HUGE, Problem

LEAST_CURVATURE = 1e-12  # LIBSVM's stand-in where the kernel is flat or indefinite


@inner
def smo(problem: Problem, tolerance: float, budget: int) -> tuple[int, bool, float]:
    """Take up to `budget` pair steps. Returns how many, whether the gap is under `tolerance`, and a rough intercept.

    Of equal candidates the last is taken, as in LIBSVM: on an indefinite kernel the route decides the solution.
    """
    kernel, beta, residual, low, high = problem.kernel, problem.beta, problem.residual, problem.low, problem.high
    i, j, step, steps = np.uint32(0), np.uint32(0), scalar(beta, 0), 0
    while True:
        top, bottom, at = spread(beta, -HUGE), spread(beta, HUGE), spread(beta, 0)
        for t in range(0, problem.n, LANES):  # apply the last step and choose i in one pass
            updated = load(residual, t) - step * (load(kernel, (i, t)) - load(kernel, (j, t)))
            store(residual, t, updated)
            rising = if_less(load(beta, t), load(high, t), updated, -HUGE)
            at, top = if_less(rising, top, at, load(problem.position, t)), maximum(top, rising)
            bottom = minimum(bottom, if_less(load(low, t), load(beta, t), updated, HUGE))
        highest, i = last_at_largest(top, at)
        gap = highest - smallest(bottom)
        if gap < tolerance or steps == budget:
            return steps, gap < tolerance, highest - gap / scalar(beta, 2)
        top = spread(beta, 0)
        own = problem.diagonal[i]
        for t in range(0, problem.n, LANES):
            slope = if_less(load(low, t), load(beta, t), maximum(highest - load(residual, t), 0), 0)
            curvature = own + load(problem.diagonal, t) - 2 * load(kernel, (i, t))
            gain = slope * slope / maximum(curvature, LEAST_CURVATURE)
            at, top = if_less(gain, top, at, load(problem.position, t)), maximum(top, gain)
        _, j = last_at_largest(top, at)
        bend = max(own + problem.diagonal[j] - scalar(beta, 2) * kernel[i, j], scalar(beta, LEAST_CURVATURE))
        room_i, room_j = high[i] - beta[i], beta[j] - low[j]
        step = min((highest - residual[j]) / bend, room_i, room_j)
        beta[i] = high[i] if step == room_i else beta[i] + step
        beta[j] = low[j] if step == room_j else beta[j] - step
        steps += 1
