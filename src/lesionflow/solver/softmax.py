"""The log loss of both logistic regressions. Two classes have one output, whose rival's logit is 0."""

from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.native.jit import inner
from lesionflow.native.known_answers import sample
from lesionflow.native.simd import LANES, LOG2_E, aligned, exp2, load, log, maximum, padded, spread, store, total


class Truth(NamedTuple):
    targets: Array  # (outputs, padded n): 1 where the row is of the output's class
    weights: Array  # of the rows, and 0 for the padding


def truth_of(labels: Array, weights: Array) -> Truth:
    n, classes = len(labels), int(labels.max()) + 1
    outputs = np.arange(classes == 2, classes)
    table = aligned((len(outputs) + 1, padded(n)), float)
    table[:-1, :n], table[-1, :n] = labels == outputs[:, None], weights
    return Truth(table[:-1], table[-1])


def known_problems() -> list[tuple[Array, Array]]:
    """Rows and labels, with two classes and with three."""
    rows, positive = sample(40)
    return [(rows, positive.astype(int)), (rows, positive.astype(int) + (rows[:, 1] > 0))]


@inner
def log_loss(truth: Truth, logits: Array, shift: Array, length: float, probabilities: Array) -> float:
    """At logits + length * shift, whose `probabilities` it fills in."""
    outputs, losses = len(logits), spread(logits, 0)
    for t in range(0, logits.shape[1], LANES):
        top, own = spread(logits, 0 if outputs == 1 else -np.inf), spread(logits, 0)
        for o in range(outputs):
            logit = load(logits, (o, t)) + load(shift, (o, t)) * length
            store(probabilities, (o, t), logit)
            top, own = maximum(top, logit), own + load(truth.targets, (o, t)) * logit
        mass = exp2(top * -LOG2_E) if outputs == 1 else spread(logits, 0)
        for o in range(outputs):
            store(probabilities, (o, t), exp2((load(probabilities, (o, t)) - top) * LOG2_E))
            mass += load(probabilities, (o, t))
        for o in range(outputs):
            store(probabilities, (o, t), load(probabilities, (o, t)) / mass)
        losses += load(truth.weights, t) * (top - own + log(mass))
    return float(total(losses))
