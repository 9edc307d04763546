"""The lasso's path, the nomogram, and the features that matter most."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, MaxNLocator

from lesionflow.arrays import Array
from lesionflow.calibration import logit, sigmoid
from lesionflow.errors import counted
from lesionflow.report.figures.canvas import (
    COLOURS,
    GUIDE,
    WIDE,
    Drawing,
    add_legend,
    colour,
    line_style,
    new_figure,
    panel,
    short,
)
from lesionflow.report.formatting import METRICS, MINUS, spoken
from lesionflow.report.results import Results
from lesionflow.report.signatures import by_class, leading_groups

METHODS_SHOWN = 3
NOMOGRAM_TERMS = 10
DISTRIBUTIONS_SHOWN = 6
# the roundest first
PROBABILITIES = (0.5, 0.1, 0.9, 0.01, 0.99, 0.3, 0.7, 0.05, 0.95, 0.2, 0.8, 0.4, 0.6, 0.001, 0.999)
LETTER = 1.35  # points on a nomogram's scale that a digit takes up


def lasso(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("lasso_tuning")[:METHODS_SHOWN]:
        tuning = results.table("lasso_tuning", method=method)
        chosen = tuning[tuning["chosen"]].iloc[0]
        marked = (
            f"The dashed line is the chosen penalty, λ = {chosen['lambda']:.3g} (C = {chosen['C']:.3g}), which keeps "
            f"{counted(int(chosen['features']), 'feature')}."
        )
        yield _tuning_curve(results, method, tuning, marked)
        if results.has("lasso_path") and len(path := results.table("lasso_path", method=method)):
            yield _path(results, method, tuning, path, marked)


def _along_penalty(axes: Axes, tuning: pd.DataFrame) -> None:
    axes.set(xscale="log", xlabel="Penalty, λ")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if np.ptp(np.log10(tuning["lambda"])) < 3.5 else (1,)))
    axes.axvline(tuning["lambda"][tuning["chosen"]].iloc[0], **GUIDE)
    shown, top = tuning[:: math.ceil(len(tuning) / 11)], axes.secondary_xaxis("top")
    top.set_xticks(shown["lambda"], [str(count) for count in shown["features"]])
    top.minorticks_off()
    top.set_xlabel("Features in the model")


def _tuning_curve(results: Results, method: str, tuning: pd.DataFrame, marked: str) -> Drawing:
    figure, axes = panel("", f"Cross-validated {METRICS[results.methods[method].metric]}", WIDE, 2.5)
    axes.errorbar(tuning["lambda"], tuning["cv_score"], tuning["se"], fmt="o-", color=colour(0), elinewidth=0.7)
    _along_penalty(axes, tuning)
    caption = f"Tuning {method} on the whole cohort: the mean over the inner folds, with one standard error. {marked}"
    return Drawing(f"lasso_tuning_{method}", figure, f"{caption} These scores chose the penalty and are optimistic.")


def _path(results: Results, method: str, tuning: pd.DataFrame, path: pd.DataFrame, marked: str) -> Drawing:
    figure, axes = panel("", "Coefficient for each SD", WIDE, 3.0)
    curves = path.pivot(index="C", columns=["feature", "class"], values="coefficient_per_sd")
    curves = curves.reindex(tuning["C"]).fillna(0)
    final = curves[tuning["chosen"].to_numpy()].iloc[0].abs()
    axes.plot(tuning["lambda"], curves.to_numpy(), color="#c4c4c4", linewidth=0.6, zorder=1)
    entries: list[tuple[Artist, str]] = []
    for place, (feature, name) in enumerate(final[final > 0].nlargest(len(COLOURS)).index):
        label = short(feature, 42) if results.two_classes else f"{short(feature, 28)}, {short(name, 12)}"
        entries.append((axes.plot(tuning["lambda"], curves[feature, name], **line_style(place))[0], label))
    _along_penalty(axes, tuning)
    if entries:
        add_legend(figure, entries)
    caption = f"The coefficients of {method} on the whole cohort at each penalty. The final model's largest are named."
    return Drawing(f"lasso_path_{method}", figure, f"{caption} {marked}")


class Term(NamedTuple):
    """A feature, or a category with all its levels."""

    name: str
    values: Array  # its two ends, or none for a category
    levels: list[str]
    effects: Array  # on the score, at each of those


def nomograms(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("coefficients") if results.two_classes else ():
        (lines,), platt = by_class(results, method), results.row("score_to_probability", method=method)
        terms = list(islice(_terms(lines[1:]), NOMOGRAM_TERMS + 1))
        if 0 < len(terms) <= NOMOGRAM_TERMS and platt["slope"] > 0:
            yield _nomogram(results, method, terms, lines["coefficient"].iloc[0], platt["slope"], platt["intercept"])


def _terms(lines: pd.DataFrame) -> Iterator[Term]:
    for name, own in lines.groupby(lines["column"].where(lines["level"] != "", lines["feature"]), sort=False):
        first = own.iloc[0]
        if first["level"]:
            effects = dict(zip(own["level"], own["coefficient"], strict=True))
            levels = [*effects.items(), *([] if first["versus"] else [("other", 0.0)])]
            yield Term(
                str(name), np.empty(0), [short(level, 16) for level, _ in levels], np.array([e for _, e in levels])
            )
        else:
            ends = np.array([first["low"], first["high"]])
            yield Term(str(name), ends, [], ends * first["coefficient"])


def _nomogram(
    results: Results, method: str, terms: list[Term], constant: float, slope: float, intercept: float
) -> Drawing:
    """The term with the widest effect spans 100 points, and each starts at 0."""
    spans = np.array([np.ptp(term.effects) for term in terms])
    unit, most = spans.max() / 100, 100 * spans.sum() / spans.max()
    figure, axes = panel("", "", WIDE, 0.3 + 0.4 * (len(terms) + 3))
    _scale(axes, 0, (0, 100), np.arange(0, 101, 10), [str(points) for points in range(0, 101, 10)])
    for line, term in enumerate(terms, 1):
        places, texts = (term.effects - term.effects.min()) / unit, term.levels
        if not term.levels:
            values = _ticks(term.values[0], term.values[1], places.max())
            places, texts = np.interp(values, term.values, places), _texts(values)
        _scale(axes, line, (0, np.ptp(term.effects) / unit), places, texts)
    totals = _ticks(0, most, 100)
    _scale(axes, len(terms) + 1, (0, 100), totals * 100 / most, _texts(totals))

    lowest = constant + sum(term.effects.min() for term in terms)
    reached = sigmoid(slope * (lowest + np.array([0, most * unit])) + intercept)
    shown: dict[float, float] = {}
    for probability in (*PROBABILITIES, *_ticks(reached[0], reached[1], 100)):
        place = ((float(logit(np.array(probability))) - intercept) / slope - lowest) / unit * 100 / most
        if (
            0 < probability < 1
            and 0 <= place <= 100
            and all(abs(place - at) > LETTER * len(f"{probability:.6g}{other:.6g}") / 2 for other, at in shown.items())
        ):
            shown[probability] = place
    _scale(axes, len(terms) + 2, (0, 100), np.array([*shown.values()]), [f"{value:.6g}" for value in shown])

    names = ["Points", *(short(term.name, 40) for term in terms), "Total points"]
    axes.set_yticks(range(len(names) + 1), [*names, f"Probability of {short(spoken(results.positive))}"])
    axes.set(xlim=(-7, 104), ylim=(len(names) + 0.3, -0.7), xticks=[])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    caption = (
        f"Nomogram of the final model of {method}. Read each feature's points off the top scale, add them up, and "
        "read the probability under the total. The scales span this cohort, and the probability is for its prevalence."
    )
    return Drawing(f"nomogram_{method}", figure, caption)


def _ticks(low: float, high: float, length: float) -> Array:
    """As many round values as a scale of so many points has room to name."""
    for bins in range(10, 0, -1):
        values = np.asarray(MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(low, high))
        values = values[(values >= low - 1e-9 * (high - low)) & (values <= high + 1e-9 * (high - low))]
        if len(values) > 1 and (values[1] - values[0]) / (high - low) * length > LETTER * (
            max(map(len, _texts(values))) + 1
        ):
            return values
    return np.array([low, high])


def _texts(values: Array) -> list[str]:
    """With enough digits to tell them apart."""
    digits = 3 + max(math.floor(math.log10(np.abs(values).max() / np.ptp(values))), 0)
    rounded = (float(f"{value:.{digits}g}") if abs(value) > 1e-9 * np.ptp(values) else 0.0 for value in values)
    return [f"{value:.{max(digits, 5)}g}".replace("-", MINUS) for value in rounded]


def _scale(axes: Axes, line: int, ends: Sequence[float], places: Array, texts: list[str]) -> None:
    """A name with no room above the line goes below it."""
    axes.plot(ends, [line, line], color="black", linewidth=0.7)
    axes.vlines(places, line - 0.12, line, color="black", linewidth=0.7)
    taken, shown = -np.inf, list[Text]()  # how far the names above the line reach
    for place, text in sorted(zip(places, texts, strict=True)):
        if place - LETTER * len(text) / 2 >= taken:
            axes.text(place, line - 0.15, text, ha="center", va="bottom", size=6.5)
            taken = place + LETTER * len(text) / 2
        elif shown and place - shown[-1].get_position()[0] < LETTER * len(shown[-1].get_text() + text) / 2:
            shown[-1].set_text(f"{shown[-1].get_text()}, {text}")
        else:
            shown.append(axes.text(place, line + 0.08, text, ha="center", va="top", size=6.5))


def importance(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("importance")[:METHODS_SHOWN]:
        if not len(top := leading_groups(results, method)):
            continue
        figure, axes = panel("Fall in held-out AUC", "", WIDE, 0.6 + 0.19 * len(top))
        entries: list[tuple[Artist, str]] = []
        for place, name in enumerate([*results.classes, ""]):
            if len(own := np.flatnonzero(top["class"] == name)):
                fill = colour(place) if name else "#b8b8b8"
                bars = axes.barh(own, top["importance"].iloc[own], color=fill)
                entries.append((bars[0], f"Higher speaks for {short(spoken(name))}" if name else "No direction"))
        axes.hlines(range(len(top)), top["q1"], top["q3"], color="black", linewidth=0.8)
        axes.axvline(0, color="black", linewidth=0.6)
        names = zip(top["feature"], top["others"], strict=True)
        axes.set_yticks(range(len(top)), [short(name, 50) + f" (+{others:,})" * (others > 0) for name, others in names])
        axes.set_ylim(len(top) - 0.4, -0.6)
        add_legend(figure, entries)
        spread = " Lines span the middle half of the splits." * bool(top["q1"].notna().any())
        caption = (
            f"How much the AUC of {method} falls on test cases when a feature, and the like ones counted in brackets, "
            f"are given other cases' values.{spread}"
        )
        yield Drawing(f"importance_{method}", figure, caption)


def distributions(results: Results) -> Iterator[Drawing]:
    for method in results.methods_in("importance")[:1]:
        if not (features := list(leading_groups(results, method, DISTRIBUTIONS_SHOWN)["feature"])):
            return
        rows = math.ceil(len(features) / 2)
        figure = new_figure(WIDE, rows * (0.6 + 0.24 * len(results.classes)))
        for place, feature in enumerate(features, 1):
            axes = figure.add_subplot(rows, 2, place, title=short(feature, 50))
            for label, line in enumerate(results.rows("distributions", feature=feature)):
                if line["indicator"]:
                    axes.barh(label, line["mean"], 0.6, color=colour(label))
                    axes.set(xlim=(0, 1), xlabel="Share of cases")
                else:
                    axes.hlines(label, line["p5"], line["p95"], color="black", linewidth=0.7, zorder=0)
                    axes.barh(label, line["q3"] - line["q1"], 0.6, line["q1"], color=colour(label))
                    axes.vlines(line["median"], label - 0.36, label + 0.36, color="black", linewidth=1.2)
                    axes.use_sticky_edges = False
            axes.set_yticks(range(len(results.classes)), [short(spoken(name), 16) for name in results.classes])
            axes.set_ylim(len(results.classes) - 0.4, -0.6)
            axes.xaxis.set_major_locator(MaxNLocator(5))
        caption = (
            f"The leading features of {method} in each class of the whole cohort: the median, the quartiles, and the "
            "5th to 95th percentile. They were picked for mattering, so they will differ less in new cases."
        )
        yield Drawing("distributions", figure, caption)
