"""The tables of the page. Each function yields none if the study has nothing to put in it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from lesionflow.calibration import WHY_NOT_HALF
from lesionflow.classifiers.base import Axis
from lesionflow.errors import counted
from lesionflow.recipe import NESTED, TUNED_ONCE
from lesionflow.report.blocks import Table
from lesionflow.report.formatting import (
    EN_DASH,
    METRICS,
    RANKING,
    K,
    Row,
    capital,
    defined,
    joined,
    metric_title,
    p_value,
    spoken,
    value_texts,
)
from lesionflow.report.results import Other, Results
from lesionflow.report.text.methods import describe_patient_scores
from lesionflow.report.text.names import method_key
from lesionflow.statistics.intervals import QUICK

COLUMNS_A_TABLE = 3  # of estimates beside their intervals: more would not fit a printed page
STACKED_COLUMNS = 5  # of estimates above their intervals
NAMES_SHOWN = 8
INTERVALS = "Brackets hold 95% confidence intervals."
APPROXIMATE = "Brackets hold approximate 95% confidence intervals."
POOLED = (
    "Pooled figures come from leaving out one patient at a time, which biases them downward. The others come from "
    "leaving out one of each class."
)
OWN_CUT_OFFS = (
    "Each method has its own cut-off, so a higher sensitivity, specificity or accuracy is no evidence that it is "
    "better: go by the paired differences."
)


def cohort(results: Results) -> Iterator[Table]:
    def line(name: str, **where: str) -> list[str]:
        cases, patients = len(results.table("cohort", **where)), results.patients(**where)
        return [name, f"{cases:,}", f"{cases / results.cases:.1%}", *([f"{patients:,}"] if patients else [])]

    marks = {results.positive: " (positive)"} if results.two_classes else {}
    lines = [line(name + marks.get(name, ""), label=name) for name in results.classes]
    mixed = sum(results.patients(label=name) or 0 for name in results.classes) > (results.patients() or 0)
    note = "A patient with cases of several classes is counted in each." if mixed else ""
    header = ["Class", "Cases", "Share", "Patients"][: len(lines[0])]
    caption = f"The cases analysed{' in the training set' * bool(results.others)}."
    yield Table(caption, header, [*lines, line("All")], note=note)


def left_out(results: Results) -> Iterator[Table]:
    names = defaultdict(list)
    for row in results.rows("left_out"):
        names[row["kind"], row["reason"]].append(row["name"])
    lines = []
    for (kind, reason), some in names.items():
        shown = kind == "column" or results.options["show_ids"]
        lines.append(
            [counted(len(some), kind), reason, joined(some, most=NAMES_SHOWN) if shown else "see left_out.csv"]
        )
    if lines:
        yield Table("What was left out.", ["Left out", "Why", "Which"], lines, 3, "left_out.csv names them all.")


def single_predictors(results: Results) -> Iterator[Table]:
    lines = [
        [row["feature"], f"{capital(row['direction'])} in {spoken(row['class'])}", results.numbers.plain(row["auc"])]
        for row in results.rows("single_predictors")
    ]
    note = (
        "Make sure that each was known before the diagnosis: one that was not makes every result too good. These AUCs "
        "are the best of many on the whole cohort, so they are optimistic and not for reporting."
    )
    if lines:
        yield Table("The strongest single predictors.", ["Predictor", "Values are", "Own AUC"], lines, 2, note)


def performance(results: Results) -> Iterator[Table]:
    columns = {method: results.estimates(method) for method in results.methods}
    notes = [POOLED] * results.pooled + [OWN_CUT_OFFS] * (len(columns) > 1) + method_key(results.methods)
    yield from _by_metric(results, "Nested performance on held-out cases.", columns, " ".join(notes))


def calibration(results: Results) -> Iterator[Table]:
    columns = {method: results.grouped("calibration", method=method)[()] for method in results.methods}
    slope = " The ideal slope is 1: under it the probabilities are too extreme, and over it too cautious."
    ideal = "A lower Brier score is better." + slope * results.two_classes
    yield from _by_metric(results, "Quality of the held-out probabilities.", columns, ideal)


def learning_curve(results: Results) -> Iterator[Table]:
    rows, estimate = results.rows("learning_curve", method=results.headline, metric="auc"), results.numbers.estimate
    lines = [
        [
            f"{row['patients']:,}",
            estimate(row),
            estimate({"mean": row["gain"], "ci_low": row["gain_low"], "ci_high": row["gain_high"]})
            if row is not rows[-1]
            else EN_DASH,
        ]
        for row in rows
    ]
    if lines:
        header = [f"Training {results.unit}s", "AUC", f"Gain from training on {rows[-1]['patients']:,}"]
        yield Table(f"The learning curve of {results.headline}.", header, lines, 1, _note(rows, lines, ""))


def classes(results: Results, other: Other | None = None) -> Iterator[Table]:
    table, where, what = _source(results, "classes", other)
    groups = results.grouped(table, "class", **where)
    note = f"{table}.csv has predictive values and every method."
    yield from _by_group(results, f"Each class against the rest: {what}.", ["Class"], groups, note)


def patients(results: Results, other: Other | None = None) -> Iterator[Table]:
    table, where, what = _source(results, "patients", other)
    levels = results.grouped(table, "level", **where)
    columns = {"By case" if level == "row" else "By patient": rows for (level,), rows in levels.items()}
    yield from _by_metric(
        results,
        f"Cases and patients: {what}.",
        columns,
        describe_patient_scores(results) + f" {POOLED}" * (results.pooled and not other),
    )


def subgroups(results: Results, leading: bool = False, other: Other | None = None) -> Iterator[Table]:
    """A few held-out sites lead the results, and other subgroups follow them."""
    table, where, what = _source(results, "subgroups", other)
    for column in results.distinct(table, "column"):
        if not other and leading != (results.few_sites and column == results.design.hold_out_by):
            continue
        found = results.grouped(table, "value", "cases", column=column, **where)
        groups = {(value or "(blank)", f"{cases:,}"): rows for (value, cases), rows in found.items()}
        lacking = "the subgroup lacks a class" if other else "no test set has the classes"
        note = f"A figure is undefined where {lacking} that it needs."
        yield from _by_group(results, f"By {column}: {what}.", [column, "Cases"], groups, note)


def frozen_models(results: Results, other: Other) -> Iterator[Table]:
    found = results.grouped(f"{other.role}_metrics", "method", cohort=other.name)
    caption = f"The frozen final models on {other.title}."
    yield from _by_metric(results, caption, {method: found[method,] for method in results.methods})
    rows = results.rows(f"{other.role}_comparisons", cohort=other.name)
    yield from _differences(results, f"Paired differences between the final models on {other.title}.", rows)
    yield from classes(results, other)
    yield from patients(results, other)
    yield from subgroups(results, other=other)


def _source(results: Results, kind: str, other: Other | None) -> tuple[str, dict[str, str], str]:
    """The table with the headline method's lines, which lines those are, and their name in a caption."""
    table, where = results.source(kind, other)
    what = f"{results.headline} on {other.title}" if other else f"{results.headline}, nested"
    return table, where | {"method": results.headline}, what


