"""Active-set Newton steps: the exact minimum over the variables that are off their bounds (the face)."""

from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.native.jit import inner
from lesionflow.native.rows import clear, subtract_symmetric
from lesionflow.native.simd import (
    LANES,
    aligned,
    append_nonzero,
    if_less,
    largest,
    last_at_largest,
    load,
    maximum,
    minimum,
    padded,
    smallest,
    spread,
    store,
    total,
)
from lesionflow.solver.problem import Problem, free_lanes, is_free, is_single

LARGEST_FACE = 2048  # bounds the inverse's memory; SMO alone handles larger faces


class Face(NamedTuple):
    """Slot 0 is the intercept's; slot p > 0 holds the variable member[p]. All in float64, and kept from C to C."""

    size: Array  # one entry: the slots in use
    ridge: Array  # one entry: keeps the system positive in spite of rounding in K. The problem is not changed by it.
    inverse: Array  # of [[0, 1'], [1, K[members, members] + ridge]], kept up to its diagonal blocks
    member: Array
    inside: Array  # by variable: 1 or 0
    position: Array  # 0, 1, 2 ...
    pivot: Array
    right_side: Array
    step: Array
    beta: Array
    low: Array
    high: Array


def new_face(n: int) -> Face:
    capacity = min(n, LARGEST_FACE) + 1
    width = padded(capacity) + LANES
    inverse = aligned((capacity, width + 8), float)  # rows an odd number of cache lines long do not collide
    position, pivot, right_side, step, beta, low, high = aligned((7, width), float)
    position[:] = np.arange(width)
    member, inside = np.zeros(width, np.uint32), aligned((padded(n),), np.float32)
    return Face(
        np.ones(1, int), np.zeros(1), inverse, member, inside, position, pivot, right_side, step, beta, low, high
    )


@inner
def forget(face: Face, ridge: float) -> None:
    for p in range(1, face.size[0]):
        face.inside[face.member[p]] = 0
    for t in range(0, len(face.beta), LANES):
        store(face.right_side, t, 0)
        store(face.beta, t, 0)
        store(face.low, t, 0)
        store(face.high, t, 0)
    face.size[0], face.ridge[0] = 1, ridge


@inner
def newton_cost(problem: Problem, face: Face) -> float:
    """Roughly, in SMO steps. It is counted and never timed, so that results repeat."""
    frees = entering = spread(problem.beta, 0)
    for t in range(0, problem.n, LANES):
        lanes = free_lanes(problem, t)
        frees, entering = frees + lanes, entering + maximum(lanes - load(face.inside, t), 0)
    free, held = total(frees), face.size[0] - 1
    changes = 2 * total(entering) + held - free
    if not 1 < free <= LARGEST_FACE:
        return np.inf
    area = (free * free + free * held + held * held) / 3  # of the inverse, on its way from one size to the other
    step = (problem.n + 100) * (9 + problem.n / 250) * (1 if is_single(problem) else 2)  # large kernels leave the cache
    needed_before = 60 * (held > 0)  # and so will be needed again
    return float((changes + 1) * (2 + 1.2 * area / step) - needed_before)


@inner
def propose_newton(problem: Problem, face: Face) -> None:
    """proposal = the minimum over the free variables, fixing each one that meets a bound on the way."""
    excess, leaving, entering = spread(face.beta, 0), spread(problem.beta, 0), 0
    for t in range(0, problem.n, LANES):
        store(problem.proposal, t, load(problem.beta, t))
        changes = free_lanes(problem, t) - load(face.inside, t)
        excess, leaving = excess + load(problem.beta, t), leaving - minimum(changes, 0)
        entering = append_nonzero(problem.listed, entering, maximum(changes, 0), t)
    slot = face.size[0]
    for _ in range(int(total(leaving))):
        slot -= 1
        while is_free(problem, face.member[slot]):
            slot -= 1
        _leave(face, slot)
    for p in range(entering):
        i = problem.listed[p]
        face.low[face.size[0]], face.high[face.size[0]] = problem.low[i], problem.high[i]
        _enter(face, problem.kernel, i)
    face.right_side[0] = total(excess)  # the step also undoes rounding in sum(beta)
    for p in range(1, face.size[0]):
        i = face.member[p]
        face.right_side[p], face.beta[p] = -problem.residual[i], problem.beta[i]
    clear(face.step, face.size[0])
    _subtract_solution(face.step, face, face.size[0])
    while face.size[0] > 2:
        blocked, fraction = _advance(face)
        if not 0 < blocked < face.size[0]:
            break
        problem.proposal[face.member[blocked]] = face.low[blocked] if face.step[blocked] < 0 else face.high[blocked]
        _fix(face, blocked, fraction)
    _propose(problem, face)


