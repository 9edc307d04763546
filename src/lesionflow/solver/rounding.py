"""How far rounding may have shifted the optimality gap that the solver sees, as shares of the tolerance."""

import math

from lesionflow.native.jit import inner
from lesionflow.native.simd import LANES, load, maximum, spread, total
from lesionflow.solver.problem import Problem, largest_beta

TOLERANCE = 1e-3  # LIBSVM's, on the optimality gap
IMBALANCE = 2e-5  # of sum(beta), as a share of one class's sum
SAFETY = 3  # independent errors add up as a root of squares, which this multiple of it covers


@inner
def rounding(problem: Problem, C: float, scale: float, level: float) -> float:
    """What rounding in the kernel, beta and the residual may hide, even once the residual is recomputed."""
    squares = excess = size = spread(problem.beta, 0)
    for t in range(0, problem.n, LANES):
        beta = load(problem.beta, t)
        squares, excess, size = squares + beta * beta, excess + beta, size + maximum(beta, 0)
    if abs(total(excess)) > IMBALANCE * total(size):  # beta has shrunk, and its old rounding errors have not
        return math.inf
    return problem.epsilon * C * (SAFETY * scale * math.sqrt(total(squares)) + 2 * abs(level)) / TOLERANCE


@inner
def drift(problem: Problem, C: float, scale: float, level: float, steps: int) -> float:
    """What the running residual has gathered since it was recomputed, with the `steps` not yet counted.

    A step rounds each residual twice, and four betas.
    """
    problem.rounded[0] += steps * (2 * (abs(level) + 1 / C) ** 2 + 4 * (scale * largest_beta(problem)) ** 2)
    return problem.epsilon * C * SAFETY * math.sqrt(problem.rounded[0]) / TOLERANCE
