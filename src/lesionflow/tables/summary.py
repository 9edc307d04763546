"""The short table that ends a run."""

import math

import pandas as pd
from tabulate import tabulate

from lesionflow.recipe import PROTOCOLS
from lesionflow.statistics.intervals import QUICK

TWO_CLASS_LINES = ("sensitivity", "specificity", "accuracy", "auc", "accuracy_pooled", "auc_pooled")
MANY_CLASS_LINES = ("balanced_accuracy", "accuracy", "auc", "accuracy_pooled", "auc_pooled")


def summary(tables: dict[str, pd.DataFrame]) -> str:
    lines = [_metrics_table(tables["metrics"])]
    for test in tables["permutation_test"].itertuples():
        lines.append(f"{test.method}: p = {test.p:.3g} against {test.permutations} permutations of the labels.")
    for name in "test_metrics", "external_metrics":
        for line in tables[name].query("metric == 'auc'").itertuples() if name in tables else ():
            where = "the test set" if name == "test_metrics" else line.cohort
            area = f"{line.value:.3f} [{line.ci_low:.3f}, {line.ci_high:.3f}]"
            lines.append(f"{line.method} on {where}: AUC {'undefined' if math.isnan(line.value) else area}")
    for edge in tables["grid_edges"].itertuples():
        if edge.rising > 0.5:
            lines.append(
                f"{edge.method}: {edge.share:.0%} of the choices of {edge.setting} are the grid's {edge.edge}est."
            )
    for model in tables["unsaved_models"].itertuples():
        lines.append(
            f"{model.method}: its final model was not saved, because {model.reason}. Its results stand. "
            "To score other cases with it, list them under `external`."
        )
    return "\n".join(lines) + "\n"


def _metrics_table(metrics: pd.DataFrame) -> str:
    cells = {(row["method"], row["metric"], row["protocol"]): _cell(row) for _, row in metrics.iterrows()}
    names = TWO_CLASS_LINES if "sensitivity" in set(metrics["metric"]) else MANY_CLASS_LINES
    lines = [
        [method if name == names[0] else "", name, *(cells[method, name, protocol] for protocol in PROTOCOLS)]
        for method in metrics["method"].unique()
        for name in names
        if (method, name, PROTOCOLS[0]) in cells
    ]
    table = tabulate(
        lines, ["method", "metric", "nested (report this)", "tuned once (optimistic)"], disable_numparse=True
    )
    legend = "mean (SD over splits) [95% interval]"
    if QUICK in set(metrics["interval"]):
        legend += ". The intervals are approximate: for a paper, set evaluation.intervals to bootstrap."
    if "accuracy_pooled" in set(metrics["metric"]):
        legend += "\nPooled figures come from leaving out single patients, which biases them downward."
    return f"{table}\n{legend}"


def _cell(row: pd.Series) -> str:
    if math.isnan(row["mean"]):
        return "undefined"
    sd = "" if math.isnan(row["sd"]) else f" ({row['sd']:.3f})"
    interval = "" if math.isnan(row["ci_low"]) else f" [{row['ci_low']:.3f}, {row['ci_high']:.3f}]"
    lacking = f", undefined in {row['undefined']} splits" if row["undefined"] else ""
    return f"{row['mean']:.3f}{sd}{interval}{lacking}"
