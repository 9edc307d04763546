"""Putting spectra with their own axes on one grid. Nothing is extrapolated."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lesionflow.arrays import Array
from lesionflow.errors import InputError, counted
from lesionflow.reading.account import Account
from lesionflow.spectra.axis import spacing, wide_gaps

REGIONS = 8  # axes that drift apart are in step in some regions and out of step in others
LEAST_DIFFERENCE = 0.05  # in the share of the noise that is kept
CHANCE = 0.01  # of a false alarm in one region


@dataclass(frozen=True)
class Spectra:
    """Those that share an axis."""

    source: str
    axis: Array  # ascending
    values: Array  # (spectra, wavenumbers)


def check_axis(source: str, axis: Array) -> None:
    if len(axis) < 2 or not np.isfinite(axis).all():
        raise InputError(f"{source} needs two or more wavenumbers, and a number for each.")
    steps = np.diff(axis) * np.sign(axis[-1] - axis[0])
    if (steps < 0).any() or (steps == 0).sum() >= len(axis) / 2:
        raise InputError(
            f"{source} has the wavenumber {axis[1:][steps <= 0][0]:g} more than once or out of order. "
            "Is it several spectra in one, or is that column not the wavenumbers (see data.spectrum_columns)?"
        )


def ascending(source: str, axis: Array, values: Array) -> Spectra:
    check_axis(source, axis)
    if axis[0] > axis[-1]:
        axis, values = axis[::-1], values[:, ::-1]
    if (np.diff(axis) == 0).any():  # where two windows of a scan meet, or the axis was rounded
        axis, starts, counts = np.unique(axis, return_index=True, return_counts=True)
        values = np.add.reduceat(values, starts, axis=1, dtype=float) / counts
    return Spectra(source, axis, values)


def common_grid(parts: Sequence[Spectra], account: Account) -> Array:
    """The commonest axis, where every spectrum covers it."""
    latest, earliest = max(parts, key=lambda part: part.axis[0]), min(parts, key=lambda part: part.axis[-1])
    axes = count_axes(parts)
    grid: Array = np.frombuffer(axes.most_common(1)[0][0])
    grid = grid.compress((grid >= latest.axis[0]) & (grid <= earliest.axis[-1]))
    for part in {part.axis.tobytes(): part for part in parts}.values():
        grid = grid.compress(~_in_gap(part.axis, grid))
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
    return grid


def count_axes(parts: Sequence[Spectra]) -> Counter[bytes]:
    return Counter(part.axis.tobytes() for part in parts)


def cropped(grid: Array, ranges: Sequence[tuple[float, float]] | None) -> Array:
    kept = np.full(len(grid), not ranges)
    for low, high in ranges or ():
        if (inside := (grid >= low) & (grid <= high)).sum() < 2:
            raise InputError(f"spectra.crop: {low:.10g} to {high:.10g} keeps no stretch of the spectra, {_span(grid)}.")
        kept |= inside
    return grid.compress(kept)


def noise_kept(parts: Sequence[Spectra], grid: Array) -> Array:
    """(spectra, regions of the grid): the share of the noise's variance that interpolation leaves."""
    shares = []
    for part in parts:
        between = np.interp(grid, part.axis, np.arange(len(part.axis))) % 1
        regions = np.array_split(between**2 + (1 - between) ** 2, min(REGIONS, len(grid)))
        shares += [[region.mean() for region in regions]] * len(part.values)
    return np.array(shares)


def refuse_axes_by_class(kept: Array, labels: Array, units: Array, allowed: bool, account: Account) -> None:
    """Interpolation smooths noise, and a classifier can tell smoothed noise from raw. `kept` is from `noise_kept`."""
    from scipy.stats import kruskal

    firsts = np.unique(np.column_stack([units, labels]), axis=0, return_index=True)[1]
    for region in kept[firsts].round(2).T:
        by_class = [region[labels[firsts] == label] for label in np.unique(labels)]
        if np.ptp([shares.mean() for shares in by_class]) > LEAST_DIFFERENCE and kruskal(*by_class).pvalue < CHANCE:
            said = (
                "The classes were measured on different wavenumber axes. Putting them on one axis smooths the noise "
                "of one class more than another's, and that alone can tell them apart."
            )
            if not allowed:
                raise InputError(
                    f"{said} Different axes also point to different days or instruments. Measure or export the classes "
                    "alike. To run all the same, with a warning in the report, add `allow_axes_by_class: true` "
                    "under `spectra:`."
                )
            return account.cautions.append(f"{said} These results may be too good.")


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
        if (lacking := grid[_in_gap(part.axis, grid)]).size:
            raise InputError(f"{part.source} has no values from {_span(lacking)}, and the model needs them.")
        for spectrum in part.values:
            next(rows)[:] = np.interp(grid, part.axis, spectrum)
    return values


def _in_gap(axis: Array, grid: Array) -> Array:
    """The points of the grid in a region that was cut out of the axis."""
    step = np.clip(axis.searchsorted(grid), 1, len(axis) - 1) - 1
    nearest = np.minimum(grid - axis[step], axis[step + 1] - grid)
    return np.asarray(wide_gaps(axis)[step] & (nearest > spacing(axis) / 2))


def _span(axis: Array) -> str:
    return f"{axis[0]:.10g} to {axis[-1]:.10g}"
