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
def smo(problem: Problem, tolerance: float, budget: int, convex: bool) -> tuple[int, bool, float]:
    """Take up to `budget` pair steps. Returns how many, whether the gap is under `tolerance`, and a rough intercept.

    Of equal candidates the last is taken, as in LIBSVM: on an indefinite kernel the route decides the solution.
    On any other, most steps take the two ends of the gap, which is known at once.
    """
    kernel, beta, residual, low, high = problem.kernel, problem.beta, problem.residual, problem.low, problem.high
    i, j, step, steps = np.uint32(0), np.uint32(0), scalar(beta, 0), 0
    while True:
        top = bottom = spread(beta, -HUGE)
        top_at = bottom_at = spread(beta, 0)
        for t in range(0, problem.n, LANES):  # apply the last step and find the gap in one pass
            updated = load(residual, t) - step * (load(kernel, (i, t)) - load(kernel, (j, t)))
            store(residual, t, updated)
            rising = if_less(load(beta, t), load(high, t), updated, -HUGE)
            falling = if_less(load(low, t), load(beta, t), 0 - updated, -HUGE)
            top_at, top = if_less(rising, top, top_at, load(problem.position, t)), maximum(top, rising)
            bottom_at, bottom = if_less(falling, bottom, bottom_at, load(problem.position, t)), maximum(bottom, falling)
        (highest, i), (depth, j) = last_at_largest(top, top_at), last_at_largest(bottom, bottom_at)
        gap, own = highest + depth, problem.diagonal[i]
        if gap < tolerance or steps == budget:
            return steps, gap < tolerance, highest - gap / scalar(beta, 2)
        if not convex or steps % 8 == 7:
            top = spread(beta, 0)
            for t in range(0, problem.n, LANES):
                slope = if_less(load(low, t), load(beta, t), maximum(highest - load(residual, t), 0), 0)
                curvature = own + load(problem.diagonal, t) - 2 * load(kernel, (i, t))
                gain = slope * slope / maximum(curvature, LEAST_CURVATURE)
                top_at, top = if_less(gain, top, top_at, load(problem.position, t)), maximum(top, gain)
            _, j = last_at_largest(top, top_at)
        bend = max(own + problem.diagonal[j] - scalar(beta, 2) * kernel[i, j], scalar(beta, LEAST_CURVATURE))
        room_i, room_j = high[i] - beta[i], beta[j] - low[j]
        step = min((highest - residual[j]) / bend, room_i, room_j)
        beta[i] = high[i] if step == room_i else beta[i] + step
        beta[j] = low[j] if step == room_j else beta[j] - step
        steps += 1
