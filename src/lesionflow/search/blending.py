"""One score from the cells that a method kept."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.recipe import Method
from lesionflow.search.selection import Pick


class Blend(NamedTuple):
    weights: Array  # (cells, outputs)
    offsets: Array  # (outputs,)

    def scores(self, members: Sequence[Array]) -> Array:
        weighted = (weight * scores for weight, scores in zip(self.weights, members, strict=True))
        return np.asarray(sum(weighted) + self.offsets)


def fit_blend(method: Method, picks: Sequence[Pick], inner: Sequence[Array], labels: Array) -> Blend:
    """`inner` has each cell's held-out scores on the training rows."""
    outputs = inner[0].shape[1]
    return Blend(np.ones((1, outputs)), np.zeros(outputs))