def comparisons(results: Results) -> Iterator[Table]:
    rows = sorted(results.rows("comparisons"), key=lambda row: list(METRICS).index(row["metric"]))
    yield from _differences(results, "Paired differences between methods, nested, on the same splits.", rows)


def optimism(results: Results) -> Iterator[Table]:
    lines, numbers = [], results.numbers
    for method in results.methods:
        nested, once = results.estimates(method), results.estimates(method, TUNED_ONCE)
        training = results.grouped("apparent", method=method, protocol=NESTED)[()]
        gaps = results.grouped("optimism", method=method)[()]
        for metric in [name for name in ("auc", "accuracy", "sensitivity", "specificity") if name in nested]:
            gap = numbers.estimate(gaps[metric], "difference") if metric in gaps else EN_DASH
            figures = [numbers.with_sd(rows.get(metric)) for rows in (nested, once, training)]
            lines.append([method, metric_title(metric), *figures, gap])
    yield Table(
        "The nested estimate beside two optimistic ones.",
        ["Method", "Metric", "Nested", "Tuned once", "Training rows", "Tuned once minus nested"],
        lines,
        2,
        f"Figures after ± are standard deviations over splits. {INTERVALS}",
    )


def permutation_test(results: Results) -> Iterator[Table]:
    lines = [
        [row["method"], results.numbers.plain(row["auc"]), f"{row['permutations']:,}", p_value(row["p"])]
        for method in results.methods
        for row in results.rows("permutation_test", method=method)
    ]
    if lines:
        note = "The AUC is over the test's own splits. The smallest possible p is 1 / (permutations + 1)."
        yield Table("Each method against shuffled labels.", ["Method", "AUC", "Permutations", "p"], lines, 1, note)


def final_models(results: Results) -> Iterator[Table]:
    lines = []
    for method in results.methods:
        cells = defaultdict(list)
        for row in results.final_choices(method):
            cells[row["classifier"]].append(row)
        for classifier, rows in cells.items():
            name = results.classifier_titles(method)[classifier] + f" ({len(rows)} settings)" * (len(rows) > 1)
            chosen = (_chosen(rows, axis) for axis in (RANKING, *results.axes(method).values()))
            lines.append([method, name, "; ".join(filter(None, chosen))])
    note = "They are saved in models/."
    if unsaved := results.methods_in("unsaved_models"):
        reasons = joined(results.distinct("unsaved_models", "reason"))
        others = " The others are saved in models/." * (len(unsaved) < len(results.methods))
        note = f"The final model was not saved for {joined(unsaved)}, because {reasons}.{others}"
    yield Table(
        f"The final models, tuned and fitted on {results.whole}.", ["Method", "Classifier", "Setting"], lines, 3, note
    )


