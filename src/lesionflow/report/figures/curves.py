"""Discrimination, calibration and usefulness on held-out cases."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lesionflow.recipe import NESTED
from lesionflow.report.figures.canvas import (
    GREY,
    GUIDE,
    NARROW,
    WIDE,
    Drawing,
    add_legend,
    line_style,
    panel,
    short,
)
from lesionflow.report.formatting import MINUS, Row, defined, spoken
from lesionflow.report.results import Other, Results

UNIT = (-0.02, 1.02)
MOST_NUMBERED = 12  # classes: with more, the cells of a confusion matrix are too small for numbers


class Curve(NamedTuple):
    name: str
    points: pd.DataFrame


def roc(results: Results) -> Iterator[Drawing]:
    # Where the curve is of pooled scores, so is the AUC beside it, if the tables have that.
    metric = "auc_pooled" if results.pooled or (results.design.scheme == "kfold" and results.two_classes) else "auc"
    table, key, where = ("metrics", "method", {}) if results.two_classes else ("classes", "class", _headline(results))
    areas = {row[key]: row for row in results.rows(table, protocol=NESTED, metric=metric, **where)}
    if curves := _curves(results, "roc", protocol=NESTED):
        area = "pooled AUC" if metric == "auc_pooled" else "mean AUC over splits"
        legend = f"The legend gives the {area} ({results.confidence} CI)."
        caption = f"ROC curves {_of_what(results)}, {_averaging(results)}. {legend}"
        yield Drawing("roc", _roc(results, curves, areas), caption)


def frozen_models(results: Results, other: Other) -> Iterator[Drawing]:
    table, where = results.source("roc", other)
    if curves := _curves(results, table, **where):
        rows = results.rows(f"{other.role}_metrics", metric="auc", **where) if results.two_classes else []
        figure = _roc(results, curves, {row["method"]: row for row in rows})
        caption = f"ROC curves {_of_what(results)}, on {other.title}."
        yield Drawing(other.figure("roc"), figure, caption + " The legend gives the AUC (95% CI)." * bool(rows))
    for drawer in confusion, calibration, decision:
        yield from (drawing._replace(name=other.figure(drawing.name)) for drawing in drawer(results, other))


def precision_recall(results: Results) -> Iterator[Drawing]:
    if not (curves := _curves(results, "precision_recall", protocol=NESTED)):
        return
    figure, axes = _unit_square("Recall (sensitivity)", "Precision (PPV)")
    entries = _draw(axes, curves, "recall", "precision", drawstyle="steps-pre")
    caption = f"Precision-recall curves {_of_what(results)}, {_averaging(results)}."
    if results.two_classes:
        axes.axhline(len(results.table("cohort", label=results.positive)) / results.cases, **GUIDE)
        caption += " The dotted line is the prevalence."
    add_legend(figure, entries)
    yield Drawing("precision_recall", figure, caption)


def calibration(results: Results, other: Other | None = None) -> Iterator[Drawing]:
    table, where = results.source("calibration_curve", other)
    curves = _curves(results, table, **where)
    which = f"The final models' probabilities on {other.title}" if other else "Held-out probabilities of all splits"
    figure, axes = _unit_square("Predicted probability", "Observed share")
    axes.plot([0, 1], [0, 1], **GUIDE)
    add_legend(figure, _draw(axes, curves, "probability", "observed", marked=True))
    highest = max(curve.points[["probability", "observed"]].to_numpy().max() for curve in curves)
    if 0 < highest < 0.45:  # a rare class would be a dot in the corner
        limits = (-0.02 * highest, 1.1 * highest)
        axes.set(xlim=limits, ylim=limits)
    yield Drawing(
        "calibration",
        figure,
        f"Calibration {_of_what(results)}. {which}, in bins of equal size. The dotted line is perfect calibration.",
    )


def decision(results: Results, other: Other | None = None) -> Iterator[Drawing]:
    table, where = results.source("decision_curve", other)
    if not (curves := _curves(results, table, **where)):
        return
    figure, axes = panel("Threshold probability", "Net benefit")
    entries, points = _draw(axes, curves, "threshold", "net_benefit"), curves[0].points
    entries.append((axes.plot(points["threshold"], points["treat_all"], **GUIDE)[0], "Treat all"))
    entries.append((axes.axhline(0, color=GREY, linewidth=0.7, zorder=1), "Treat none"))
    top = max(points["treat_all"].max(), *(curve.points["net_benefit"].max() for curve in curves), 0.005)
    axes.set(xlim=(0, 1), ylim=(-0.25 * top, 1.1 * top))
    add_legend(figure, entries)
    yield Drawing(
        "decision_curve",
        figure,
        f"Decision curves: the net benefit of treating a case as {spoken(results.positive)} when its held-out "
        f"probability reaches the threshold, at the prevalence of {other.title if other else results.training_title}.",
    )


def confusion(results: Results, other: Other | None = None) -> Iterator[Drawing]:
    table, where = results.source("confusion", other)
    rows, size = results.rows(table, **where, **_headline(results)), len(results.classes)
    width = NARROW if size <= 5 else WIDE
    figure, axes = panel("Predicted class", "True class", width, 3.0 if size <= 5 else min(1.5 + 0.42 * size, WIDE))
    shares = np.reshape([row["share"] for row in rows], (size, size))
    edges = np.arange(size + 1) - 0.5
    mesh = axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    if size > MOST_NUMBERED:
        figure.colorbar(mesh, label="Share of the true class")
    for place, row in enumerate(rows if size <= MOST_NUMBERED else []):
        if defined(row, "share"):
            ink = "white" if row["share"] > 0.6 else "black"
            text = f"{row['share']:.1%}\n({row['count']:,})"
            axes.text(
                place % size, place // size, text, ha="center", va="center", color=ink, size=8 if size < 4 else 6.5
            )
    names = [short(name, 16) for name in results.classes]
    crowded = size * max(map(len, names)) > 8 * width
    axes.set_xticks(range(size), names, rotation=35 * crowded, ha="right" if crowded else "center")
    axes.set_yticks(range(size), names)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    repeated = results.design.repeats > 1 and not other
    counts = "calls over all splits, in which a case may be counted many times" if repeated else "cases"
    brackets = f" and, in brackets, {counts}" * (size <= MOST_NUMBERED)
    what = f" on {other.title}" if other else ", nested"
    caption = f"Confusion matrix of {results.headline}{what}: shares of each true class{brackets}."
    caption += " These are the pooled calls of plain leave-one-out." * (results.pooled and not other)
    yield Drawing("confusion", figure, caption)


def _headline(results: Results) -> dict[str, str]:
    return {"method": results.headline}


def _curves(results: Results, table: str, **where: str) -> list[Curve]:
    """One for each method, or with more than two classes one for each class."""
    if results.two_classes:
        curves = [Curve(name, results.table(table, method=name, **where)) for name in results.methods]
    else:
        where |= _headline(results)
        curves = [Curve(name, results.table(table, **where, **{"class": name})) for name in results.classes]
    return [curve for curve in curves if len(curve.points)]


def _of_what(results: Results) -> str:
    return (
        f"for {spoken(results.positive)}"
        if results.two_classes
        else f"of {results.headline}, each class against the rest"
    )


def _averaging(results: Results) -> str:
    if results.facts["splits"] == 1:
        return "nested, on the one split"
    return {
        "holdout": "nested and averaged over the splits",
        "kfold": "nested, pooled over each round's folds and averaged over rounds",
        "leave_one_out": "from the pooled nested scores of plain leave-one-out, which biases them downward",
        "hold_out_by": "nested and averaged over the held-out sets",
    }[results.design.scheme]


def _unit_square(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure, axes = panel(x_label, y_label, height=3.3)
    axes.set(xlim=UNIT, ylim=UNIT)
    return figure, axes


def _draw(
    axes: Axes, curves: list[Curve], x: str, y: str, marked: bool = False, drawstyle: str = "default"
) -> list[tuple[Artist, str]]:
    entries: list[tuple[Artist, str]] = []
    for place, (name, points) in enumerate(curves):
        (line,) = axes.plot(points[x], points[y], drawstyle=drawstyle, **line_style(place, marked))
        entries.append((line, short(name, 20)))
    return entries


def _roc(results: Results, curves: list[Curve], areas: dict[str, Row]) -> Figure:
    figure, axes = _unit_square(f"1 {MINUS} specificity", "Sensitivity")
    axes.plot([0, 1], [0, 1], **GUIDE)
    entries = _draw(axes, curves, "false_positive_rate", "sensitivity")
    values = [f": {results.numbers.estimate(areas[name])}" if name in areas else "" for name, _ in curves]
    add_legend(figure, [(line, label + value) for (line, label), value in zip(entries, values, strict=True)])
    return figure
