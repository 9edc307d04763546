"""Ridge logistic regression up a ladder of C, by Newton's method with conjugate gradients.

It minimises |w|^2 / (2 C) + the weighted log loss.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.native.jit import entry, inner
from lesionflow.native.known_answers import near
from lesionflow.native.rows import add_scaled, clear, dot, subtract_rows
from lesionflow.native.simd import LANES, aligned, load, padded, spread, store
from lesionflow.solver.softmax import Truth, known_problems, log_loss, truth_of

MOST_STEPS = 200
TOLERANCE = 1e-9  # on the Newton decrement, as a share of the objective
KNOWN_WEIGHTS = (  # scikit-learn's LogisticRegression(C=2) on `known_problems`
    [(2.4464, 1.31754, -0.90351)],
    [(-1.29431, -2.40497, 0.5749), (-0.19969, -0.29615, -0.243), (1.494, 2.70112, -0.3319)],
)


class Data(NamedTuple):
    rows: Array  # (n, padded width); column 0 is the intercept's
    columns: Array  # the transpose, padded
    squares: Array  # rows ** 2
    counting: Array  # 0, 1, 2 ...
    truth: Truth


class State(NamedTuple):
    """The first six are (outputs, padded width), the others (outputs, padded n)."""

    solution: Array
    step: Array
    remainder: Array  # of the Newton equation
    direction: Array
    product: Array
    preconditioner: Array
    logits: Array
    shift: Array  # of the logits, along a step or direction
    probabilities: Array
    pull: Array


def solve_logistic(train: Array, labels: Array, weights: Array, Cs: Sequence[float]) -> tuple[Array, Array]:
    """For each C the intercept and weights of each output, (Cs, outputs, 1 + columns), and whether it hit the cap."""
    n, width, truth = len(train), train.shape[1] + 1, truth_of(labels, weights)
    outputs = len(truth.targets)
    rows, columns = aligned((n, padded(width)), float), aligned((width, padded(n)), float)
    rows[:, 0], rows[:, 1:width] = 1, train
    columns[:, :n] = rows[:, :width].T
    data = Data(rows, columns, rows**2, np.arange(max(n, width), dtype=np.uint32), truth)
    state = State(*aligned((6, outputs, padded(width)), float), *aligned((4, outputs, padded(n)), float))
    solutions, capped = np.empty((len(Cs), outputs, width)), np.empty(len(Cs), bool)
    _climb(data, state, np.array(Cs, float), solutions, capped)
    return solutions, capped


def _weights_are_right() -> bool:
    fits = [solve_logistic(rows, labels, np.ones(len(rows)), [0.5, 2]) for rows, labels in known_problems()]
    return all(
        not capped.any() and near(solutions[-1, :, 1:], right, 1e-3)
        for (solutions, capped), right in zip(fits, KNOWN_WEIGHTS, strict=True)
    )


@entry(_weights_are_right)
def _climb(data: Data, state: State, Cs: Array, solutions: Array, capped: Array) -> None:
    for c in range(len(Cs)):
        capped[c] = not _minimise(data, state, 1 / Cs[c])
        for o in range(solutions.shape[1]):
            for j in range(solutions.shape[2]):
                solutions[c, o, j] = state.solution[o, j]


@inner
def _minimise(data: Data, state: State, penalty: float) -> bool:
    length = 0.0
    objective = _objective(data, state, penalty, length)
    for _ in range(MOST_STEPS):
        decrement = _newton_step(data, state, penalty, objective)
        _to_rows(data, state.step, state.shift)
        length, done = 1.0, decrement <= TOLERANCE * objective
        reached = _objective(data, state, penalty, length)
        while reached > objective - 1e-4 * length * decrement and length > 1e-10 and not done:
            length /= 2
            reached = _objective(data, state, penalty, length)
        _add(state.solution, state.step, length)
        _add(state.logits, state.shift, -length)
        objective = reached
        if done:
            return True
    return False


@inner
def _objective(data: Data, state: State, penalty: float, length: float) -> float:
    """At solution + length * step, whose probabilities it leaves in the state."""
    squares = 0.0
    for o in range(len(state.step)):
        for t in range(0, len(data.columns), LANES):
            store(state.product, (o, t), load(state.solution, (o, t)) + load(state.step, (o, t)) * length)
        state.product[o, 0] = 0
        squares += dot(state.product[o], state.product[o])
    return penalty / 2 * squares + log_loss(data.truth, state.logits, state.shift, -length, state.probabilities)


@inner
def _newton_step(data: Data, state: State, penalty: float, objective: float) -> float:
    """Solve Hessian * step = -gradient, the more exactly the nearer the minimum. Returns -gradient . step."""
    outputs, n, width = len(state.logits), len(data.rows), len(data.columns)
    _precondition(data, state, penalty)
    for o in range(outputs):
        clear(state.step[o], width)
        clear(state.direction[o], width)
        for t in range(0, n, LANES):
            errors = load(state.probabilities, (o, t)) - load(data.truth.targets, (o, t))
            store(state.pull, (o, t), load(data.truth.weights, t) * errors)
    _to_columns(data, state.pull, state.solution, penalty, state.remainder)
    decrement, last, goal = 0.0, np.inf, 0.0
    for iteration in range(10 * outputs * width):
        size = 0.0
        for o in range(outputs):
            for t in range(0, width, LANES):
                store(state.product, (o, t), load(state.remainder, (o, t)) / load(state.preconditioner, (0, t)))
            size += dot(state.product[o], state.remainder[o])
        if iteration == 0:
            goal = max(size * min(0.01, max(math.sqrt(size / objective), 1e-4)), objective * TOLERANCE**2)
        if size <= goal:
            break
        for o in range(outputs):
            for t in range(0, width, LANES):
                kept = load(state.direction, (o, t)) * (size / last)
                store(state.direction, (o, t), load(state.product, (o, t)) + kept)
        curvature = _times_hessian(data, state, penalty)
        if not curvature > 0:
            break
        _add(state.step, state.direction, size / curvature)
        _add(state.remainder, state.product, size / curvature)
        decrement, last = decrement + size * size / curvature, size
    return decrement


@inner
def _precondition(data: Data, state: State, penalty: float) -> None:
    """The Hessian's diagonal, averaged over the outputs: one each would stir up their common shift, which is flat."""
    for t in range(0, len(data.rows), LANES):
        variance = spread(state.pull, 0)
        for o in range(len(state.pull)):
            variance += load(state.probabilities, (o, t)) * (1 - load(state.probabilities, (o, t)))
        store(state.pull, (0, t), load(data.truth.weights, t) * variance / -len(state.pull))
    for t in range(0, len(data.columns), LANES):
        store(state.preconditioner, (0, t), penalty)
    subtract_rows(
        state.preconditioner[0], data.squares, data.counting, state.pull[0], len(data.rows), len(data.columns)
    )


