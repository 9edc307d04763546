"""The AUC by the size of the training set."""

from collections.abc import Iterator

from matplotlib.artist import Artist

from lesionflow.report.figures.canvas import GUIDE, Drawing, add_legend, colour, line_style, panel, short
from lesionflow.report.results import Results


def learning_curve(results: Results) -> Iterator[Drawing]:
    if not results.has("learning_curve"):
        return
    figure, axes = panel(f"Training {results.unit}s", "AUC on held-out cases")
    entries: list[tuple[Artist, str]] = []
    for place, method in enumerate(results.methods):
        points = results.table("learning_curve", method=method, metric="auc")
        entries.append((axes.plot(points["patients"], points["mean"], **line_style(place, True))[0], short(method)))
        if method == results.headline:
            axes.fill_between(
                points["patients"], points["ci_low"], points["ci_high"], color=colour(0), alpha=0.12, lw=0
            )
    axes.axvline(results.patients() or results.cases, **GUIDE)
    axes.set_xlim(left=0)
    add_legend(figure, entries)
    yield Drawing(
        "learning_curve",
        figure,
        f"Learning curves. The band is the approximate 95% confidence interval of {results.headline}. The dotted line "
        "is the whole cohort, on which the saved models are trained.",
    )
