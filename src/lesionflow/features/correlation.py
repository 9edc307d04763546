"""Dropping columns that repeat earlier ones."""

import numpy as np

from lesionflow.arrays import Array

BLOCK = 512  # columns compared at once, so that no columns x columns matrix is needed


def uncorrelated(train: Array, limit: float, protected: int) -> Array:
    """Going left to right, the standardised columns whose |r| with each one kept so far is at most `limit`.

    The first `protected` columns are kept whatever their correlation.
    """
    kept = list(range(protected))
    for start in range(protected, train.shape[1], BLOCK):
        block = train[:, start : start + BLOCK]
        alive = (np.abs(train[:, kept].T @ block) <= limit * len(train)).all(axis=0)
        apart = np.abs(block.T @ block) <= limit * len(train)
        for column in range(block.shape[1]):
            if alive[column]:
                kept.append(start + column)
                alive &= apart[column]
    return np.array(kept, int)
