"""One kernel, every C: which step to take when, and when float32 has to hand over to float64."""

import math
from typing import NamedTuple

from lesionflow.arrays import Array
from lesionflow.native.jit import inner
from lesionflow.native.rows import clear
from lesionflow.native.simd import LANES, load, maximum, scalar, spread, store, total
from lesionflow.solver.gradient import move, propose_gradient
from lesionflow.solver.newton import Face, forget, newton_cost, propose_newton
from lesionflow.solver.problem import Problem, intercept, is_single, recompute_residual, subtract_product
from lesionflow.solver.smo import smo

TOLERANCE = 1e-3  # LIBSVM's, on the optimality gap
ROUNDING_SHARE = 0.7  # of the tolerance: where rounding in the kernel could take more, float32 gives up
DRIFT_SHARE = 0.05  # left for the running residual's rounding, at the small Cs where it is trusted
IMBALANCE = 2e-5  # of sum(beta), as a share of one class's sum
RIDGE, LEAST_RIDGE = 1e-6, 1e-7  # of the diagonal: with less, updates of the inverse lose their accuracy
MOST_RESCALED = 0.7  # a multiple nearer 1 is not worth taking every alpha off its bound
SOLVED, CAPPED, TOO_COARSE = range(3)


class Rungs(NamedTuple):
    """What is found at each C."""

    scores: Array  # (C, test rows)
    capped: Array  # (C,)
    duals: Array  # (C, n + 1): sign * alpha, then the intercept; or (C, 0) if they are not wanted


class Ladder(NamedTuple):
    Cs: Array  # ascending
    cap: int  # SMO steps a fit
    convex: bool  # if not, each C is solved from zero by SMO alone, which is LIBSVM's route


@inner
def climb(problem: Problem, face: Face, ladder: Ladder, first: int, found: Rungs) -> int:
    """Solve from Cs[first] up, starting at problem.beta. Returns the first C that this precision could not finish."""
    scale = 1e-300 if ladder.convex else 2.0  # of the kernel; the sigmoid spans -1 to 1
    for i in range(problem.n):
        problem.diagonal[i] = problem.kernel[i, i]
        scale = max(scale, problem.diagonal[i])
    bias = 0.0
    for c in range(first, len(ladder.Cs)):
        C = ladder.Cs[c]
        ridge = scale * RIDGE if is_single(problem) else max(min(scale * RIDGE, 1e-2 / C), scale * LEAST_RIDGE)
        if c == 0 or ridge != face.ridge[0]:  # the inverse from float32 serves float64 too
            forget(face, ridge)
        if not ladder.convex:
            clear(problem.beta, problem.n)
        if c == first or not ladder.convex:
            recompute_residual(problem, C)
        else:
            _step_up(problem, ladder.Cs[c - 1], C)
        outcome = _solve(problem, face, ladder, C, scale, scalar(problem.beta, bias / C))
        if outcome != SOLVED and is_single(problem):
            return c
        level, any_at_C = intercept(problem)
        _record(problem, C, level, found, c)
        found.capped[c], bias = outcome != SOLVED, C * level if ladder.convex else 0.0
        if ladder.convex and outcome == SOLVED and not any_at_C:  # every larger C has this very solution
            _repeat(found, c)
            break
    return len(ladder.Cs)


@inner
def _step_up(problem: Problem, before: float, C: float) -> None:
    """Turn the solution at one C into a start for the next.

    As it is, beta doubles every alpha when C doubles. With few alphas at C, a smaller multiple of it is far closer.
    """
    slopes = bends = spread(problem.beta, 0)
    for t in range(0, problem.n, LANES):
        beta, sign = load(problem.beta, t), load(problem.sign, t)
        slopes, bends = slopes + beta * sign, bends + beta * (sign * (1 / before) - load(problem.residual, t))
    share = 1.0
    if 0 < total(slopes) < MOST_RESCALED * C * total(bends):
        share = scalar(problem.beta, total(slopes) / (C * total(bends)))
    for t in range(0, problem.n, LANES):
        store(problem.beta, t, load(problem.beta, t) * share)
        store(problem.residual, t, load(problem.residual, t) * share + load(problem.sign, t) * (1 / C - share / before))


@inner
def _rounding(problem: Problem, C: float, scale: float, level: float) -> float:
    """How far rounding in the kernel, beta and the residual may shift the gap, as a share of the tolerance."""
    squares = excess = size = spread(problem.beta, 0)
    for t in range(0, problem.n, LANES):
        beta = load(problem.beta, t)
        squares, excess, size = squares + beta * beta, excess + beta, size + maximum(beta, 0)
    if abs(total(excess)) > IMBALANCE * total(size):  # beta has shrunk, and its old rounding errors have not
        return math.inf
    return problem.epsilon * C * (3 * scale * math.sqrt(total(squares)) + 2 * abs(level)) / TOLERANCE


@inner
def _solve(problem: Problem, face: Face, ladder: Ladder, C: float, scale: float, level: float) -> int:
    """Improve beta until the gap, rounding included, is under LIBSVM's tolerance. `level` is a guess."""
    tolerance, length = scalar(problem.beta, TOLERANCE / C * (1 - DRIFT_SHARE)), scalar(problem.beta, 1 / scale)
    spent = waited = budget = 0
    # Whole-vector steps come first, until this kernel has proved hard enough for Newton.
    gradient_steps = 3 if ladder.convex and face.size[0] == 1 else 0
    rechecked, trusted = False, C * scale < 4 and 128 * ladder.Cs[0] > C
    while spent < ladder.cap:
        steps, converged, level = smo(problem, tolerance, budget, ladder.convex, level)
        spent, waited, budget = spent + max(steps, 1), waited + steps, 0
        if converged:
            rounding = _rounding(problem, C, scale, level)
            if trusted or (rechecked and steps == 0):
                return SOLVED
            if rounding > ROUNDING_SHARE:
                return TOO_COARSE
            tolerance, rechecked = scalar(problem.beta, TOLERANCE / C * (1 - rounding)), True
            recompute_residual(problem, C)
            continue
        rechecked = False
        if gradient_steps:
            moved, length = move(problem, propose_gradient(problem, length, level))
            gradient_steps = gradient_steps - 1 if moved >= 32 else 0
            continue
        if waited >= 1024 and _rounding(problem, C, scale, level) > ROUNDING_SHARE:
            return TOO_COARSE
        if ladder.convex and waited >= newton_cost(problem, face):
            propose_newton(problem, face)
            waited = 0
            if move(problem, level)[0] == 0:
                forget(face, face.ridge[0])
            if _rounding(problem, C, scale, level) > ROUNDING_SHARE:
                return TOO_COARSE
        budget = (12 if face.size[0] == 1 else 4) + waited // 4
    return CAPPED


@inner
def _record(problem: Problem, C: float, level: float, found: Rungs, c: int) -> None:
    sums = problem.test_sums
    clear(sums, len(sums))
    subtract_product(sums, problem.test_kernel, problem, problem.beta, False)
    for i in range(found.scores.shape[1]):
        found.scores[c, i] = C * level - C * sums[i]
    if found.duals.shape[1]:
        for i in range(problem.n):
            found.duals[c, i] = C * problem.beta[i]
        found.duals[c, problem.n] = C * level


@inner
def _repeat(found: Rungs, solved: int) -> None:
    for c in range(solved + 1, len(found.capped)):
        found.capped[c] = False
        for i in range(found.scores.shape[1]):
            found.scores[c, i] = found.scores[solved, i]
        for i in range(found.duals.shape[1]):
            found.duals[c, i] = found.duals[solved, i]
