"""Steps that move one pair of variables, as LIBSVM's do (Fan, Chen and Lin 2005)."""

import numpy as np

from lesionflow.native.jit import inner
from lesionflow.native.simd import (
    LANES,
    if_less,
    largest,
    last_at_largest,
    load,
    maximum,
    minimum,
    scalar,
    smallest,
    spread,
    store,
    tag_of,
    tagged,
)
from lesionflow.solver.problem import HUGE, Problem

LEAST_CURVATURE = 1e-12  # LIBSVM's stand-in where the kernel is flat or indefinite
CAREFUL = 32  # one step in so many looks for the partner that gains most. The others take the two ends of the gap.
LONG = 256  # steps: a problem that is given so many is badly conditioned, and every step is careful


@inner
def smo(problem: Problem, tolerance: float, budget: int, convex: bool, level: float) -> tuple[int, float, float]:
    """Take up to `budget` pair steps, until the gap is under `tolerance`. Returns how many, the gap and a new `level`.

    That is a rough intercept. A step moves the pair (i, j), and then a runner-up (p, q) that the same pass found.
    On an indefinite kernel the route decides the solution, so every step is LIBSVM's.
    """
    kernel, beta, residual, low, high = problem.kernel, problem.beta, problem.residual, problem.low, problem.high
    i = j = p = q = np.uint32(0)
    step = second = scalar(beta, 0)
    steps, centre = 0, scalar(beta, level)
    mask, blur = problem.tag_mask, scalar(beta, 4 * problem.epsilon * problem.tag_mask)
    least, most = tagged(spread(beta, -HUGE), 0, mask), tagged(spread(beta, HUGE), 0, mask)
    while True:
        top, bottom, other_top, other_bottom = least, most, least, most  # the two take turns
        for t in range(0, problem.n, LANES):  # apply the last step and find the ends of the gap in one pass
            updated = load(residual, t) - step * (load(kernel, (i, t)) - load(kernel, (j, t)))
            updated -= second * (load(kernel, (p, t)) - load(kernel, (q, t)))
            store(residual, t, updated)
            marked = tagged(updated - centre, t, mask)
            top, other_top = maximum(if_less(load(beta, t), load(high, t), marked, least), other_top), top
            bottom, other_bottom = minimum(if_less(load(low, t), load(beta, t), marked, most), other_bottom), bottom
        a, b, c, d = largest(top), largest(other_top), smallest(bottom), smallest(other_bottom)
        i, j, p, q = tag_of(max(a, b), mask), tag_of(min(c, d), mask), tag_of(min(a, b), mask), tag_of(max(c, d), mask)
        highest, lowest = residual[i], residual[j]
        hidden = blur * (abs(highest - centre) + abs(lowest - centre))  # by so much the tags may have missed the ends
        gap, centre = highest - lowest + hidden, (highest + lowest) / scalar(beta, 2)
        if gap < tolerance or steps == budget:
            return steps, gap, centre
        step = second = scalar(beta, 0)
        steps += 1
        if highest <= lowest:  # only the blur is left, and a pass around the new centre sees through it
            continue
        if not convex or budget > LONG or steps % CAREFUL == 0:
            j = _best_partner(problem, i)
        step = _move_pair(problem, i, j, highest - residual[j])
        if convex and p != q:
            slope = residual[p] - residual[q] - step * (kernel[i, p] - kernel[j, p] - kernel[i, q] + kernel[j, q])
            second = _move_pair(problem, p, q, max(slope, scalar(beta, 0)))


@inner
def _move_pair(problem: Problem, i: np.uint32, j: np.uint32, slope: float) -> float:
    """Raise beta[i] and lower beta[j] as far as pays, and return how far. The residual is left to the caller."""
    beta, high, low = problem.beta, problem.high[i], problem.low[j]
    bend = problem.diagonal[i] + problem.diagonal[j] - scalar(beta, 2) * problem.kernel[i, j]
    reach = scalar(beta, 1) / max(bend, scalar(beta, LEAST_CURVATURE))  # divided while the slope is on its way
    first, second = beta[i], beta[j]
    step: float = min(min(high - first, second - low), slope * reach)
    raised, lowered = first + step, second - step
    beta[i], beta[j] = high if step == high - first else raised, low if step == second - low else lowered
    return step


@inner
def _best_partner(problem: Problem, i: np.uint32) -> np.uint32:
    """Of equal candidates the last is taken, as in LIBSVM."""
    top = at = spread(problem.beta, 0)
    highest, own = problem.residual[i], problem.diagonal[i]
    for t in range(0, problem.n, LANES):
        slope = maximum(highest - load(problem.residual, t), 0)
        slope = if_less(load(problem.low, t), load(problem.beta, t), slope, 0)
        curvature = own + load(problem.diagonal, t) - 2 * load(problem.kernel, (i, t))
        gain = slope * slope / maximum(curvature, LEAST_CURVATURE)
        at, top = if_less(gain, top, at, load(problem.position, t)), maximum(top, gain)
    return np.uint32(last_at_largest(top, at)[1])
