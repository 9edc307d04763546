"""The flow chart: who was read, who was left out and why, and who was analysed."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from lesionflow.errors import counted
from lesionflow.report.figures.canvas import GREY, NARROW, WIDE, Drawing, colour, new_figure, short
from lesionflow.report.results import Results, patients_in
from lesionflow.report.text.names import reasons_of

ABREAST = 3  # cohorts
LINE, LETTER, PAD, GAP = 0.135, 0.066, 0.07, 0.22  # inches


class Branch(NamedTuple):
    """The lines of one cohort's three boxes."""

    read: list[str]
    left_out: list[str]
    analysed: list[str]


def flow_chart(results: Results) -> Iterator[Drawing]:
    if not (results.others or results.rows("left_out", kind="row")):
        return
    title = "Training set" if results.others else "Cohort"
    branches = [_branch(results, title, results.table("cohort"), results.table("left_out", kind="row"))]
    for other in results.others:
        title = "Test set" if other.role == "test" else f"External cohort {short(other.name)}"
        left_out = results.table("left_out", kind=f"{other.role} row", cohort=other.name)
        branches.append(_branch(results, title, results.cases_of(other), left_out))

    width, top = WIDE if len(branches) > 1 else NARROW, 0.0
    figure = new_figure(width)
    axes, pitch = figure.add_subplot(), width / min(len(branches), ABREAST)
    for start in range(0, len(branches), ABREAST):
        top = _draw(axes, branches[start : start + ABREAST], pitch, top) + 2 * GAP
    axes.set(xlim=(0, width), ylim=(top - 2 * GAP + 0.02, -0.02))
    axes.set_axis_off()
    figure.set_figheight(top - 2 * GAP + 0.15 + 0.2 * results.simulated)
    caption = "The flow of cases from the data files to the analysis. Exclusions before that are not shown."
    yield Drawing("flow_chart", figure, caption)


def _branch(results: Results, title: str, cases: pd.DataFrame, left_out: pd.DataFrame) -> Branch:
    reasons, patients = reasons_of(left_out.get("reason", [])), patients_in(cases)
    averaged = "blocks" in results.facts["spectra"]  # what was left out are then spectra, which no sum makes cases of
    return Branch(
        [title, "Spectra, before averaging" if averaged else counted(len(cases) + reasons.total(), "case")],
        [f"{reasons.total():,} left out"] * bool(reasons) + [f"{why} ({count:,})" for why, count in reasons.items()],
        [
            f"{counted(len(cases), 'case')} analysed",
            *[f"from {counted(patients, 'patient')}"] * bool(patients),
            *(f"{short(name)}: {(cases['label'] == name).sum():,}" for name in results.classes),
        ],
    )


def _draw(axes: Axes, branches: list[Branch], pitch: float, top: float) -> float:
    """Cohorts side by side, with their boxes level. Gives the lower edge."""
    lefts, width = [place * pitch + GAP / 2 for place in range(len(branches))], pitch - GAP
    starts = [_box(axes, branch.read, left, top, width) for branch, left in zip(branches, lefts, strict=True)]
    upper = lower = max(starts) + GAP
    for branch, left in zip(branches, lefts, strict=True):
        if branch.left_out:
            bottom = _box(axes, branch.left_out, left + 2 * GAP, upper, width - 2 * GAP, GREY)
            _arrow(axes, (left + GAP, (upper + bottom) / 2), (left + 2 * GAP, (upper + bottom) / 2))
            lower = max(lower, bottom + GAP)
    for left, start in zip(lefts, starts, strict=True):
        _arrow(axes, (left + GAP, start), (left + GAP, lower))
    return max(_box(axes, branch.analysed, left, lower, width) for branch, left in zip(branches, lefts, strict=True))


def _box(axes: Axes, texts: list[str], left: float, top: float, width: float, edge: str = colour(0)) -> float:
    """The first text is its heading. Gives the lower edge."""
    bottom = top + PAD
    for place, text in enumerate(texts):
        letters = int((width - 2 * PAD) / (LETTER * (1 if place else 1.12)))
        for line in textwrap.wrap(short(text, 200), letters, subsequent_indent="  " * bool(place)):
            axes.text(left + PAD, bottom + LINE / 2, line, va="center", size=7.5, weight="normal" if place else "bold")
            bottom += LINE
    axes.add_patch(Rectangle((left, top), width, bottom + PAD - top, fill=False, edgecolor=edge, linewidth=0.9))
    return bottom + PAD


def _arrow(axes: Axes, start: tuple[float, float], end: tuple[float, float]) -> None:
    style = {"arrowstyle": "-|>", "color": GREY, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=style)
