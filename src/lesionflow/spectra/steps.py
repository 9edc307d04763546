"""Spike removal, baseline, smoothing and normalisation. Each imports its library only if it is asked for."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.spectra import BASELINE_DEGREE, BASELINE_STIFFNESS, DESPIKE_WINDOW, PENALISED_BASELINES, SMOOTH_DEGREE

MAD_TO_SD = 1.4826
WIDEST_SPIKE = 2  # points, at half its height


def apply_steps(features: Array, wavenumbers: Sequence[float] | None, steps: dict[str, Any]) -> Array:
    """`steps` is the config's `spectra` section without its None values; `crop` was applied by the reader.

    Each row's result depends on that row alone. A gap is bridged for the steps and is a gap again after them.
    """
    if not steps.keys() - {"crop"}:
        return features
    axis = np.array(wavenumbers, float)
    prepared = features.copy()
    for spectrum in prepared[:, : len(axis)]:  # clinical predictors follow the wavenumbers
        known = ~np.isnan(spectrum)
        if known.any():
            spectrum[known] = _prepare(np.interp(axis, axis[known], spectrum[known]), axis, steps)[known]
    return prepared


def _prepare(spectrum: Array, axis: Array, steps: dict[str, Any]) -> Array:
    if "despike" in steps:
        spectrum = _despike(spectrum, axis, steps["despike"])
    if "baseline" in steps:
        spectrum = spectrum - _baseline(spectrum, axis, steps)
    if "smooth" in steps:
        from scipy.signal import savgol_filter

        order = steps.get("derivative", 0)
        spectrum = savgol_filter(spectrum, steps["smooth"], steps.get("smooth_degree", SMOOTH_DEGREE), deriv=order)
        spectrum = spectrum / np.gradient(axis) ** order
    if "normalise" in steps:
        spectrum = _normalise(spectrum, axis, steps["normalise"])
    return spectrum


def _despike(spectrum: Array, axis: Array, threshold: float) -> Array:
    """A cosmic ray stands far above the running median and, unlike a Raman band, is a point or two wide."""
    from scipy.ndimage import median_filter
    from scipy.signal import find_peaks

    changes = np.diff(spectrum)
    noise = MAD_TO_SD * np.median(np.abs(changes - np.median(changes))) / np.sqrt(2)
    excess = spectrum - median_filter(spectrum, DESPIKE_WINDOW, mode="mirror")
    _, peaks = find_peaks(spectrum, prominence=threshold * noise, width=(0, WIDEST_SPIKE + 0.5))
    spiked = np.zeros(len(spectrum), bool)
    for left, right in zip(peaks["left_ips"], peaks["right_ips"], strict=True):
        spiked[int(left) : int(np.ceil(right)) + 1] = True
    spiked &= excess > threshold * noise
    return np.asarray(np.interp(axis, axis[~spiked], spectrum[~spiked]))


def _baseline(spectrum: Array, axis: Array, steps: dict[str, Any]) -> Array:
    from pybaselines import Baseline
    from pybaselines.utils import ParameterWarning

    if np.ptp(spectrum) == 0:
        return spectrum
    if steps["baseline"] in PENALISED_BASELINES:
        settings = {"lam": steps.get("baseline_stiffness", BASELINE_STIFFNESS)}
    else:
        settings = {"poly_order": steps.get("baseline_degree", BASELINE_DEGREE)}
    with warnings.catch_warnings(action="ignore", category=ParameterWarning):  # of stopping early, with a valid fit
        return np.asarray(getattr(Baseline(axis), steps["baseline"])(spectrum, **settings)[0])


def _normalise(spectrum: Array, axis: Array, kind: str) -> Array:
    if kind == "snv":
        offset, size = spectrum.mean(), spectrum.std()
    elif kind == "minmax":
        offset, size = spectrum.min(), np.ptp(spectrum)
    else:
        offset, size = 0.0, np.linalg.norm(spectrum) if kind == "vector" else np.trapezoid(np.abs(spectrum), axis)
    return np.asarray((spectrum - offset) / (size or 1.0))
