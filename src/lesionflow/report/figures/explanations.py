"""What the data looks like to the final models."""

from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from lesionflow.arrays import Array
from lesionflow.report.figures.canvas import (
    GUIDE,
    WIDE,
    Drawing,
    add_legend,
    colour,
    line_style,
    marker,
    new_figure,
    panel,
    short,
)
from lesionflow.report.figures.spectra import WAVENUMBER, along_axis
from lesionflow.report.results import Results

COMPONENTS_SHOWN = 30
LOADINGS_SHOWN = 3
NAMED_TICKS = 30


def scree(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("components")[:1]:
        table = results.table("components", method=method)
        kept = int(table["kept"].sum())
        table = table.head(max(kept, COMPONENTS_SHOWN))
        kind = "PLS" if results.methods[method].searches[0].view.ranking == "pls" else "Principal"
        figure, axes = panel(f"{kind} component, as ranked", "Share of variance", height=3.2)
        entries: list[tuple[Artist, str]] = []
        for part, fill, label in (table[:kept], colour(0), "Kept"), (table[kept:], "#b8b8b8", "Not kept"):
            if len(part):
                entries.append((axes.bar(part["component"], part["variance_share"], color=fill)[0], label))
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
        axes.set_xlim(0.3, len(table) + 0.7)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        add_legend(figure, entries)
        yield Drawing(
            "scree", figure, f"Scree plot of the final model of {method}, which keeps {kept} of the components."
        )


def component_scatter(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("component_scores")[:1]:
        shares = results.rows("components", method=method)[:2]
        labels = [f"Component {row['component']} ({row['variance_share']:.1%} of variance)" for row in shares]
        figure, axes = panel(labels[0], labels[1], height=3.2)
        entries: list[tuple[Artist, str]] = []
        for place, name in enumerate(results.classes):
            cases = results.table("component_scores", method=method, label=name)
            (points,) = axes.plot(cases["first"], cases["second"], marker(place), color=colour(place), alpha=0.7)
            points.set(markeredgewidth=0, zorder=2 + 1 / len(cases))  # the smallest class on top
            entries.append((points, short(name)))
        add_legend(figure, entries)
        caption = f"Every case on the first two components of the final model of {method}. No case is held out here."
        yield Drawing("components", figure, caption)


def class_means(results: Results) -> Iterator[Drawing]:
    if not results.has("class_means"):
        return
    figure, axes = panel(WAVENUMBER, "Intensity (arbitrary units)", WIDE, 2.6)
    entries: list[tuple[Artist, str]] = []
    for place, name in enumerate(results.classes):
        table = results.table("class_means", **{"class": name})
        across, mean, sd = along_axis(table, "mean", "sd")
        axes.fill_between(across, mean - sd, mean + sd, color=colour(place), alpha=0.15, linewidth=0)
        entries.append((axes.plot(across, mean, linewidth=0.9, **line_style(place))[0], short(name)))
    axes.margins(x=0)
    add_legend(figure, entries)
    caption = "The mean spectrum of each class after any preprocessing, with a band of one standard deviation."
    yield Drawing("class_means", figure, caption)


def patterns(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("patterns")[:1]:
        lines = [results.table("patterns", method=method, **{"class": name}) for name in results.classes]
        features = lines[0]["feature"]
        spectral = features.isin(results.wavenumbers).all()
        named = not spectral and len(features) <= NAMED_TICKS
        across = np.asarray(features.map(results.wavenumbers)) if spectral else np.arange(len(features)) + 1
        figure, axes = panel(WAVENUMBER if spectral else "Feature", "Evidence degree", WIDE, 2.5 + named * 0.7)
        entries: list[tuple[Artist, str]] = []
        for place, (name, table) in enumerate(zip(results.classes, lines, strict=True)):
            points = _ascending(across, table["evidence"])
            entries.append((axes.plot(*points, linewidth=0.9, **line_style(place, named))[0], short(name)))
        if named:
            axes.set_xticks(across, [short(text, 20) for text in features], rotation=45, ha="right")
        axes.margins(x=0.02 * named)
        add_legend(figure, entries)
        yield Drawing("patterns", figure, f"The paraconsistent pattern of each class in the final model of {method}.")


def loadings(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("loadings")[:1]:
        table = results.table("loadings", method=method)
        if not len(table := table[table["feature"].isin(results.wavenumbers)]):
            return
        components = [*table[table["component"] <= LOADINGS_SHOWN].groupby("component")]
        figure = new_figure(WIDE, 0.5 + 0.9 * len(components))
        stack = figure.subplots(len(components), sharex=True, sharey=True, squeeze=False)[:, 0]
        for axes, (number, rows) in zip(stack, components, strict=True):
            line = rows.assign(wavenumber=rows["feature"].map(results.wavenumbers)).sort_values("wavenumber")
            axes.plot(*along_axis(line, "loading"), color=colour(0), linewidth=0.9)
            axes.axhline(0, **GUIDE)
            axes.set(ylabel=f"Component {number}", xmargin=0)
        stack[-1].set_xlabel(WAVENUMBER)
        scaled = "centred" if results.methods[method].searches[0].view.scaling == "centre" else "standardised"
        caption = f"Loadings of the first components of {method} on the {scaled} intensities."
        yield Drawing("loadings", figure, caption)


def _ascending(across: ArrayLike, up: ArrayLike) -> tuple[Array, Array]:
    """A ranking leaves features out of order."""
    order = np.argsort(np.asarray(across))
    return np.asarray(across)[order], np.asarray(up)[order]