@inner
def _propose(problem: Problem, face: Face) -> None:
    """An ill-conditioned inverse leaves the face slightly off sum = 0. Its roomiest member makes up for that."""
    excess = most = at = spread(face.beta, 0)
    for t in range(0, face.size[0], LANES):
        low, high, position = load(face.low, t), load(face.high, t), load(face.position, t)
        beta = minimum(maximum(load(face.beta, t), low), high)
        store(face.beta, t, beta)
        room = if_less(position, face.size[0], minimum(beta - low, high - beta), 0)
        at, most = if_less(most, room, position, at), maximum(most, room)
    for p in range(1, face.size[0]):
        problem.proposal[face.member[p]] = face.beta[p]
    for t in range(0, problem.n, LANES):
        excess += load(problem.proposal, t)
    largest_room, roomiest = last_at_largest(most, at)
    if abs(total(excess)) < largest_room:
        problem.proposal[face.member[roomiest]] -= total(excess)


@inner
def _advance(face: Face) -> tuple[int, float]:
    """Follow the step to the first bound. Returns that slot (0 if the whole step fits) and the fraction gone."""
    face.step[0], least, at = 0, spread(face.step, 1), spread(face.step, 0)
    for t in range(0, face.size[0], LANES):
        step = load(face.step, t)
        distance = if_less(step, 0, load(face.low, t), load(face.high, t)) - load(face.beta, t)
        room = if_less(step * step, 1e-200, 1, distance / step)
        at, least = if_less(room, least, load(face.position, t), at), minimum(room, least)
    fraction = smallest(least)
    for t in range(0, face.size[0], LANES):
        store(face.beta, t, load(face.beta, t) + load(face.step, t) * fraction)
    return int(largest(if_less(spread(least, fraction), least, 0, at))), fraction


@inner
def _fix(face: Face, slot: int, fraction: float) -> None:
    """Hold a slot's variable where it is, and turn what is left of the step into the smaller face's."""
    _leave(face, slot)
    last, share = face.size[0], face.step[slot] / face.pivot[slot]
    for t in range(0, last + 1, LANES):
        store(face.step, t, (load(face.step, t) - load(face.pivot, t) * share) * (1 - fraction))
    face.step[slot], face.beta[slot], face.step[last] = face.step[last], face.beta[last], 0


@inner
def _subtract_solution(out: Array, face: Face, size: int) -> None:
    """out = -inverse @ right_side, and 0 past `size`."""
    tail = (size - 1) // LANES * LANES
    store(face.right_side, tail, if_less(load(face.position, tail), size, load(face.right_side, tail), 0))
    subtract_symmetric(out, face.inverse, face.right_side, size)
    store(out, tail, if_less(load(face.position, tail), size, load(out, tail), 0))


@inner
def _add_outer(face: Face, scale: float, size: int) -> None:
    for t in range(0, size, LANES):
        factors = load(face.pivot, t) * scale
        for p in range(np.uint64(t), np.uint64(size)):
            store(face.inverse, (p, t), load(face.inverse, (p, t)) + factors * face.pivot[p])


@inner
def _enter(face: Face, kernel: Array, i: int) -> None:
    size, own = face.size[0], kernel[i, i] + face.ridge[0]
    face.member[size], face.inside[i], face.size[0] = i, 1, size + 1
    clear(face.pivot, size + 1)
    clear(face.inverse[size], size + 1)
    if size == 1:
        store(face.inverse, (0, 0), 0)
        face.inverse[0, 0], face.inverse[0, 1], face.inverse[1, 0] = -own, 1, 1
        return
    face.right_side[0] = 1
    for p in range(1, size):
        face.right_side[p] = kernel[i, face.member[p]]
    _subtract_solution(face.pivot, face, size)
    explained = spread(face.pivot, 0)
    for t in range(0, size, LANES):
        explained += load(face.pivot, t) * load(face.right_side, t)
    face.pivot[size] = 1
    _add_outer(face, 1 / max(own + total(explained), face.ridge[0]), size + 1)


@inner
def _leave(face: Face, slot: int) -> None:
    """Take a slot out of the inverse, leaving its row in `pivot`. The last slot takes its place."""
    last = face.size[0] - 1
    for t in range(0, last + 1, LANES):
        store(face.pivot, t, if_less(spread(face.pivot, slot), t, 0, load(face.inverse, (slot, t))))
    for p in range((slot // LANES + 1) * LANES, last + 1):
        face.pivot[p] = face.inverse[p, slot]
    _add_outer(face, -1 / face.pivot[slot], last + 1)
    face.inside[face.member[slot]], face.member[slot], face.size[0] = 0, face.member[last], last
    face.low[slot], face.high[slot] = face.low[last], face.high[last]
    face.inverse[last, slot], face.inverse[last, last] = face.inverse[last, last], 0
    for t in range(0, slot + 1, LANES):
        store(face.inverse, (slot, t), load(face.inverse, (last, t)))
    for p in range(slot // LANES * LANES, last):
        face.inverse[p, slot] = face.inverse[last, p]
    for p in range(last // LANES * LANES, last):
        face.inverse[p, last] = 0
