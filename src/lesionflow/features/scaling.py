"""The steps that treat each column on its own: filling gaps, harmonising sites and scaling.

What they learn is a dict of arrays whose last axis is the column, so that columns can be dropped from it.
"""

import numpy as np

from lesionflow.arrays import Array, Arrays

FARTHEST = 1e6  # standard deviations: keeps a wild test value finite in float32
ROUNDING = 8 * np.finfo(float).eps  # a column that varies by less than this share of its size is constant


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


def fit_standard(train: Array) -> Arrays:
    """The mean and population SD, taken in units of a power of two so that no square under- or overflows."""
    unit = np.ldexp(1.0, np.frexp(np.maximum(train.max(axis=0), -train.min(axis=0)))[1] - 1)
    scaled = train / unit
    centre = scaled.mean(axis=0)
    scaled -= centre
    return {"centre": centre * unit, "scale": np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(train)) * unit}


def standardise(rows: Array, learnt: Arrays) -> Array:
    with np.errstate(over="ignore"):
        scaled = rows - learnt["centre"]
        scaled /= learnt["scale"]
    return np.clip(scaled, -FARTHEST, FARTHEST, out=scaled)
