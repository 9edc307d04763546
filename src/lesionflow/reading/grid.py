"""Putting spectra with their own axes on one grid. Nothing is extrapolated."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lesionflow.arrays import Array
from lesionflow.errors import InputError, counted
from lesionflow.reading.account import Account


@dataclass(frozen=True)
class Spectra:
    """Those that share an axis."""

    source: str
    axis: Array  # ascending
    values: Array  # (spectra, wavenumbers)


def ascending(source: str, axis: Array, values: Array) -> Spectra:
    if len(axis) < 2 or not np.isfinite(axis).all():
        raise InputError(f"{source} needs two or more wavenumbers, and a number for each.")
    if axis[0] > axis[-1]:
        axis, values = axis[::-1], values[:, ::-1]
    if (wrong := axis[1:][np.diff(axis) <= 0]).size:
        raise InputError(
            f"{source} has the wavenumber {wrong[0]:g} more than once or out of order. "
            "Is it several spectra in one, or is that column not the wavenumbers (see data.spectrum_columns)?"
        )
    return Spectra(source, axis, values)


def common_grid(parts: Sequence[Spectra], crop: tuple[float, float] | None, account: Account) -> Array:
    """The commonest axis, where every spectrum covers it."""
    latest, earliest = max(parts, key=lambda part: part.axis[0]), min(parts, key=lambda part: part.axis[-1])
    axes = Counter(part.axis.tobytes() for part in parts)
    grid: Array = np.frombuffer(axes.most_common(1)[0][0])
    grid = grid.compress((grid >= latest.axis[0]) & (grid <= earliest.axis[-1]))
    if len(grid) < 2:
        raise InputError(
            f"The axes do not overlap: {earliest.source} covers {_span(earliest.axis)}, "
            f"and {latest.source} covers {_span(latest.axis)}. Remove one, or check their units."
        )
    if len(axes) > 1:
        account.note(
            f"The spectra have {len(axes)} different axes. They were interpolated onto "
            f"{counted(len(grid), 'wavenumber')} from {_span(grid)}, which all cover.",
            f"{latest.source} starts last and {earliest.source} ends first.",
        )
    if crop is None:
        return grid
    cropped: Array = grid[(grid >= crop[0]) & (grid <= crop[1])]
    if len(cropped) < 2:
        raise InputError(f"spectra.crop: {_span(np.array(crop))} keeps no stretch of the spectra, {_span(grid)}.")
    return cropped


def on_grid(parts: Sequence[Spectra], grid: Array) -> Array:
    values = np.empty((sum(len(part.values) for part in parts), len(grid)))
    slack = 1e-9 * np.abs(grid).max()  # for an axis that was written with fewer digits
    rows = iter(values)
    for part in parts:
        if part.axis[0] > grid[0] + slack or part.axis[-1] < grid[-1] - slack:
            raise InputError(
                f"{part.source} covers {_span(part.axis)}, and the model needs {_span(grid)}. "
                "Spectra are never extrapolated."
            )
        for spectrum in part.values:
            next(rows)[:] = np.interp(grid, part.axis, spectrum)
    return values


def _span(axis: Array) -> str:
    return f"{axis[0]:.10g} to {axis[-1]:.10g}"
