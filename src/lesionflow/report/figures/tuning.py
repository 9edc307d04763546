"""What the searches found, and how much their choices vary."""

from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lesionflow.recipe import Cell
from lesionflow.report.figures.canvas import (
    WIDE,
    Drawing,
    add_legend,
    colour,
    line_style,
    new_figure,
    panel,
    short,
)
from lesionflow.report.formatting import GAMMA, METRICS, SETTINGS, part_name, setting_values
from lesionflow.report.results import Results

METHODS_SHOWN = 2
FEATURES_SHOWN = 15
BLOCK = ["classifier", "ranking"]  # a method may search several


def searches(results: Results) -> Iterator[Drawing]:
    drawn = (list(_search(results, method)) for method in results.methods)
    for drawings in islice(filter(None, drawn), METHODS_SHOWN):
        yield from drawings


def _search(results: Results, method: str) -> Iterator[Drawing]:
    grid = results.table("grid", method=method).dropna(subset="cv_score")
    score = f"Cross-validated {METRICS[results.methods[method].metric]}"
    if len(planes := _varying(grid, "C", "gamma")):
        yield _heat_map(results, method, planes, score)
    for setting in ("k",) if len(planes) else ("k", "C", "gamma"):
        if len(_varying(grid, setting)):
            yield _profile(method, grid.dropna(subset=setting), setting, score)
            break


def _varying(grid: pd.DataFrame, *settings: str) -> pd.DataFrame:
    """The blocks in which all these settings have several values."""
    return grid[(grid.groupby(BLOCK)[list(settings)].transform("nunique") > 1).all(axis=1)]


def _heat_map(results: Results, method: str, grid: pd.DataFrame, score: str) -> Drawing:
    best = grid.loc[grid["cv_score"].idxmax()]
    fixed = [name for name in (*BLOCK, "k", "coef0") if pd.notna(best[name])]
    plane = grid[(grid[fixed] == best[fixed]).all(axis=1)].pivot_table("cv_score", "C", "gamma", "max")
    relative = any(search.options.get("gamma_scale") == "relative" for search in results.methods[method].searches)
    figure, axes = panel(f"Relative {GAMMA}" if relative else GAMMA, "C")
    across, up = (np.arange(count + 1) - 0.5 for count in plane.shape[::-1])
    mesh = axes.pcolormesh(across, up, plane.to_numpy(), cmap="viridis", edgecolors="face", linewidth=0.4)
    figure.colorbar(mesh, label=score).outline.set_visible(False)
    _name_places(axes.xaxis, "gamma", plane.columns, 7)
    _name_places(axes.yaxis, "C", plane.index, 9)
    place = plane.columns.get_loc(best["gamma"]), plane.index.get_loc(best["C"])
    axes.plot(*place, "o", markerfacecolor="white", markeredgecolor="black", markersize=5)
    held = [f"{SETTINGS[name]} = {setting_values(name, [best[name]])[0]}" for name in fixed[len(BLOCK) :]]
    return Drawing(
        f"heat_map_{method}",
        figure,
        f"The search of {method} on the whole cohort, through its best cell, which is circled "
        f"({', '.join([*map(part_name, best[BLOCK]), *held])}). These scores chose the setting and are optimistic.",
    )


def _profile(method: str, grid: pd.DataFrame, setting: str, score: str) -> Drawing:
    figure, axes = panel("Columns kept, k" if setting == "k" else SETTINGS[setting], score)
    values = np.unique(grid[setting])
    evenly = setting != "k" or np.diff(values).max() > 1  # spaced by rank, since such values tend to grow by factors
    entries: list[tuple[Artist, str]] = []
    for place, (block, cells) in enumerate(grid.groupby(BLOCK, sort=False)):
        best = cells.groupby(setting)["cv_score"].max()
        across = values.searchsorted(best.index) if evenly else best.index
        (line,) = axes.plot(across, best, markersize=2.8, **line_style(place, marked=True))
        entries.append((line, ", ".join(map(part_name, block))))
    if evenly:
        _name_places(axes.xaxis, setting, values, 8)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    if len(entries) > 1:
        add_legend(figure, entries)
    caption = f"The best score of {method} at each {SETTINGS[setting]}, in the search on the whole cohort."
    return Drawing(f"score_by_{setting}_{method}", figure, caption)


def stability(results: Results) -> Iterator[Drawing]:
    """Of the first method that has a choice."""
    for method in results.methods:
        grid, shares = results.table("grid", method=method), {}
        for setting in ("ranking", *Cell._fields):
            if len(offered := grid[setting].dropna().drop_duplicates().sort_values()) > 1:
                chosen = results.table("stability", method=method, setting=setting)
                values = chosen["value"] if setting == "ranking" else chosen["value"].map(float)
                offered = sorted({*offered, *values})  # a split may have cut k to a value that the grid lacks
                shares[setting] = chosen["share"].set_axis(values).reindex(offered, fill_value=0)
        if shares:
            yield _choices(method, shares, grid["classifier"].nunique() > 1)
            return


def _choices(method: str, shares: dict[str, pd.Series], several_classifiers: bool) -> Drawing:
    figure, top = new_figure(WIDE, 1.9), 1.08 * max(values.max() for values in shares.values())
    for place, (setting, values) in enumerate(shares.items(), 1):
        axes = figure.add_subplot(1, len(shares), place, xlabel=SETTINGS[setting], ylim=(0, top))
        axes.bar(range(len(values)), values, color=colour(0))
        _name_places(axes.xaxis, setting, values.index, 18 // len(shares))
        axes.tick_params("x", labelsize=6.5 if len(shares) > 3 else 7.5)
        axes.tick_params("y", labelleft=place == 1)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.set_ylabel("Share of choices" * (place == 1))
    over = "all splits and all its classifiers" if several_classifiers else "all splits"
    return Drawing("stability", figure, f"The settings that the nested searches of {method} chose, over {over}.")


def selected_features(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("selected_features")[:1]:
        table = results.table("selected_features", method=method)
        top = table.head(FEATURES_SHOWN)
        figure, axes = panel("Share of splits that kept the feature", "", WIDE, 0.6 + 0.17 * len(top))
        axes.barh(range(len(top)), top["share"], color=colour(0))
        axes.set_yticks(range(len(top)), [short(name, 56) for name in top["feature"]])
        axes.set(xlim=(0, 1), ylim=(len(top) - 0.4, -0.6))
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        caption = f"The features that the ranking of {method} kept most often, out of {len(table):,} that it ever kept."
        yield Drawing("selected_features", figure, caption)


def _name_places(axis: Axis, setting: str, values: Collection[float], most: int) -> None:
    """For an axis on which the values stand at 0, 1, 2 and so on."""
    step = -(-len(values) // most)
    axis.set_ticks(range(0, len(values), step), setting_values(setting, values)[::step])
