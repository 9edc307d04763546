"""Estimates with their intervals, a line each, and the permutation test."""

from collections.abc import Collection, Iterator, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lesionflow.errors import counted
from lesionflow.recipe import TUNED_ONCE
from lesionflow.report.figures.canvas import GREY, GUIDE, WIDE, Drawing, add_legend, colour, new_figure, panel, short
from lesionflow.report.formatting import UNDEFINED, Row, defined, metric_title, p_value
from lesionflow.report.results import Results

Estimates = Sequence[dict[str, Row]]  # for each line, by metric


def methods(results: Results) -> Iterator[Drawing]:
    nested = [results.estimates(method) for method in results.methods]
    once = [results.estimates(method, TUNED_ONCE) for method in results.methods]
    figure, panels = _forest(results, [short(method) for method in results.methods], nested, 0.36)
    for metric, axes in panels.items():
        filled = _points(axes, [rows[metric] for rows in nested], -0.14, colour(0), colour(0))
        hollow = _points(axes, [rows[metric] for rows in once], 0.14, GREY, "white")
    _share_range(panels.values())
    add_legend(figure, [(filled, "Nested"), (hollow, "Tuned once (optimistic)")])
    yield Drawing("methods", figure, f"Each method on held-out cases, with {results.confidence} confidence intervals.")


def subgroups(results: Results) -> Iterator[Drawing]:
    overall = results.estimates(results.headline)
    for number, column in enumerate(results.distinct("subgroups", "column"), 1):
        groups = results.grouped("subgroups", "value", "cases", method=results.headline, column=column)
        labels = [f"{short(value) or '(blank)'} (n = {cases:,})" for value, cases in groups]
        figure, panels = _forest(results, labels, [*groups.values()], 0.22)
        for metric, axes in panels.items():
            _points(axes, [rows[metric] for rows in groups.values()], 0, colour(0), colour(0))
            axes.axvline(overall[metric]["mean"], **GUIDE)
        _share_range(panels.values())
        yield Drawing(
            f"subgroups_{number}",
            figure,
            f"Nested results of {results.headline} by {column}, with {results.confidence} confidence intervals. "
            "The dotted line is the estimate for the whole cohort.",
        )


def permutation(results: Results) -> Iterator[Drawing]:
    test = results.row("permutation_test", method=results.headline)
    if not defined(test, "auc"):
        return
    figure, axes = panel("Mean nested AUC", "Permutations", WIDE, 2.0)
    null = results.table("permutations", method=results.headline)["auc"].dropna()
    axes.hist(null, bins=50, range=(0, 1), color=GREY, edgecolor="white", linewidth=0.4)
    observed = axes.axvline(test["auc"], color=colour(1), clip_on=False)
    axes.set_xlim(0, 1)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    real = f"Real labels: {results.numbers.plain(test['auc'])}, {p_value(test['p'], named=True)}"
    add_legend(figure, [(axes.patches[0], "Shuffled labels"), (observed, real)])
    yield Drawing(
        "permutation",
        figure,
        f"The whole nested procedure of {results.headline} on {counted(test['permutations'], 'permutation')} of the "
        f"labels. Each value, the real labels' too, is a mean over {counted(test['splits'], 'split')}.",
    )


def _forest(results: Results, labels: list[str], lines: Estimates, pitch: float) -> tuple[Figure, dict[str, Axes]]:
    """An empty panel for each main metric."""
    others = ("sensitivity", "specificity") if results.two_classes else ("balanced_accuracy", "accuracy")
    metrics = ["auc", *others]
    figure = new_figure(WIDE, 0.6 + pitch * len(labels))
    panels = {metric: figure.add_subplot(1, len(metrics), place) for place, metric in enumerate(metrics, 1)}
    for metric, axes in panels.items():
        axes.set(xlabel=metric_title(metric), ylim=(len(labels) - 0.5, -0.5), yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.grid(axis="x", color="#e6e6e6", linewidth=0.5)
    panels[metrics[0]].set_yticks(range(len(labels)), labels)
    return figure, panels


def _points(axes: Axes, rows: list[Row], shift: float, edge: str, face: str) -> Artist:
    places = [place + shift for place in range(len(rows))]
    axes.hlines(places, [row["ci_low"] for row in rows], [row["ci_high"] for row in rows], edge, linewidth=1.1)
    for place, row in zip(places, rows, strict=True):
        if not defined(row):
            axes.text(0.03, place, UNDEFINED, transform=axes.get_yaxis_transform(), va="center", color=GREY, size=7)
    means = [row["mean"] for row in rows]
    return axes.plot(means, places, "o", color=edge, markerfacecolor=face, markersize=4.5, zorder=3)[0]


def _share_range(panels: Collection[Axes]) -> None:
    """Down to a round number below the lowest interval, and up to 1."""
    lowest = min(1.0, *(axes.dataLim.x0 for axes in panels))
    low = next((step for step in (0.9, 0.8, 0.6, 0.4, 0.2) if step <= lowest), 0.0)
    for axes in panels:
        axes.set_xlim(low - (1 - low) / 30, 1 + (1 - low) / 30)
