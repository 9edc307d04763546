"""Lasso and elastic-net logistic regression up a ladder of C, by Newton's method on the terms in use.

It minimises the weighted log loss + sum(l1 |w| + l2 w^2 / 2) over the terms, which are each output's weight on each
column. Each Newton step solves its quadratic model exactly, by an active set: coordinate descent crawls on near-copies
of a column.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.native.jit import entry, inner
from lesionflow.native.known_answers import near
from lesionflow.native.rows import add_scaled, clear, dot
from lesionflow.native.simd import LANES, aligned, load, padded, store
from lesionflow.solver.active_set import Face, Quadratic, enter, new_face, slopes_at_goal, solve_on_face
from lesionflow.solver.softmax import Truth, known_problems, log_loss, truth_of

MOST_STEPS = 200
TOLERANCE = 1e-6  # on each term's optimality condition, in units of sqrt(rows): above float32's rounding of a copy
FREE_RIDGE = 1e-3  # keeps unpenalised weights finite if they part the classes, and unique for a category's levels
FIRST_ROOM = 128  # for terms in use; it doubles as needed
KNOWN_WEIGHTS = (  # scikit-learn's LogisticRegression(C=0.5, l1_ratio=0.8, solver="saga") on `known_problems`
    [(1.69624, 0.58939, -0.32568)],
    [(-0.30559, -1.12292, 0.03795), (0.0, 0.0, 0.0), (0.86589, 1.92134, 0.0)],
)


class Data(NamedTuple):
    n: int
    truth: Truth
    penalised: Array  # by term


class State(NamedTuple):
    """All but the logits are by term."""

    logits: Array  # (outputs, padded n)
    solution: Array
    gradient: Array  # of the loss
    l1: Array
    waiting: Array  # terms at 0 that want to leave it


def solve_lasso(
    train: Array, labels: Array, weights: Array, Cs: Sequence[float], l1_ratio: float = 1.0, free: int = 0
) -> tuple[Array, Array]:
    """For each C the intercept and weights of each output, (Cs, outputs, 1 + columns), and whether it hit the cap.

    C and `l1_ratio` are scikit-learn's. The first `free` columns are not penalised.
    """
    n, width, truth = len(train), train.shape[1] + 1, truth_of(labels, weights)
    outputs = len(truth.targets)
    terms, columns = outputs * width, aligned((width, padded(n)), float)
    columns[0, :n], columns[1:, :n] = 1, train.T
    output, column = np.divmod(np.arange(terms), width)
    data = Data(n, truth, column > free)
    solutions, capped, room = np.empty((len(Cs), terms)), np.empty(len(Cs), bool), FIRST_ROOM
    while True:
        logits, residuals, shift, scratch = aligned((4, outputs, padded(n)), float)
        curvatures, (solution, gradient, l1, goal) = aligned((outputs, outputs, padded(n)), float), np.zeros((4, terms))
        l2 = np.where(column > 0, FREE_RIDGE, 0.0)
        model = Quadratic(columns, output, column, l2, goal, residuals, curvatures, shift, scratch)
        state, face = State(logits, solution, gradient, l1, np.empty(terms, np.int64)), new_face(min(room, terms))
        if _climb(data, state, model, face, np.array(Cs, float), float(l1_ratio), solutions, capped):
            break
        room *= 2
    solutions = solutions.reshape(len(Cs), outputs, width)
    if outputs > 1:  # a shift of all the intercepts changes no probability
        solutions[:, :, 0] -= solutions[:, :, 0].mean(axis=1, keepdims=True)
    return solutions, capped


def _weights_are_right() -> bool:
    fits = [solve_lasso(rows, labels, np.ones(len(rows)), [0.2, 0.5], 0.8) for rows, labels in known_problems()]
    return all(
        not capped.any() and near(solutions[-1, :, 1:], right, 1e-3)
        for (solutions, capped), right in zip(fits, KNOWN_WEIGHTS, strict=True)
    )


@entry(_weights_are_right)
def _climb(
    data: Data, state: State, model: Quadratic, face: Face, Cs: Array, l1_ratio: float, solutions: Array, capped: Array
) -> bool:
    """Returns whether the face had room."""
    tolerance, loss = TOLERANCE * math.sqrt(data.n), _loss(data, state, model, 0.0)
    for c in range(len(Cs)):
        for term in range(len(state.l1)):
            if data.penalised[term]:
                state.l1[term], model.l2[term] = l1_ratio / Cs[c], (1 - l1_ratio) / Cs[c]
        capped[c] = True
        for _ in range(MOST_STEPS):
            if _violation(state, model) <= tolerance:
                capped[c] = False
                break
            if not _find_goal(state, model, face, tolerance / 2):
                return False
            loss = _step(data, state, model, loss)
        for term in range(len(state.solution)):
            solutions[c, term] = state.solution[term]
    return True


@inner
def _loss(data: Data, state: State, model: Quadratic, length: float) -> float:
    """So far towards the goal, where it also leaves the residuals and curvatures."""
    value = log_loss(data.truth, state.logits, model.shift, length, model.scratch)
    for o in range(len(state.logits)):
        for t in range(0, data.n, LANES):
            weights, probability = load(data.truth.weights, t), load(model.scratch, (o, t))
            store(model.residuals, (o, t), weights * (probability - load(data.truth.targets, (o, t))))
            for other in range(len(state.logits)):
                slope = probability * (int(o == other) - load(model.scratch, (other, t)))
                store(model.curvatures, (o, other, t), weights * slope)
    return value


@inner
def _violation(state: State, model: Quadratic) -> float:
    """The largest breach of the optimality conditions. It leaves the gradient in the state."""
    worst = 0.0
    for term in range(len(state.solution)):
        weight, slope = (
            state.solution[term],
            dot(model.columns[model.column[term]], model.residuals[model.output[term]]),
        )
        held = abs(slope + model.l2[term] * weight + math.copysign(state.l1[term], weight))
        state.gradient[term], worst = slope, max(worst, held if weight else abs(slope) - state.l1[term])
    return worst


@inner
def _find_goal(state: State, model: Quadratic, face: Face, tolerance: float) -> bool:
    """Minimise the model over the terms in use and those that want to be. Returns whether the face had room."""
    size = waiting = 0
    for o in range(len(model.shift)):
        clear(model.shift[o], model.shift.shape[1])
    for term in range(len(state.solution)):
        weight = state.solution[term]
        model.goal[term] = weight
        if weight or state.l1[term] == 0:
            if size == len(face.members):
                return False
            pull = math.copysign(state.l1[term], weight)
            size = enter(model, face, size, term, pull, state.gradient[term] + model.l2[term] * weight + pull)
        elif abs(state.gradient[term]) > state.l1[term] + tolerance:
            state.waiting[waiting] = term
            waiting += 1
    while True:
        size = solve_on_face(model, face, size)
        slopes_at_goal(model)
        best, breach, slope = -1, 0.0, 0.0
        for place in range(waiting):
            term = state.waiting[place]
            if term >= 0:
                found = dot(model.columns[model.column[term]], model.scratch[model.output[term]])
                if abs(found) - state.l1[term] > breach + tolerance:  # so of copies, the first is taken
                    best, breach, slope = place, abs(found) - state.l1[term], found
        if best < 0:
            return True
        if size == len(face.members):
            return False
        term = state.waiting[best]
        state.waiting[best] = -1
        size = enter(model, face, size, term, -math.copysign(state.l1[term], slope), math.copysign(breach, slope))


@inner
def _step(data: Data, state: State, model: Quadratic, loss: float) -> float:
    """Move towards the goal as far as pays. Returns the new loss."""
    start, length = loss + _penalty(state, model, 0.0), 1.0
    promised = loss + _penalty(state, model, 1.0) - start
    for o in range(len(model.shift)):
        promised += dot(model.residuals[o], model.shift[o])
    while True:
        loss = _loss(data, state, model, length)
        allowed = start * (1 + 1e-13) + 1e-4 * length * min(promised, 0.0)  # the last steps gain less than rounding
        if loss + _penalty(state, model, length) <= allowed or length < 1e-10:
            break
        length /= 2
    for term in range(len(state.solution)):
        state.solution[term] += length * (model.goal[term] - state.solution[term])
    for o in range(len(model.shift)):
        add_scaled(state.logits[o], model.shift[o], length)
    return loss


@inner
def _penalty(state: State, model: Quadratic, length: float) -> float:
    value = 0.0
    for term in range(len(state.solution)):
        weight = state.solution[term] + length * (model.goal[term] - state.solution[term])
        if weight:
            value += state.l1[term] * abs(weight) + model.l2[term] / 2 * weight * weight
    return value
