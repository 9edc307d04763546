"""Principal axes, and a matrix product whose columns do not depend on each other."""

import numpy as np

from lesionflow.arrays import Array

BLOCK = 16
NEGLIGIBLE = 1e-10  # of the largest eigenvalue: anything smaller is rounding


def multiply_in_blocks(left: Array, right: Array) -> Array:
    """left @ right, each column with the same bits however many follow it. BLAS alone picks its sums by shape."""
    block, product = np.zeros((BLOCK, len(right))), np.empty((-(-right.shape[1] // BLOCK) * BLOCK, len(left)))
    for start in range(0, len(product), BLOCK):
        columns = right.T[start : start + BLOCK]
        block[: len(columns)] = columns
        np.matmul(block, left.T, out=product[start : start + BLOCK])
    return product[: right.shape[1]].T


class Components:
    """The principal components of centred rows, largest first, by way of the smaller of the two Gram matrices."""

    def __init__(self, rows: Array) -> None:
        self.rows, self.wide = rows, rows.shape[1] > len(rows)
        values, vectors = np.linalg.eigh(rows @ rows.T if self.wide else rows.T @ rows)
        kept = np.flatnonzero(values > NEGLIGIBLE * values.max(initial=0))[::-1]
        self.squares, self.vectors, self.rank = values[kept], vectors[:, kept], len(kept)

    def scores(self) -> Array:
        """The rows on the components: (rows, rank)."""
        return np.asarray(self.vectors * np.sqrt(self.squares) if self.wide else self.rows @ self.vectors)

    def axes(self, which: Array) -> Array:
        """These components as unit weights on the columns: (columns, len(which))."""
        vectors = self.vectors[:, which]
        return multiply_in_blocks(self.rows.T, vectors / np.sqrt(self.squares[which])) if self.wide else vectors

    def to_columns(self, weights: Array) -> Array:
        """Weights on the components, (stack, m, rank), as weights on the columns. Each layer is its own product."""
        if self.wide:
            return np.asarray(weights / np.sqrt(self.squares) @ self.vectors.T @ self.rows)
        return np.asarray(weights @ self.vectors.T)
