"""ComBat (Johnson, Li and Rabinovic 2007): each site's shift and spread, shrunk by parametric empirical Bayes.

It is never given the labels.
"""

import numpy as np

from lesionflow.arrays import Array

LEAST_VARIANCE = 1e-12  # within sites, of a standardised column: below it the column is only the site, recoded
MOST_ROUNDS = 200


def fit_combat(train: Array, site: Array, adjustable: Array) -> tuple[Array, Array]:
    """For standardised rows and site numbers from 0, what to subtract and then divide by: (sites + 1, columns).

    The last row is for a site that was not seen, which is left as it is. So are columns that are not `adjustable`.
    """
    counts = np.bincount(site)
    members = site == np.arange(len(counts))[:, None]
    means = members @ train / counts[:, None]
    squares = members @ (train - means[site]) ** 2
    pooled = squares.sum(axis=0) / len(train)
    shift, stretch = np.zeros((len(counts) + 1, train.shape[1])), np.ones((len(counts) + 1, train.shape[1]))
    shift[:-1, adjustable] = means[:, adjustable]
    noisy = adjustable & (pooled > LEAST_VARIANCE)
    shift[:-1][counts < 2] = 0  # one row says nothing about its site
    if noisy.any():
        for number in np.flatnonzero(counts > 1):
            unit = np.sqrt(pooled[noisy])
            mean, variance = _shrink(means[number, noisy] / unit, squares[number, noisy] / unit**2, counts[number])
            shift[number, noisy], stretch[number, noisy] = mean * unit, np.sqrt(variance)
    return shift, stretch


def _shrink(means: Array, squares: Array, rows: int) -> tuple[Array, Array]:
    """One site's posterior mean and variance for each column, under priors matched to the moments over columns."""
    variances = squares / (rows - 1)
    if len(means) < 2 or variances.var() < LEAST_VARIANCE:
        return means, np.where(variances > LEAST_VARIANCE, variances, 1)
    prior_mean, prior_variance = means.mean(), means.var(ddof=1)
    shape = 2 + variances.mean() ** 2 / variances.var(ddof=1)  # of the inverse gamma
    scale = variances.mean() * (shape - 1)
    mean, variance = means, np.maximum(variances, LEAST_VARIANCE)
    for _ in range(MOST_ROUNDS):
        mean = (rows * prior_variance * means + variance * prior_mean) / (rows * prior_variance + variance)
        previous, variance = variance, (scale + (squares + rows * (means - mean) ** 2) / 2) / (rows / 2 + shape - 1)
        if np.allclose(variance, previous, rtol=1e-8):
            break
    return mean, variance
