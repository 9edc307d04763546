"""Columns in the order in which they enter lasso logistic regression as its penalty falls."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.features.rankings.base import Ranked

PATH = np.geomspace(1, 100, 41)[1:]  # C, as multiples of that at which the first column enters; glmnet's range


def rank(train: Array, labels: Array, depth: int) -> Ranked:
    """Columns that enter together go by the size of their weights. One that never enters is left out."""
    from lesionflow.solver.lasso import solve_lasso  # slow to import, and every job imports the rankings

    members = labels == np.unique(labels)[:, None]
    steepest = np.abs((members - members.mean(axis=1, keepdims=True)) @ train).max()
    solutions, _ = solve_lasso(train, labels, np.ones(len(labels)), list(PATH / max(steepest, 1e-6)))
    sizes = np.abs(solutions[:, :, 1:]).max(axis=1)
    entered, rung = sizes.any(axis=0), (sizes > 0).argmax(axis=0)
    order = np.lexsort((-sizes[rung, np.arange(len(rung))], rung, ~entered))
    return Ranked(order=order[: min(depth, max(int(entered.sum()), 1))])
