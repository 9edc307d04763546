"""Kernel matrices between the training rows and other rows, built up one column of the data at a time."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from lesionflow.arrays import Array
from lesionflow.native.jit import inner
from lesionflow.native.simd import LANES, LOG2_E, aligned, exp2, if_less, load, maximum, padded, spread, store

RBF, LINEAR, SIGMOID = range(3)
KERNELS = {"rbf": RBF, "linear": LINEAR, "sigmoid": SIGMOID}


class Pairs(NamedTuple):
    """Squared distances (RBF) or dot products over the first depth[0] columns."""

    columns: Array  # (columns, padded rows): the other rows, transposed
    sums: Array  # (n, padded rows)
    depth: Array


def new_pairs(n: int, rows: int, columns: int, dtype: DTypeLike) -> Pairs:
    return Pairs(aligned((columns, padded(rows)), dtype), aligned((n, padded(rows)), dtype), np.zeros(1, np.int64))


@inner
def fill_kernel(out: Array, pairs: Pairs, train: Array, rows: Array, kind: int, point: Array) -> None:
    """The kernel of `train` with `rows` at a point (k, gamma, coef0).

    Until the depth is set back to 0, the rows stay the same and k does not fall. Its steps do not change the sums.
    """
    k, gamma, coef0 = int(point[0]), point[1], point[2]
    if pairs.depth[0] < k or k == 0:
        _deepen(pairs, train, rows, kind, k)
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
def _deepen(pairs: Pairs, train: Array, rows: Array, kind: int, k: int) -> None:
    first, pairs.depth[0] = pairs.depth[0], k
    for column in range(first, k):
        for i in range(len(rows)):
            pairs.columns[column, i] = rows[i, column]
    last = len(train) - 1
    for t in range(0, len(rows), LANES):
        for i in range(0, len(train), 4):  # four rows at a time, so that no addition waits for the one before
            j, m, p = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a = b = c = d = spread(pairs.sums, 0)
            if first:
                a, b = load(pairs.sums, (i, t)), load(pairs.sums, (j, t))
                c, d = load(pairs.sums, (m, t)), load(pairs.sums, (p, t))
            for column in range(np.uint64(first), np.uint64(k)):
                other = load(pairs.columns, (column, t))
                a, b = _added(a, other, train[i, column], kind), _added(b, other, train[j, column], kind)
                c, d = _added(c, other, train[m, column], kind), _added(d, other, train[p, column], kind)
            store(pairs.sums, (i, t), a)
            store(pairs.sums, (j, t), b)
            store(pairs.sums, (m, t), c)
            store(pairs.sums, (p, t), d)


@inner
def _added(sums: Any, other: Any, own: float, kind: int) -> Any:
    return sums + (other - own) * (other - own) if kind == RBF else sums + other * own
