"""How far groups of patients differ in one variable: the tests and standardised differences of a Table 1."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array

LEAST_EXPECTED = 5  # Cochran's rule for the chi-squared test
RANDOM_TABLES = 99_999
MANN_WHITNEY, KRUSKAL_WALLIS, CHI_SQUARED = "Mann-Whitney U", "Kruskal-Wallis", "chi-squared"
FISHER, SIMULATED_FISHER = "Fisher's exact", "Monte Carlo Fisher's exact"


class Balance(NamedTuple):
    smd: float = math.nan  # the size of the standardised difference; of more than two groups, the largest pair's
    test: str = ""
    p: float = math.nan


def compare_numbers(groups: Sequence[Array]) -> Balance:
    """Each group's known values. A group with none takes no part."""
    from scipy import stats  # slow to import

    groups = [values for values in groups if len(values)]
    if len(groups) < 2 or not np.ptp(np.concatenate(groups)):
        return Balance()
    smd = np.fmax.reduce([_between_means(*pair) for pair in combinations(groups, 2)])
    if len(groups) == 2:
        return Balance(smd, MANN_WHITNEY, stats.mannwhitneyu(*groups).pvalue)
    return Balance(smd, KRUSKAL_WALLIS, stats.kruskal(*groups).pvalue)


def compare_counts(counts: Array, seed: int) -> Balance:
    """`counts` are by group and level. An empty group or level takes no part."""
    from scipy import stats

    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return Balance()
    smd = np.fmax.reduce([_between_shares(*pair) for pair in combinations(counts / counts.sum(axis=1)[:, None], 2)])
    if stats.contingency.expected_freq(counts).min() >= LEAST_EXPECTED:
        return Balance(smd, CHI_SQUARED, stats.chi2_contingency(counts, correction=False).pvalue)
    if counts.shape == (2, 2):
        return Balance(smd, FISHER, stats.fisher_exact(counts).pvalue)
    draws = stats.MonteCarloMethod(n_resamples=RANDOM_TABLES, batch=10_000, rng=np.random.default_rng(seed))
    return Balance(smd, SIMULATED_FISHER, stats.fisher_exact(counts, method=draws).pvalue)


def _between_means(first: Array, second: Array) -> float:
    if min(len(first), len(second)) < 2:
        return math.nan
    return _standardised(np.array([first.mean() - second.mean()]), np.array([[first.var(ddof=1) + second.var(ddof=1)]]))


def _between_shares(first: Array, second: Array) -> float:
    """The Mahalanobis distance between the shares of the levels, which for two levels is the usual formula."""
    if not first @ second:  # no level in common
        return math.inf
    return _standardised(first - second, np.diag(first + second) - np.outer(first, first) - np.outer(second, second))


def _standardised(difference: Array, summed_covariance: Array) -> float:
    if not summed_covariance.any():
        return math.inf if difference.any() else 0.0
    return math.sqrt(max(difference @ np.linalg.pinv(summed_covariance / 2, 1e-10) @ difference, 0))
