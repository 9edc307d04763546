"""What the data looks like to the final models."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lesionflow.report.figures.canvas import (
    GUIDE,
    WIDE,
    Drawing,
    add_legend,
    colour,
    line_style,
    marker,
    panel,
    short,
)
from lesionflow.report.results import Results

WAVENUMBER = "Wavenumber (cm⁻¹)"
COMPONENTS_SHOWN = 30
LOADINGS_SHOWN = 3
NAMED_TICKS = 30


def scree(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("components")[:1]:
        table = results.table("components", method=method)
        kept = int(table["kept"].sum())
        table = table.head(max(kept, COMPONENTS_SHOWN))
        figure, axes = panel("Principal component, as ranked", "Share of variance", height=3.2)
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
        across, mean, sd = table["wavenumber"], table["mean"], table["sd"]
        axes.fill_between(across, mean - sd, mean + sd, color=colour(place), alpha=0.15, linewidth=0)
        entries.append((axes.plot(across, mean, linewidth=0.9, **line_style(place))[0], short(name)))
    axes.margins(x=0)
    add_legend(figure, entries)
    caption = "The mean spectrum of each class after any preprocessing, with a band of one standard deviation."
    yield Drawing("class_means", figure, caption)


def patterns(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("patterns")[:1]:
        lines = {name: results.table("patterns", method=method, **{"class": name}) for name in results.classes}
        caption = f"The paraconsistent pattern of each class in the final model of {method}."
        yield _over_features(results, "patterns", lines, "evidence", "Evidence degree", caption)


def loadings(results: Results) -> Iterator[Drawing]:
    """Only spectra have a loading for every feature."""
    for method in results.methods_in("loadings")[: results.has("class_means")]:
        tables = (results.table("loadings", method=method, component=n + 1) for n in range(LOADINGS_SHOWN))
        lines = {f"Component {number}": table for number, table in enumerate(tables, 1) if len(table)}
        caption = f"Loadings of the first components of {method} on the standardised intensities."
        yield _over_features(results, "loadings", lines, "loading", "Loading", caption)


def _over_features(
    results: Results, name: str, lines: dict[str, pd.DataFrame], column: str, label: str, caption: str
) -> Drawing:
    features = next(iter(lines.values()))["feature"]
    spectral = results.has("class_means") and pd.to_numeric(features, errors="coerce").notna().all()
    named = not spectral and len(features) <= NAMED_TICKS
    figure, axes = panel(WAVENUMBER if spectral else "Feature", label, WIDE, 3.2 if named else 2.4)
    entries: list[tuple[Artist, str]] = []
    for place, (title, table) in enumerate(lines.items()):
        across = pd.to_numeric(table["feature"]) if spectral else range(1, len(table) + 1)
        line = pd.Series(table[column].to_numpy(), across).sort_index()
        entries.append((axes.plot(line.index, line, linewidth=0.9, **line_style(place, named))[0], short(title)))
    if named:
        axes.set_xticks(range(1, len(features) + 1), [short(text, 20) for text in features], rotation=45, ha="right")
    if column == "loading":
        axes.axhline(0, **GUIDE)
    axes.margins(x=0.02 * named)
    add_legend(figure, entries)
    return Drawing(name, figure, caption)
