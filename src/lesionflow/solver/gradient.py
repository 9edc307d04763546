"""Steps that move every variable at once."""

from lesionflow.native.jit import inner
from lesionflow.native.simd import LANES, if_less, load, maximum, minimum, scalar, spread, store, total
from lesionflow.solver.problem import HUGE, Problem, subtract_product


@inner
def propose_gradient(problem: Problem, length: float, level: float) -> float:
    """proposal = clip(beta + length * (residual - level)), at the level that makes it sum to 0, which is returned.

    With the identity for a kernel and length 1 this is the solution, so it serves large gammas well.
    """
    left, right = scalar(problem.beta, -HUGE), scalar(problem.beta, HUGE)
    for _ in range(40):
        excess = free = size = spread(problem.beta, 0)
        for t in range(0, problem.n, LANES):
            target = load(problem.beta, t) + length * (load(problem.residual, t) - level)
            low, high = load(problem.low, t), load(problem.high, t)
            clipped = minimum(maximum(target, low), high)
            store(problem.proposal, t, clipped)
            excess, size = excess + clipped, size + maximum(clipped, 0)
            free += if_less(low, target, if_less(target, high, 1, 0), 0)
        if abs(total(excess)) <= 16 * problem.epsilon * total(size):
            break
        left, right = (level, right) if total(excess) > 0 else (left, level)
        level += total(excess) / (length * max(total(free), scalar(free, 1)))
        if not left < level < right:
            level = (left + right) / scalar(free, 2)
    return level


@inner
def move(problem: Problem, level: float, scale: float) -> tuple[int, float]:
    """Go towards the proposal as far as pays. One that is uphill, off sum = 0 or NaN is refused.

    Returns how many variables moved, and 1 / curvature along the way.
    """
    beta = problem.beta
    for t in range(0, problem.n, LANES):
        store(problem.direction, t, load(problem.proposal, t) - load(beta, t))
        store(problem.change, t, 0)
    moved = subtract_product(problem.change, problem.kernel, problem, problem.direction, True)
    squares = bends = slopes = excess = size = spread(beta, 0)
    for t in range(0, problem.n, LANES):
        direction, proposal = load(problem.direction, t), load(problem.proposal, t)
        squares, bends = squares + direction * direction, bends - direction * load(problem.change, t)
        slopes += direction * (load(problem.residual, t) - level)
        excess, size = excess + proposal, size + maximum(proposal, 0)
    slope, curvature = total(slopes), max(total(bends), scalar(beta, 2 * problem.epsilon) * total(squares))
    if not (slope > 0 and abs(total(excess)) <= 32 * problem.epsilon * total(size)):
        return 0, scalar(beta, 0)
    step = scalar(beta, 1) if 2 * slope > curvature else slope / curvature
    for t in range(0, problem.n, LANES):
        reached = load(problem.proposal, t) if step == 1 else load(beta, t) + step * load(problem.direction, t)
        store(beta, t, minimum(maximum(reached, load(problem.low, t)), load(problem.high, t)))
        store(problem.residual, t, load(problem.residual, t) + step * load(problem.change, t))
    # Where the rows are sorted by class, the product's partial sums grow to half of sum |direction|.
    problem.rounded[0] += (step * scale * moved) ** 2 * total(squares) / 12
    return moved, total(squares) / curvature
