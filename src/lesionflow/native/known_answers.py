"""What the checks of freshly compiled code have in common."""

import numpy as np
from numpy.typing import ArrayLike

from lesionflow.arrays import Array


def sample(rows: int) -> tuple[Array, Array]:
    """Three columns and two classes that overlap. From a formula, since a random stream may change with NumPy."""
    values = np.sin(np.arange(1, rows + 1)[:, None] ** 2 * np.sqrt([2, 3, 5, 7]))
    return values[:, :3], values[:, 0] + values[:, 1] * values[:, 2] + values[:, 3] / 2 > 0


def near(found: Array, right: ArrayLike, tolerance: float) -> bool:
    return found.shape == np.shape(right) and bool((abs(found - right) <= tolerance).all())
