"""Whether a new case is like those that the model was trained on."""

from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array

LEAST_EXCESS = 1.0  # training ranges beyond the range
LEAST_SHARE = 0.5  # of the features


class Coverage(NamedTuple):
    """Among a thousand heavy-tailed features some value is always new, so the training cases set the limits."""

    low: Array
    high: Array
    excess_limit: float  # for the farthest feature
    share_limit: float  # for the share of features that are missing or outside their range

    def check(self, features: Array) -> tuple[Array, Array]:
        """Whether each case is far outside, and its farthest feature (-1 if none is outside)."""
        excess = _excess(features, self.low, self.high)
        unusual = ((excess > 0) | np.isnan(features)).sum(axis=1) / max(features.shape[1], 1)
        worst = np.column_stack([np.zeros(len(excess)), excess])
        return (worst.max(axis=1) > self.excess_limit) | (unusual > self.share_limit), worst.argmax(axis=1) - 1


def fit_coverage(train: Array) -> Coverage:
    """Each training case is measured against the range of the others."""
    gaps = np.isnan(train)
    lowest = np.partition(np.where(gaps, np.inf, train), 1, axis=0)[:2]
    highest = -np.partition(np.where(gaps, np.inf, -train), 1, axis=0)[:2]
    low, high = (np.where(train == ends[0], ends[1], ends[0]) for ends in (lowest, highest))
    excess = np.where(high > low, _excess(train, low, high), 0)
    excess_limit = max(LEAST_EXCESS, float(np.quantile(excess.max(axis=1, initial=0), 0.95, method="lower")))
    share_limit = max(LEAST_SHARE, float(np.quantile(((excess > 0) | gaps).sum(axis=1) / max(train.shape[1], 1), 0.95)))
    return Coverage(lowest[0], highest[0], excess_limit, share_limit)


def _excess(features: Array, low: Array, high: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.fmax(np.fmax(low - features, features - high) / (high - low), 0))