def cut_offs(results: Results) -> Iterator[Table]:
    rows = [
        row for method in results.methods for row in results.rows("operating_points", method=method, protocol="final")
    ]
    lines = [
        [row["method"], results.numbers.plain(row["score"]), results.numbers.plain(row["probability"])] for row in rows
    ]
    if lines:
        caption = f"The cut-off above which each final model calls a case {spoken(results.positive)}."
        yield Table(caption, ["Method", "As a score", "As a probability"], lines, note=WHY_NOT_HALF)


def hard_cases(results: Results) -> Iterator[Table]:
    rows = results.rows("hard_cases", method=results.headline)[: results.options["hard_cases"]]
    named = results.options["show_ids"]
    lines = [
        [row["id"] if named else f"Hardest, no. {rank}", row["label"], f"{row['wrong']} of {row['tested']}"]
        for rank, row in enumerate(rows, 1)
    ]
    if lines and any(row["tested"] > 1 for row in rows):
        note = "Check their labels and measurements. Removing cases for being hard would bias every estimate."
        note = "hard_cases.csv names them. " * (not named) + note
        caption = f"The cases that {results.headline} most often called wrongly."
        yield Table(caption, ["Case", "Class", "Times wrong"], lines, 2, note)


def _chosen(rows: list[Row], axis: Axis) -> str:
    if axis == RANKING:
        return joined(value_texts(axis, dict.fromkeys(row[axis.name] for row in rows)))
    values = sorted({row[axis.name] for row in rows if isinstance(row[axis.name], str) or defined(row, axis.name)})
    if not values or (axis == K and all(row["ranking"] == "none" for row in rows)):
        return ""
    return f"{axis.shown} = {' to '.join(dict.fromkeys(value_texts(axis, [values[0], values[-1]])))}"


def _by_metric(results: Results, caption: str, columns: dict[str, dict[str, Row]], note: str = "") -> Iterator[Table]:
    """A line for each metric."""
    names = [name for name, rows in columns.items() if rows]
    size = math.ceil(len(names) / math.ceil(len(names) / STACKED_COLUMNS)) if names else 1
    between = "\n" if size > COLUMNS_A_TABLE else " "
    for start in range(0, len(names), size):
        some = [columns[name] for name in names[start : start + size]]
        shown = [metric for metric in METRICS if metric in some[0]]
        lines = [
            [metric_title(metric), *(_cell(results, rows.get(metric)).replace(" ", between, 1) for rows in some)]
            for metric in shown
        ]
        header = ["Metric", *names[start : start + size]]
        yield Table(caption + " Continued." * (start > 0), header, lines, 1, _note(some[0].values(), lines, note))


def _by_group(
    results: Results, caption: str, labels: list[str], groups: Mapping[Any, dict[str, Row]], note: str
) -> Iterator[Table]:
    """A line for each group."""
    present = next(iter(groups.values()), {})
    wanted = ("auc", "sensitivity", "specificity", "balanced_accuracy", "accuracy")
    shown = [metric for metric in wanted if metric in present][:COLUMNS_A_TABLE]
    lines = [[*group, *(_cell(results, rows[metric]) for metric in shown)] for group, rows in groups.items()]
    if lines:
        yield Table(
            caption,
            [*labels, *map(metric_title, shown)],
            lines,
            1,
            _note((row for rows in groups.values() for row in rows.values()), lines, note),
        )


def _differences(results: Results, caption: str, rows: list[Row]) -> Iterator[Table]:
    lines = [
        [
            metric_title(row["metric"]),
            f"{row['method']} minus {row['versus']}",
            results.numbers.estimate(row, "difference"),
            p_value(row["p"]),
            p_value(row["p_holm"]),
        ]
        for row in rows
    ]
    if lines:
        note = (
            f"{INTERVALS} Holm's adjustment is over the pairs of methods on one metric; the intervals are unadjusted."
        )
        yield Table(caption, ["Metric", "Methods", "Difference", "p", "p (Holm)"], lines, 2, note)


def _cell(results: Results, row: Row | None) -> str:
    partly = row and defined(row) and row.get("undefined")
    return results.numbers.estimate(row) + (f" †{row['undefined']}" if row and partly else "")


def _note(rows: Iterable[Row], lines: Sequence[Sequence[str]], note: str) -> str:
    marked = any("†" in cell for line in lines for cell in line[1:])
    dagger = "† The number of test sets left out because the metric has no value there." * marked
    return " ".join(
        filter(None, [APPROXIMATE if any(row.get("interval") == QUICK for row in rows) else INTERVALS, note, dagger])
    )
