"""Which features survive a slightly different mask."""

import numpy as np

from lesionflow.arrays import Array


def icc(values: Array) -> Array:
    """ICC(1,1) of Shrout and Fleiss for each feature, over the cases that have it with every mask.

    `values` has the shape (masks, cases, features). Where it is undefined, as for a constant, it is NaN.
    """
    masks, whole = len(values), np.isfinite(values).all(axis=0)
    values, cases = np.where(whole, values, 0), whole.sum(axis=0)
    means = values.mean(axis=0)
    with np.errstate(all="ignore"):
        between = masks * (whole * (means - means.sum(axis=0) / cases) ** 2).sum(axis=0) / (cases - 1)
        within = ((values - means) ** 2).sum(axis=(0, 1)) / (cases * (masks - 1))
        return np.asarray((between - within) / (between + (masks - 1) * within))
