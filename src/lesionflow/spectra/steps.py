"""Baseline, smoothing and normalisation. Each imports its library only if it is asked for."""

import json
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.spectra import BASELINE_DEGREE, PENALISED_BASELINES, SMOOTH_DEGREE
from lesionflow.spectra.axis import WIDE_GAP, spacing, stretches
from lesionflow.spectra.spikes import despike_as_in_format_1

FORMAT_1_STIFFNESS = 1e5  # later models name theirs


def apply_steps(features: Array, wavenumbers: Sequence[float] | Array | None, steps: dict[str, Any]) -> Array:
    """`steps` are from `axis.with_defaults`, or from a model's file. EMSC is left to each fit.

    Each row's result depends on that row alone. A missing value is bridged for the steps and is missing after them.
    """
    if not steps.keys() & {"despike", "baseline", "smooth"} and steps.get("normalise") in (None, "emsc"):
        return features
    axis, prepared = np.array(wavenumbers, float), features.copy()
    spectra = bridged(features[:, : len(axis)], axis)  # clinical predictors follow the wavenumbers
    if "despike" in steps:
        spectra = np.array([despike_as_in_format_1(spectrum, axis, steps["despike"]) for spectrum in spectra])
    if "baseline" in steps:
        spectra = spectra - baselines(spectra, axis, steps)
    with np.errstate(all="ignore"):
        if "smooth" in steps:
            parts = stretches(axis, steps.get("gaps", ()))
            spectra = np.hstack([_filter(spectra[:, part], axis[part], steps) for part in parts])
        if steps.get("normalise") not in (None, "emsc"):
            spectra = _normalise(spectra, axis, steps)
    prepared[:, : len(axis)] = np.where(np.isnan(features[:, : len(axis)]), np.nan, spectra)
    return prepared


def prepared_features(cohort: Cohort, steps: str) -> Array:
    """After a view's own steps, which are run once for all its fits."""
    if steps and steps not in cohort.prepared:
        cohort.prepared[steps] = apply_steps(cohort.features, cohort.wavenumbers, json.loads(steps))
    return cohort.prepared[steps] if steps else cohort.features


def bridged(spectra: Array, axis: Array) -> Array:
    """A copy with straight lines across missing values. A spectrum with no value is 0."""
    spectra = np.array(spectra, float, order="C")
    for row in np.flatnonzero(np.isnan(spectra).any(axis=1)):
        known = ~np.isnan(spectra[row])
        spectra[row] = np.interp(axis, axis[known], spectra[row, known]) if known.any() else 0
    return spectra


def baselines(spectra: Array, axis: Array, steps: dict[str, Any]) -> Array:
    """Each stretch has its own. A point or two that were dropped do not end one: they may be on top of a band."""
    from pybaselines import Baseline
    from pybaselines.utils import ParameterWarning

    if steps["baseline"] in PENALISED_BASELINES:
        settings = {"lam": steps.get("baseline_stiffness", FORMAT_1_STIFFNESS)}
    else:
        settings = {"poly_order": steps.get("baseline_degree", BASELINE_DEGREE)}
    fitted = spectra.copy()
    with warnings.catch_warnings(action="ignore", category=ParameterWarning):  # of stopping early, with a valid fit
        for part in baseline_stretches(axis, steps):
            fit = getattr(Baseline(axis[part]), steps["baseline"])
            for spectrum in fitted[:, part]:
                if np.ptp(spectrum):
                    spectrum[:] = fit(spectrum.copy(), **settings)[0]
    return fitted


def baseline_stretches(axis: Array, steps: dict[str, Any]) -> list[slice]:
    return stretches(axis, [gap for gap in steps.get("gaps", ()) if gap[1] - gap[0] > WIDE_GAP * spacing(axis)])


def _filter(spectra: Array, axis: Array, steps: dict[str, Any]) -> Array:
    """Savitzky-Golay, with a shorter window on a stretch that is too short for it.

    SciPy would fit the ends of all rows in one go, which lets one row move the last bits of another.
    """
    from scipy.ndimage import correlate1d
    from scipy.signal import savgol_filter

    order, window = steps.get("derivative", 0), min(steps["smooth"], len(axis) - 1 + len(axis) % 2)
    degree, half = min(steps.get("smooth_degree", SMOOTH_DEGREE), window - 1), window // 2
    if window == 1:
        return np.zeros_like(spectra) if order else spectra
    weights = savgol_filter(np.eye(window), window, degree, deriv=order, axis=0)
    filtered = correlate1d(spectra, weights[half], axis=1)
    filtered[:, :half] = (spectra[:, None, :window] * weights[:half]).sum(axis=2)
    filtered[:, -half:] = (spectra[:, None, -window:] * weights[-half:]).sum(axis=2)
    return np.asarray(filtered / np.gradient(axis) ** order)


def _normalise(spectra: Array, axis: Array, steps: dict[str, Any]) -> Array:
    kind, offset = steps["normalise"], np.zeros(len(spectra))
    if kind == "snv":
        offset, size = spectra.mean(axis=1), spectra.std(axis=1)
    elif kind == "minmax":
        offset, size = spectra.min(axis=1), np.ptp(spectra, axis=1)
    elif kind == "band":
        size = np.abs(spectra[:, (axis >= steps["band"][0]) & (axis <= steps["band"][1])]).max(axis=1)
    elif kind == "area":
        size = sum(
            np.trapezoid(np.abs(spectra[:, part]), axis[part]) for part in stretches(axis, steps.get("gaps", ()))
        )
    else:
        size = np.linalg.norm(spectra, axis=1)
    return np.asarray((spectra - offset[:, None]) / np.where(size == 0, 1, size)[:, None])
