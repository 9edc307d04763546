"""Extended multiplicative signal correction (Martens and Stark, 1991)."""

from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.spectra import EMSC_DEGREE
from lesionflow.spectra.steps import bridged


def fit_reference(train: Array, axis: Array) -> Array:
    """The mean of the training spectra."""
    return np.asarray(bridged(train[:, : len(axis)], axis).mean(axis=0))


def correct(features: Array, axis: Array, reference: Array, steps: dict[str, Any]) -> Array:
    """Each spectrum is fitted as b * reference + a polynomial, and becomes (spectrum - polynomial) / b."""
    return separate(features, axis, reference, steps)[0]


def separate(features: Array, axis: Array, reference: Array, steps: dict[str, Any]) -> tuple[Array, Array]:
    """The corrected rows, and each one's b, as a column."""
    degree = steps.get("emsc_degree", EMSC_DEGREE)
    trends = np.polynomial.legendre.legvander(2 * (axis - axis[0]) / np.ptp(axis) - 1, degree)
    size = np.abs(reference).max() or 1.0
    solver = np.linalg.pinv(np.column_stack([reference / size, trends]))
    spectra, corrected = bridged(features[:, : len(axis)], axis), features.copy()
    with np.errstate(all="ignore"):
        weights = np.einsum("rp,cp->rc", spectra, solver)
        gains = np.where(weights[:, :1] == 0, 1, weights[:, :1] / size)
        spectra = (spectra - np.einsum("rc,pc->rp", weights[:, 1:], trends)) / gains
    corrected[:, : len(axis)] = np.where(np.isnan(features[:, : len(axis)]), np.nan, spectra)
    return corrected, gains
