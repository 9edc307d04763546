"""Whole-row operations on padded arrays."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.native.jit import inner
from lesionflow.native.simd import LANES, load, spread, store, total


@inner
def clear(x: Array, width: int) -> None:
    for t in range(0, width, LANES):
        store(x, t, 0)


@inner
def subtract_rows(out: Array, matrix: Array, rows: Array, weights: Array, count: int, width: int) -> None:
    """out[:width] -= weights[:count] @ matrix[rows[:count], :width], in the precision of `out`."""
    t = np.int64(0)
    while t + 3 * LANES < width:  # four vectors stay in registers while the rows stream past
        a, b, c, d = load(out, t), load(out, t + LANES), load(out, t + 2 * LANES), load(out, t + 3 * LANES)
        for p in range(count):
            row, weight = rows[p], spread(out, weights[p])
            a -= weight * load(matrix, (row, t))
            b -= weight * load(matrix, (row, t + LANES))
            c -= weight * load(matrix, (row, t + 2 * LANES))
            d -= weight * load(matrix, (row, t + 3 * LANES))
        store(out, t, a)
        store(out, t + LANES, b)
        store(out, t + 2 * LANES, c)
        store(out, t + 3 * LANES, d)
        t += 4 * LANES
    while t < width:  # four sums, so that no addition waits for the one before
        a, b, c, d = load(out, t), spread(out, 0), spread(out, 0), spread(out, 0)
        for p in range(0, count - 3, 4):
            a -= spread(out, weights[p]) * load(matrix, (rows[p], t))
            b -= spread(out, weights[p + 1]) * load(matrix, (rows[p + 1], t))
            c -= spread(out, weights[p + 2]) * load(matrix, (rows[p + 2], t))
            d -= spread(out, weights[p + 3]) * load(matrix, (rows[p + 3], t))
        for p in range(count - count % 4, count):
            a -= spread(out, weights[p]) * load(matrix, (rows[p], t))
        store(out, t, (a + b) + (c + d))
        t += LANES


@inner
def dot(x: Array, y: Array) -> float:
    sums = spread(x, 0)
    for t in range(0, len(x), LANES):
        sums += load(x, t) * load(y, t)
    return float(total(sums))
