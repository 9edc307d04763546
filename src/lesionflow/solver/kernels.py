"""Kernel matrices between the training rows and other rows, built up one column of the data at a time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from lesionflow.arrays import Array
from lesionflow.native.jit import inner
from lesionflow.native.simd import LANES, aligned, exp2, if_less, load, maximum, padded, spread, store

RBF, LINEAR, SIGMOID = range(3)
KERNELS = {"rbf": RBF, "linear": LINEAR, "sigmoid": SIGMOID}
LOG2_E = 1 / math.log(2)


class Pairs(NamedTuple):
    """Squared distances (RBF) or dot products over the first depth[0] columns."""

    train: Array  # (columns, n)
    other: Array  # (columns, padded rows)
    sums: Array  # (n, padded rows)
    depth: Array


def new_pairs(train: Array, other: Array, dtype: DTypeLike) -> Pairs:
    columns = aligned((other.shape[1], padded(len(other))), dtype)
    columns[:, : len(other)] = other.T
    sums = aligned((len(train), columns.shape[1]), dtype)
    return Pairs(np.array(train.T, dtype, order="C"), columns, sums, np.zeros(1, np.int64))


@inner
def fill_kernel(out: Array, pairs: Pairs, kind: int, k: int, gamma: float, coef0: float) -> None:
    """The kernel on the first k columns. k never falls between calls, and its steps do not change the sums."""
    if pairs.depth[0] < k:
        _deepen(pairs, kind, k)
    for i in range(len(out)):
        for t in range(0, out.shape[1], LANES):
            sums = load(pairs.sums, (i, t))
            if kind == RBF:
                store(out, (i, t), exp2(sums * (-gamma * LOG2_E)))
            elif kind == LINEAR:
                store(out, (i, t), sums)
            else:
                x = sums * gamma + coef0
                decay = exp2(maximum(x, 0 - x) * (-2 * LOG2_E))
                store(out, (i, t), if_less(x, 0, decay - 1, 1 - decay) / (1 + decay))


@inner
def _deepen(pairs: Pairs, kind: int, k: int) -> None:
    for i in range(len(pairs.sums)):
        for column in range(pairs.depth[0], k):
            own = spread(pairs.sums, pairs.train[column, i])
            for t in range(0, pairs.sums.shape[1], LANES):
                other, sums = load(pairs.other, (column, t)), load(pairs.sums, (i, t))
                store(pairs.sums, (i, t), sums + (other - own) * (other - own) if kind == RBF else sums + other * own)
    pairs.depth[0] = k
