"""What the searches found, and how much their choices vary."""

from collections.abc import Collection, Iterator
from itertools import combinations, islice
from typing import Any

import matplotlib.axis
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.ticker import MaxNLocator, PercentFormatter

from lesionflow.classifiers.base import Axis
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
from lesionflow.report.formatting import METRICS, RANKING, K, axis_values, ranking_title, value_texts
from lesionflow.report.results import Results

METHODS_SHOWN = 2
FEATURES_SHOWN = 15
BLOCK = ["classifier", "ranking"]  # a method may search several


def searches(results: Results) -> Iterator[Drawing]:
    drawn = (list(_search(results, method)) for method in results.methods)
    for drawings in islice(filter(None, drawn), METHODS_SHOWN):
        yield from drawings


def _search(results: Results, method: str) -> Iterator[Drawing]:
    """A heat map of the first two axes that vary together, and a profile along k or a lone axis."""
    grid, tuned = results.cells("grid", method).dropna(subset="cv_score"), results.axes(method)
    score = f"Cross-validated {METRICS[results.methods[method].metric]}"
    pair = next((pair for pair in combinations(list(tuned)[1:], 2) if len(_varying(grid, *pair))), None)
    if pair:
        yield _heat_map(results, method, _varying(grid, *pair), tuned[pair[0]], tuned[pair[1]], score)
    for name in [K.name] if pair else tuned:
        if name == "C" and method in results.methods_in("lasso_tuning"):  # it has a figure of its own
            break
        if len(_varying(grid, name)):
            yield _profile(results, method, grid.dropna(subset=name), tuned[name], score)
            break


def _varying(grid: pd.DataFrame, *names: str) -> pd.DataFrame:
    """The blocks in which all these axes have several values."""
    return grid[(grid.groupby(BLOCK)[list(names)].transform("nunique") > 1).all(axis=1)]


def _block_title(results: Results, method: str, classifier: str, ranking: str) -> str:
    return f"{results.classifier_titles(method)[classifier]}, {ranking_title(ranking)}"


def _heat_map(results: Results, method: str, grid: pd.DataFrame, up: Axis, across: Axis, score: str) -> Drawing:
    best = grid.loc[grid["cv_score"].idxmax()]
    held = [axis for axis in results.axes(method).values() if axis not in (up, across) and pd.notna(best[axis.name])]
    fixed = [*BLOCK, *(axis.name for axis in held)]
    plane = grid[(grid[fixed] == best[fixed]).all(axis=1)].pivot_table("cv_score", up.name, across.name, "max")
    figure, axes = panel(across.title or across.shown, up.title or up.shown)
    edges = (np.arange(count + 1) - 0.5 for count in plane.shape[::-1])
    mesh = axes.pcolormesh(*edges, plane.to_numpy(), cmap="viridis", edgecolors="face", linewidth=0.4)
    figure.colorbar(mesh, label=score).outline.set_visible(False)
    _name_places(axes.xaxis, across, plane.columns, 7)
    _name_places(axes.yaxis, up, plane.index, 9)
    place = plane.columns.get_loc(best[across.name]), plane.index.get_loc(best[up.name])
    axes.plot(*place, "o", markerfacecolor="white", markeredgecolor="black", markersize=5)
    where = [_block_title(results, method, *best[BLOCK]), *(axis_values(axis, [best[axis.name]]) for axis in held)]
    return Drawing(
        f"heat_map_{method}",
        figure,
        f"The search of {method} on the whole cohort, through its best cell, which is circled "
        f"({', '.join(where)}). These scores chose the setting and are optimistic.",
    )


