"""Each cell's mean accuracy, balanced accuracy and AUC over folds, summed in integers so that equal means are equal."""

import math
from typing import Self

import numpy as np

from lesionflow.arrays import Array
from lesionflow.native.jit import entry
from lesionflow.native.known_answers import near
from lesionflow.native.simd import LANES, aligned, if_less, load, padded, spread, total
from lesionflow.recipe import TUNING_METRICS

LARGEST_DENOMINATOR = 2**61  # past this, terms are rounded at about 1e-15 so that the sum fits 64 bits
Term = tuple[Array, int]  # a numerator for each cell, and their denominator


def count(scores: Array, calls: Array, labels: Array) -> Array:
    """From one fold's scores, (cells, rows, outputs), and calls: right calls by class, then wins by output."""
    classes = max(scores.shape[2], 2)
    counts, sides = (
        np.zeros((classes + scores.shape[2], len(scores)), np.int64),
        aligned((2, padded(len(labels))), float),
    )
    scores, calls = np.ascontiguousarray(scores, float), np.ascontiguousarray(calls, np.int16)
    _count(scores, calls, labels.astype(np.int16), sides, counts[:classes], counts[classes:])
    return counts


class Tally:
    def __init__(self) -> None:
        self.folds: dict[str, list[list[Term]]] = {metric: [] for metric in TUNING_METRICS}

    def add(self, scores: Array, calls: Array, labels: Array) -> Self:
        return self.add_counts(count(scores, calls, labels), labels)

    def add_counts(self, counts: Array, labels: Array) -> Self:
        """One fold's, with its cells in any shape."""
        correct, wins = np.split(counts, [max(len(counts) // 2, 2)])
        sizes = np.bincount(labels, minlength=len(correct)).tolist()
        pairs = [2 * size * (len(labels) - size) for size in sizes[-len(wins) :]]
        self.folds["accuracy"].append([(correct.sum(axis=0), len(labels))])
        self.folds["balanced_accuracy"].append([term for term in zip(correct, sizes, strict=True) if term[1]])
        if any(pairs):
            self.folds["auc"].append([term for term in zip(wins, pairs, strict=True) if term[1]])
        return self

    def mean(self, metric: str) -> Array:
        folds = self.folds[metric]
        terms = [(top, bottom * len(fold) * len(folds)) for fold in folds for top, bottom in fold]
        common = min(math.lcm(*(bottom for _, bottom in terms)), LARGEST_DENOMINATOR)
        return np.asarray(sum(top * (common // bottom) for top, bottom in terms) / common)

    def means(self) -> Array:
        """(metrics, cells), in the order of TUNING_METRICS."""
        return np.array([self.mean(metric) for metric in TUNING_METRICS])


def _counts_are_right() -> bool:
    """Others score 0 to 19 and members 10 to 19, so a member wins 10.5 to 19.5 of its 20 pairs: an AUC of 3/4."""
    scores, tally = np.r_[0:20, 10:20][None, :, None], Tally()
    tally.add(scores, scores[..., 0] >= 12, np.repeat([0, 1], [20, 10]))
    return near(tally.means()[:, 0], [(12 + 8) / 30, (12 / 20 + 8 / 10) / 2, 3 / 4], 1e-12)


@entry(_counts_are_right)
def _count(scores: Array, calls: Array, labels: Array, sides: Array, correct: Array, wins: Array) -> None:
    """Right calls by class and, by output, twice the (member, other) pairs that the member wins; a tie counts once."""
    cells, rows, outputs = scores.shape
    for i in range(rows):
        right, label = correct[labels[i]], labels[i]
        for cell in range(cells):
            right[cell] += calls[cell, i] == label
    for output in range(outputs):
        label = 1 if outputs == 1 else output
        for i in range(sides.shape[1]):
            sides[1, i] = np.inf  # padding that no member beats
        for cell in range(cells):
            members = others = 0
            for i in range(rows):
                if labels[i] == label:
                    sides[0, members], members = scores[cell, i, output], members + 1
                else:
                    sides[1, others], others = scores[cell, i, output], others + 1
            won = spread(sides, 0)
            for t in range(0, others, LANES):
                other = load(sides, (1, t))
                for m in range(members):
                    member = spread(sides, sides[0, m])
                    won += if_less(other, member, 2, if_less(member, other, 0, 1))
            wins[output, cell] = int(total(won))
