"""Figures along the wavenumber axis."""

import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lesionflow.arrays import Array
from lesionflow.report.figures.canvas import GUIDE, WIDE, Drawing, add_legend, colour, new_figure, short
from lesionflow.report.formatting import joined, spoken
from lesionflow.report.results import Results
from lesionflow.spectra.axis import band_names, wide_gaps

WAVENUMBER = "Wavenumber (cm⁻¹)"
PANELS_SHOWN = 4
BANDS_NAMED = 6
APART = 0.045  # of the axis: so that the bands' names do not touch


def preparation(results: Results) -> Iterator[Drawing]:
    stages = results.distinct("example_spectra", "stage")
    shown = [stage for stage in stages if stage != "baseline"][:PANELS_SHOWN]
    if not shown:
        return
    figure, panels = _stack([stage[0].upper() + stage[1:] for stage in shown])
    entries: list[tuple[Artist, str]] = []
    for place, name in enumerate(results.classes[:PANELS_SHOWN]):
        lines = dict(list(results.table("example_spectra", **{"class": name}).groupby("stage")))
        for axes, stage in zip(panels, shown, strict=True):
            (line,) = axes.plot(*along_axis(lines[stage], "intensity"), linewidth=0.7, color=colour(place))
        entries.append((line, short(name)))
        if "baseline" in lines:
            (fit,) = panels[0].plot(*along_axis(lines["baseline"], "intensity"), "k--", linewidth=0.7, zorder=4)
    add_legend(figure, entries + ([(fit, "Fitted baseline")] if "baseline" in stages else []))
    after = ", and after each preparation that a method used" * (len(shown) > 1)
    with_fit = ", with its fitted baseline" * ("baseline" in stages)
    caption = f"The first case of each class as it was read, after any spike removal and averaging{with_fit}{after}."
    yield Drawing("spectra", figure, caption)


def class_differences(results: Results) -> Iterator[Drawing]:
    classes = results.distinct("class_differences", "class")[:PANELS_SHOWN]
    if not classes:
        return
    other = results.classes[0] if results.two_classes else "the others"
    figure, panels = _stack([f"{short(name, 16)} \u2212 {short(other, 16)}" for name in classes])
    for axes, name in zip(panels, classes, strict=True):
        table, own = results.table("class_differences", **{"class": name}), colour(results.classes.index(name))
        across, difference, low, high = along_axis(table, "difference", "ci_low", "ci_high")
        axes.fill_between(across, low, high, color=own, alpha=0.25, linewidth=0)
        axes.plot(across, difference, color=own, linewidth=0.8)
        axes.axhline(0, **GUIDE)
    after = "the preprocessing" if results.facts["spectra"]["steps"] else "SNV normalisation"
    yield Drawing(
        "class_differences",
        figure,
        f"The mean spectrum of {joined(map(spoken, classes))} less that of {spoken(other)}, after {after}. Each "
        f"{results.unit} counts once. The band is a 95% interval at each wavenumber on its own, so it leaves out zero "
        "at about one wavenumber in twenty by chance.",
    )


def importance(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("importance")[:1]:
        if figure := _profile(results, results.table("importance", method=method), "importance", "Fall in AUC", 0):
            caption = (
                f"Importance along the spectrum for {method}: how much the held-out AUC falls without a wavenumber "
                "and those that vary with it, which share its value. Where a background or a gain ties most of the "
                "spectrum together, they are held still and a twentieth of it is taken at a time."
            )
            yield Drawing("spectral_importance", figure, caption)


def vip(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("vip")[:1]:
        if figure := _profile(results, results.table("vip", method=method), "vip", "VIP", 1):
            caption = (
                f"Variable importance in projection (VIP) of the final model of {method}. Values above 1, the dashed "
                "line, are above average. No case is held out here, and even noise has such peaks."
            )
            yield Drawing("vip", figure, caption)


def along_axis(table: pd.DataFrame, *columns: str) -> list[Array]:
    """The wavenumbers and these columns, broken so that no line is drawn across a gap."""
    breaks = np.flatnonzero(wide_gaps(table["wavenumber"].to_numpy(float)) if len(table) > 2 else []) + 1
    return [np.insert(table[name].to_numpy(float), breaks, np.nan) for name in ("wavenumber", *columns)]


def _stack(labels: list[str]) -> tuple[Figure, list[Axes]]:
    figure = new_figure(WIDE, 1.0 + 1.15 * len(labels))
    panels = list(figure.subplots(len(labels), sharex=True, squeeze=False)[:, 0])
    for axes, label in zip(panels, labels, strict=True):
        axes.set(ylabel=textwrap.fill(label, 18), xmargin=0)
    panels[-1].set_xlabel(WAVENUMBER)
    figure.align_ylabels()
    return figure, panels


def _profile(results: Results, table: pd.DataFrame, column: str, label: str, guide: float) -> Figure | None:
    """Above the mean spectrum, with the highest peaks named. None unless the table's features are wavenumbers."""
    table = table.assign(wavenumber=table["feature"].map(results.wavenumbers)).dropna(subset=["wavenumber", column])
    if len(table := table.sort_values("wavenumber")) < 3:
        return None
    figure, (axes, below) = _stack([label, "Mean spectrum"])
    axes.plot(*along_axis(table, column), color=colour(0), linewidth=0.8)
    axes.axhline(guide, **GUIDE)
    axes.margins(y=0.15)
    mean = results.table("class_means").groupby("wavenumber", as_index=False)["mean"].mean()
    below.plot(*along_axis(mean, "mean"), "k", linewidth=0.7)
    across, heights = table["wavenumber"].to_numpy(float), table[column].to_numpy(float)
    names, left = band_names(across.tolist()), heights.copy()
    for _ in range(BANDS_NAMED):
        if (top := left.max()) <= max(guide, heights.max() / 4):
            break
        start = int(left.argmax())
        peak = start + (int(np.append(left[start:] != top, True).argmax()) - 1) // 2  # the middle of a flat top
        if top >= heights[np.abs(across - across[peak]) < APART * np.ptp(across) / 2].max():
            axes.annotate(names[peak], (across[peak], top), (0, 2), textcoords="offset points", ha="center", size=7)
        left[
            (np.abs(across - across[peak]) < APART * np.ptp(across)) | ((left == top) & (across <= across[peak]))
        ] = -np.inf
    return figure