@inner
def _times_hessian(data: Data, state: State, penalty: float) -> float:
    """product = -Hessian * direction. Returns the curvature along the direction."""
    _to_rows(data, state.direction, state.shift)
    for t in range(0, len(data.rows), LANES):
        mean = spread(state.shift, 0)
        for o in range(len(state.shift)):
            mean += load(state.probabilities, (o, t)) * load(state.shift, (o, t))
        for o in range(len(state.shift)):
            weighted = load(data.truth.weights, t) * load(state.probabilities, (o, t))
            store(state.pull, (o, t), weighted * (mean - load(state.shift, (o, t))))
    _to_columns(data, state.pull, state.direction, penalty, state.product)
    curvature = 0.0
    for o in range(len(state.shift)):
        curvature -= dot(state.direction[o], state.product[o])
    return curvature


@inner
def _to_rows(data: Data, weights: Array, out: Array) -> None:
    """out = -(the logits of these weights)."""
    for o in range(len(out)):
        clear(out[o], len(data.rows))
        subtract_rows(out[o], data.columns, data.counting, weights[o], len(data.columns), len(data.rows))


@inner
def _to_columns(data: Data, pull: Array, weights: Array, penalty: float, out: Array) -> None:
    """out = -(pull @ rows + penalty * weights), with no penalty on the intercept."""
    for o in range(len(out)):
        for t in range(0, out.shape[1], LANES):
            store(out, (o, t), load(weights, (o, t)) * -penalty)
        out[o, 0] = 0
        subtract_rows(out[o], data.rows, data.counting, pull[o], len(data.rows), len(data.columns))


@inner
def _add(out: Array, x: Array, factor: float) -> None:
    for o in range(len(out)):
        add_scaled(out[o], x[o], factor)
