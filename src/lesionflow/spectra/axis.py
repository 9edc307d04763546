"""What follows from the wavenumbers alone: where the gaps are, and the defaults that depend on the spacing."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.spectra import PENALISED_BASELINES

WIDE_GAP = 3.5  # usual steps: rounding and a dropped point stay below it
BASELINE_REACH = 80.0  # cm-1. The penalty is this, in points, to the fourth power; it follows waves six times as long.
DERIVATIVE_WIDTH = 20.0  # cm-1
Gaps = Sequence[Sequence[float]]  # for each, the wavenumbers on its two sides


def spacing(axis: Array) -> float:
    return float(np.median(np.diff(axis)))


def wide_gaps(axis: Array) -> Array:
    """By step: whether it is far longer than those around it."""
    steps = np.diff(axis)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(steps, 5, "reflect"), 11)
    return np.asarray(steps > WIDE_GAP * np.median(around, axis=1))


def find_gaps(kept: Array, measured: Array) -> list[list[float]]:
    """Where wavenumbers were cut out of `measured`, or were never measured."""
    places = measured.searchsorted(kept)
    broken = (np.diff(places) > 1) | wide_gaps(measured)[places[:-1]]
    return [kept[place : place + 2].tolist() for place in np.flatnonzero(broken)]


def stretches(axis: Array, gaps: Gaps) -> list[slice]:
    starts = axis.searchsorted([high for _, high in gaps]).tolist()
    return [slice(start, end) for start, end in pairwise([0, *starts, len(axis)])]


def with_defaults(steps: dict[str, Any], wavenumbers: Sequence[float], gaps: Gaps) -> dict[str, Any]:
    """The steps as they are run and saved, with all that the axis decides written out."""
    axis, steps = np.array(wavenumbers), dict(steps)
    if steps.get("baseline") in PENALISED_BASELINES:
        points = min(BASELINE_REACH / spacing(axis), len(axis) / 4, 1000)
        steps.setdefault("baseline_stiffness", float(f"{points**4:.2g}"))
    if "derivative" in steps:
        steps.setdefault("smooth", int(np.clip(DERIVATIVE_WIDTH / spacing(axis), 5, max(len(axis) // 30, 5))) | 1)
    if gaps and (steps.keys() & {"baseline", "smooth"} or steps.get("normalise") == "area"):
        steps["gaps"] = gaps
    return steps


def wavenumber_names(wavenumbers: Sequence[float] | Array) -> list[str]:
    """As features."""
    return [f"{wavenumber:.12g}" for wavenumber in wavenumbers]


def band_names(wavenumbers: Sequence[float]) -> list[str]:
    """For readers: with just the decimals that tell neighbours apart."""
    decimals = max(0, math.ceil(-math.log10(spacing(np.array(wavenumbers))))) if len(wavenumbers) > 1 else 0
    while len(set(names := [f"{wavenumber:.{decimals}f}" for wavenumber in wavenumbers])) < len(names):
        decimals += 1
    return names