def _profile(results: Results, method: str, grid: pd.DataFrame, along: Axis, score: str) -> Drawing:
    figure, axes = panel(along.title or along.shown, score)
    values = _distinct(grid[along.name])
    evenly = along != K or np.diff(values).max() > 1  # spaced by rank, since such values tend to grow by factors
    entries: list[tuple[Artist, str]] = []
    for place, (block, cells) in enumerate(grid.groupby(BLOCK, sort=False)):
        best = cells.groupby(along.name)["cv_score"].max()
        across = [values.index(value) for value in best.index] if evenly else best.index
        (line,) = axes.plot(across, best, markersize=2.8, **line_style(place, marked=True))
        entries.append((line, _block_title(results, method, *block)))
    if evenly:
        _name_places(axes.xaxis, along, values, 8)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    if len(entries) > 1:
        add_legend(figure, entries)
    caption = f"The best score of {method} at each {along.shown}, in the search on the whole cohort."
    return Drawing(f"score_by_{along.name}_{method}", figure, caption)


def _distinct(values: pd.Series) -> list[Any]:
    return list(values.dropna().drop_duplicates().sort_values())


def stability(results: Results) -> Iterator[Drawing]:
    """Of the first method that has a choice."""
    for method in results.methods:
        grid, shares = results.cells("grid", method), {}
        for axis in (RANKING, *results.axes(method).values()):
            if grid[axis.name].nunique() > 1:
                chosen = results.table("stability", method=method, setting=axis.name)
                values = chosen["value"] if axis == RANKING else results.on_axis(method, axis.name, chosen["value"])
                offered = _distinct(pd.concat([grid[axis.name], values]))  # a split may have cut k to a new value
                shares[axis] = chosen["share"].set_axis(list(values)).reindex(offered, fill_value=0)
        if shares:
            yield _choices(method, shares, grid["classifier"].nunique() > 1)
            return


def _choices(method: str, shares: dict[Axis, pd.Series], several_classifiers: bool) -> Drawing:
    figure, top = new_figure(WIDE, 1.9), 1.08 * max(values.max() for values in shares.values())
    for place, (axis, values) in enumerate(shares.items(), 1):
        axes = figure.add_subplot(1, len(shares), place, xlabel=axis.shown, ylim=(0, top))
        axes.bar(range(len(values)), values, color=colour(0))
        _name_places(axes.xaxis, axis, values.index, 18 // len(shares))
        axes.tick_params("x", labelsize=6.5 if len(shares) > 3 else 7.5)
        axes.tick_params("y", labelleft=place == 1)
        axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.set_ylabel("Share of choices" * (place == 1))
    over = "all splits and all its classifiers" if several_classifiers else "all splits"
    return Drawing("stability", figure, f"The settings that the nested searches of {method} chose, over {over}.")


def selected_features(results: Results) -> Iterator[Drawing]:
    """Of the first method whose bars would differ."""
    for method in results.methods_in("selected_features"):
        table = results.table("selected_features", method=method)
        if (top := table.head(FEATURES_SHOWN))["share"].min() == 1:
            continue
        figure, axes = panel("Share of splits that kept the feature", "", WIDE, 0.6 + 0.17 * len(top))
        axes.barh(range(len(top)), top["share"], color=colour(0))
        axes.set_yticks(range(len(top)), [short(name, 56) for name in top["feature"]])
        axes.set(xlim=(0, 1), ylim=(len(top) - 0.4, -0.6))
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        caption = f"The features that {method} kept most often, out of {len(table):,} that it ever kept."
        yield Drawing("selected_features", figure, caption)
        return


def _name_places(ruler: matplotlib.axis.Axis, axis: Axis, values: Collection[Any], most: int) -> None:
    """For a figure in which the values stand at 0, 1, 2 and so on."""
    texts, slant = value_texts(axis, values), dict[str, Any]()
    if axis != RANKING and any(isinstance(value, str) for value in values):  # a missing word cannot be guessed
        if isinstance(ruler, matplotlib.axis.XAxis) and len(texts) * max(map(len, texts)) > 4 * most:
            slant = {"rotation": 45, "horizontalalignment": "right", "rotation_mode": "anchor"}
        most *= 2
    step = -(-len(values) // max(most, 1))
    ruler.set_ticks(range(0, len(values), step), texts[::step], **slant)
