"""The steps that treat each column on its own: filling gaps, scaling, and harmonising sites.

What they learn is a dict of arrays whose last axis is the column, so that columns can be dropped from it.
"""

import numpy as np

from lesionflow.arrays import Array, Arrays

FARTHEST = 1e6  # standard deviations: keeps a wild test value finite in float32
ROUNDING = 8 * np.finfo(float).eps  # a column that varies by less than this share of its size is constant
NORMAL_QUARTILES = 1.349  # their distance, in standard deviations


def varies(train: Array) -> Array:
    low, high = np.fmin.reduce(train, axis=0), np.fmax.reduce(train, axis=0)
    return np.asarray(high / 2 - low / 2 > ROUNDING * np.fmax(-low, high) / 2)


def fit_filling(train: Array, every_column: bool) -> Array:
    """The median of each column. Unless `every_column` is set, only where the training rows have a gap."""
    wanted = np.isnan(train).any(axis=0) | every_column
    medians = np.full(train.shape[1], np.nan)
    if wanted.any():
        ordered, counts = np.sort(train[:, wanted], axis=0), np.count_nonzero(~np.isnan(train[:, wanted]), axis=0)
        columns = np.arange(len(counts))
        medians[wanted] = ordered[(counts - 1) // 2, columns] / 2 + ordered[counts // 2, columns] / 2
    return medians


def fill(rows: Array, medians: Array) -> Array:
    gaps = np.isnan(rows)
    return np.where(gaps, medians, rows) if gaps.any() else rows


def fit_standard(train: Array) -> Array:
    """The mean and population SD, taken in units of a power of two so that no square under- or overflows."""
    unit = np.ldexp(1.0, np.frexp(np.maximum(train.max(axis=0), -train.min(axis=0)))[1] - 1)
    scaled = train / unit
    centre = scaled.mean(axis=0)
    scaled -= centre
    return np.array([centre * unit, np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(train)) * unit])


def fit_centre(train: Array, apart: Array) -> Array:
    """As `fit_standard`, with one scale for all, so that the columns keep their relative sizes.

    A column that is `apart`, such as age beside a spectrum, gets as much variance as all the others together.
    """
    centre, spread = fit_standard(train)
    if not (together := spread[~apart]).size:
        return np.array([centre, spread])
    shared = together.max() * np.sqrt(np.mean((together / together.max()) ** 2))
    return np.array([centre, np.where(apart, spread / np.sqrt(len(together)), shared)])


def fit_robust(train: Array) -> Array:
    """The median, and the SD that the quartiles imply; the plain SD where over half the values are equal."""
    ordered = np.sort(train, axis=0)
    middle, quarter = len(train) // 2, (len(train) - 1) // 4
    spread = (ordered[-1 - quarter] - ordered[quarter]) / NORMAL_QUARTILES
    narrow = np.flatnonzero(spread <= 1e-3 * (ordered[-1] / 2 - ordered[0] / 2))  # no SD exceeds half the range
    plain = fit_standard(train.take(narrow, axis=1))[1]
    spread[narrow] = np.where(spread[narrow] > 1e-3 * plain, spread[narrow], plain)
    return np.array([ordered[middle] / 2 + ordered[-1 - middle] / 2, spread])


def standardise(rows: Array, centre_and_scale: Array) -> Array:
    with np.errstate(over="ignore"):
        scaled = rows - centre_and_scale[0]
        scaled /= centre_and_scale[1]
    return np.asarray(np.clip(scaled, -FARTHEST, FARTHEST, out=scaled))


def soften(rows: Array, centre_and_scale: Array) -> Array:
    """Linear near the median and logarithmic in the tails."""
    return np.arcsinh(standardise(rows, centre_and_scale))


def prepare(rows: Array, learnt: Arrays, site: Array | None) -> Array:
    """Apply the steps that were learnt, in their order."""
    rows = fill(rows, learnt["median"])
    if "robust" in learnt:
        rows = soften(rows, learnt["robust"])
    if "site_shift" in learnt:
        rows = harmonise(rows, learnt, site)
    return standardise(rows, learnt["standard"])


def harmonise(rows: Array, learnt: Arrays, site: Array | None) -> Array:
    """`site` numbers each row's site; -1 is one that was not seen."""
    rows = standardise(rows, learnt["before_sites"])
    return np.asarray((rows - learnt["site_shift"][site]) / learnt["site_stretch"][site])
