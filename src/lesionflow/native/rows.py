"""Whole-row operations on padded arrays."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.native.jit import inner
from lesionflow.native.simd import LANES, load, scalar, spread, store, total


@inner
def clear(x: Array, width: int) -> None:
    for t in range(0, width, LANES):
        store(x, t, 0)


@inner
def add_scaled(out: Array, x: Array, factor: float) -> None:
    for t in range(0, len(out), LANES):
        store(out, t, load(out, t) + load(x, t) * factor)


@inner
def subtract_rows(out: Array, matrix: Array, rows: Array, weights: Array, count: int, width: int) -> None:
    """out[:width] -= weights[r] @ matrix[r, :width] for r = rows[:count], in the precision of `out`."""
    t, last = np.int64(0), (width - 1) // LANES * LANES
    while (
        t + LANES < last
    ):  # four vectors stay in registers while the rows stream past; the fourth may repeat the third
        u, v, w = t + LANES, t + 2 * LANES, min(t + 3 * LANES, last)
        a, b, c, d = load(out, t), load(out, u), load(out, v), load(out, w)
        for p in range(count):
            row = rows[p]
            weight = spread(out, weights[row])
            a, b = a - weight * load(matrix, (row, t)), b - weight * load(matrix, (row, u))
            c, d = c - weight * load(matrix, (row, v)), d - weight * load(matrix, (row, w))
        store(out, t, a)
        store(out, u, b)
        store(out, v, c)
        store(out, w, d)
        t += 4 * LANES
    if t <= last:  # one or two vectors are left: two rows at a time, so that no addition waits for the one before
        a, b, c, d = load(out, t), load(out, last), spread(out, 0), spread(out, 0)
        for p in range(0, count, 2):
            row, other = rows[p], rows[min(p + 1, count - 1)]
            weight, second = (
                spread(out, weights[row]),
                spread(out, weights[other] if p + 1 < count else scalar(weights, 0)),
            )
            a, b = a - weight * load(matrix, (row, t)), b - weight * load(matrix, (row, last))
            c, d = c - second * load(matrix, (other, t)), d - second * load(matrix, (other, last))
        store(out, t, a + c)
        store(out, last, b + d)


@inner
def subtract_symmetric(out: Array, matrix: Array, x: Array, size: int) -> None:
    """out -= matrix @ x, reading the matrix only up to its diagonal blocks. Memory is what limits these products.

    Past `size`, x is 0 to the end of its vector, and what is left in `out` there is meaningless.
    """
    for first in range(0, size, 4):
        i = np.uint32(first)  # numba tests a signed index for counting from the end
        j, k, m, diagonal = min(i + 1, size - 1), min(i + 2, size - 1), min(i + 3, size - 1), i // LANES * LANES
        xi, xj, xk, xm = spread(out, x[i]), spread(out, x[i + 1]), spread(out, x[i + 2]), spread(out, x[i + 3])
        along = spread(out, load(x, diagonal))
        a, b = along * load(matrix, (i, diagonal)), along * load(matrix, (j, diagonal))
        c, d = along * load(matrix, (k, diagonal)), along * load(matrix, (m, diagonal))
        for t in range(0, diagonal, LANES):
            along = spread(out, load(x, t))
            p, q, r, s = load(matrix, (i, t)), load(matrix, (j, t)), load(matrix, (k, t)), load(matrix, (m, t))
            a, b, c, d = a + along * p, b + along * q, c + along * r, d + along * s
            store(out, t, load(out, t) - (xi * p + xj * q + xk * r + xm * s))
        out[i] -= total(a)
        out[i + 1] -= total(b)
        out[i + 2] -= total(c)
        out[i + 3] -= total(d)


@inner
def dot(x: Array, y: Array) -> float:
    sums = spread(x, 0)
    for t in range(0, len(x), LANES):
        sums += load(x, t) * load(y, t)
    return float(total(sums))
