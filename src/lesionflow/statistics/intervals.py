"""95% intervals."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri, stdtrit

from lesionflow.arrays import Array

Z = float(ndtri(0.975))
BOOTSTRAP_ROUNDS = 1000
Interval = tuple[float, float]
BOOTSTRAP, QUICK, ONE_MODEL = "bootstrap", "approximate", "one model"


class Estimate(NamedTuple):
    mean: float = math.nan
    sd: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    undefined: int = 0  # splits left out because the metric has no value there
    interval: str = ""  # the rule behind it


def student(mean: float, error: float, degrees: float) -> Interval:
    half = float(stdtrit(degrees, 0.975)) * error
    return mean - half, mean + half


def wilson(share: float, cases: float) -> Interval:
    centre = share + Z**2 / (2 * cases)
    half = Z * math.sqrt(max(share * (1 - share), 0) / cases + Z**2 / (4 * cases**2))
    return min((centre - half) / (1 + Z**2 / cases), share), max((centre + half) / (1 + Z**2 / cases), share)


def logit_interval(share: float, error: float) -> Interval:
    """A normal interval on the log odds, which stays inside (0, 1)."""
    half = Z * error / (share * (1 - share))
    return float(expit(logit(share) - half)), float(expit(logit(share) + half))


def bootstrap_rows(units: Array, seed: int) -> Iterator[Array]:
    """The rows of patients drawn with replacement, round after round."""
    order, sizes = np.argsort(units, kind="stable"), np.unique(units, return_counts=True)[1]
    starts, random = sizes.cumsum() - sizes, np.random.default_rng(seed)
    for _ in range(BOOTSTRAP_ROUNDS):
        drawn = random.integers(len(sizes), size=len(sizes))
        ends = sizes[drawn].cumsum()
        yield order[np.arange(ends[-1]) + np.repeat(starts[drawn] - ends + sizes[drawn], sizes[drawn])]
