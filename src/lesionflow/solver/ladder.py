"""One kernel, every C: which step to take when, and when float32 has to hand over to float64."""

from typing import NamedTuple

from lesionflow.arrays import Array
from lesionflow.native.jit import inner
from lesionflow.native.rows import clear
from lesionflow.native.simd import LANES, load, scalar, spread, store, total
from lesionflow.solver.gradient import move, propose_gradient
from lesionflow.solver.newton import Face, forget, newton_cost, propose_newton
from lesionflow.solver.problem import Problem, intercept, is_single, recompute_residual, subtract_product
from lesionflow.solver.rounding import TOLERANCE, drift, rounding
from lesionflow.solver.smo import smo

ROUNDING_SHARE = 0.7  # of the tolerance: where rounding in the kernel could take more, float32 gives up
DRIFT_SHARE = 0.1  # up to here, more steps cost less than recomputing the residual
SPARE = 0.05  # of the tolerance: aiming so far under it, most fits need neither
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
            _step_up(problem, ladder.Cs[c - 1], C, scale)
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
def _step_up(problem: Problem, before: float, C: float, scale: float) -> None:
    """Turn the solution at one C into a start for the next.

    As it is, beta doubles every alpha when C doubles. With few alphas at C, a smaller multiple of it is far closer.
    """
    slopes = bends = squares = spread(problem.beta, 0)
    for t in range(0, problem.n, LANES):
        beta, sign = load(problem.beta, t), load(problem.sign, t)
        slopes, bends = slopes + beta * sign, bends + beta * (sign * (1 / before) - load(problem.residual, t))
        squares += beta * beta
    share = 1.0
    if 0 < total(slopes) < MOST_RESCALED * C * total(bends):
        share = scalar(problem.beta, total(slopes) / (C * total(bends)))
    for t in range(0, problem.n, LANES):
        store(problem.beta, t, load(problem.beta, t) * share)
        store(problem.residual, t, load(problem.residual, t) * share + load(problem.sign, t) * (1 / C - share / before))
    rounded = scale * scale * total(squares) + (2 / before) ** 2  # every beta once, and the residual
    problem.rounded[0] = share * share * (problem.rounded[0] + rounded)


@inner
def _solve(problem: Problem, face: Face, ladder: Ladder, C: float, scale: float, level: float) -> int:
    """Improve beta until the gap, rounding included, is under LIBSVM's tolerance. `level` is a guess."""
    tolerance, length = scalar(problem.beta, TOLERANCE / C * (1 - SPARE)), scalar(problem.beta, 1 / scale)
    spent = uncounted = waited = budget = 0
    # Whole-vector steps come first, until this kernel has proved hard enough for Newton.
    gradient_steps = 3 if ladder.convex and face.size[0] == 1 else 0
    while spent < ladder.cap:
        steps, gap, level = smo(problem, tolerance, budget, ladder.convex, level)
        spent, uncounted, waited, budget = spent + max(steps, 1), uncounted + steps, waited + steps, 0
        if gap < tolerance:
            lasting, gathered = rounding(problem, C, scale, level), drift(problem, C, scale, level, uncounted)
            if lasting > ROUNDING_SHARE:
                return TOO_COARSE
            if max(gap, 0) * C / TOLERANCE + lasting + gathered < 1:
                return SOLVED
            if gathered > DRIFT_SHARE:
                recompute_residual(problem, C)
                gathered = 0
            tolerance, uncounted = scalar(problem.beta, TOLERANCE / C * (1 - lasting - gathered - SPARE)), 0
            continue
        if gradient_steps:
            moved, length = move(problem, propose_gradient(problem, length, level), scale)
            gradient_steps = gradient_steps - 1 if moved >= 32 else 0
            continue
        if waited >= 1024 and rounding(problem, C, scale, level) > ROUNDING_SHARE:
            return TOO_COARSE
        if ladder.convex and waited >= newton_cost(problem, face):
            propose_newton(problem, face)
            waited = 0
            if move(problem, level, scale)[0] == 0:
                forget(face, face.ridge[0])
            if rounding(problem, C, scale, level) > ROUNDING_SHARE:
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
