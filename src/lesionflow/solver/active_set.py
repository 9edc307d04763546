"""The lasso's quadratic model on the terms in use, with a Cholesky factor that follows them in and out."""

import math
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.native.jit import inner
from lesionflow.native.rows import add_scaled, clear, dot
from lesionflow.native.simd import LANES, aligned, load, padded, spread, store, total

DAMPING = 1e-10  # of the diagonal, so that dependent columns have a factor. It alters steps, but not where they end.


class Quadratic(NamedTuple):
    """The loss near the current weights, and the search for its minimum."""

    columns: Array  # (1 + columns, padded n); the first is the intercept's
    output: Array  # of each term, as are the next three
    column: Array
    l2: Array
    goal: Array  # the best weights so far
    residuals: Array  # (outputs, padded n): the loss's slope in each logit
    curvatures: Array  # (outputs, outputs, padded n)
    shift: Array  # of the logits, from the current weights to the goal
    scratch: Array


class Face(NamedTuple):
    """The terms in use, by their place among them."""

    members: Array
    pulls: Array  # the slope of a member's l1 penalty on its side of 0
    slopes: Array  # of the model with its penalties, at the goal
    step: Array
    factor: Array  # lower triangular


def new_face(room: int) -> Face:
    pulls, slopes, step = aligned((3, padded(room)), float)
    return Face(np.empty(room, np.int64), pulls, slopes, step, aligned((room, padded(room)), float))


@inner
def _leading_dot(row: Array, x: Array, count: int) -> float:
    """Over the first `count`, where `x` is 0 from there to the end of its vector."""
    sums = spread(x, 0)
    for t in range(0, count, LANES):
        sums += load(row, t) * load(x, t)
    return float(total(sums))


@inner
def slopes_at_goal(model: Quadratic) -> None:
    """The model's slope in each logit, into the scratch."""
    for o in range(len(model.shift)):
        for t in range(0, model.shift.shape[1], LANES):
            slopes = load(model.residuals, (o, t))
            for other in range(len(model.shift)):
                slopes += load(model.curvatures[o], (other, t)) * load(model.shift, (other, t))
            store(model.scratch, (o, t), slopes)


@inner
def enter(model: Quadratic, face: Face, size: int, term: int, pull: float, slope: float) -> int:
    """Returns the new size."""
    own, curvatures = model.columns[model.column[term]], model.curvatures[model.output[term]]
    for o in range(len(curvatures)):
        for t in range(0, len(own), LANES):
            store(model.scratch, (o, t), load(own, t) * load(curvatures, (o, t)))
    row = face.factor[size]
    clear(row, size + 1)
    for place in range(size):
        member = face.members[place]
        product = dot(model.columns[model.column[member]], model.scratch[model.output[member]])
        row[place] = (product - _leading_dot(face.factor[place], row, place)) / face.factor[place, place]
    diagonal = dot(own, model.scratch[model.output[term]]) + model.l2[term]
    row[size] = math.sqrt(max(diagonal - _leading_dot(row, row, size), DAMPING * max(diagonal, 1.0)))
    face.members[size], face.pulls[size], face.slopes[size] = term, pull, slope
    return size + 1


@inner
def _leave(face: Face, size: int, place: int) -> None:
    """The later rows move up, and rotations make the factor triangular again."""
    factor = face.factor
    for a in range(place, size - 1):
        face.members[a], face.pulls[a], face.slopes[a] = face.members[a + 1], face.pulls[a + 1], face.slopes[a + 1]
        for b in range(a + 2):
            factor[a, b] = factor[a + 1, b]
    for b in range(place, size - 1):
        length = math.sqrt(factor[b, b] ** 2 + factor[b, b + 1] ** 2)
        cosine, sine = factor[b, b] / length, factor[b, b + 1] / length
        for a in range(b, size - 1):
            left, right = factor[a, b], factor[a, b + 1]
            factor[a, b], factor[a, b + 1] = cosine * left + sine * right, cosine * right - sine * left
        factor[b, b + 1] = 0


@inner
def solve_on_face(model: Quadratic, face: Face, size: int) -> int:
    """Move the goal to the model's minimum, dropping each member that reaches 0 on the way. Returns the new size."""
    factor, step, weights = face.factor, face.step, model.goal
    while True:
        clear(step, size)
        for a in range(size):
            step[a] = (-face.slopes[a] - _leading_dot(factor[a], step, a)) / factor[a, a]
        for a in range(size - 1, -1, -1):
            solved = step[a] / factor[a, a]
            for t in range(0, a, LANES):
                store(step, t, load(step, t) - load(factor, (a, t)) * solved)
            step[a] = solved
        length, blocking = 1.0, -1
        for a in range(size):
            if face.pulls[a] * step[a] < 0 and abs(weights[face.members[a]]) < length * abs(step[a]):
                length, blocking = abs(weights[face.members[a]] / step[a]), a
        for a in range(size):
            term = face.members[a]
            weights[term] += length * step[a]
            face.slopes[a] *= 1 - length
            add_scaled(model.shift[model.output[term]], model.columns[model.column[term]], length * step[a])
        if blocking < 0:
            return size
        weights[face.members[blocking]] = 0
        _leave(face, size, blocking)
        size -= 1
