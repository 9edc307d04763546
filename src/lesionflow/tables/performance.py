"""How well each method did."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from lesionflow.recipe import NESTED
from lesionflow.statistics.counts import confusion, count
from lesionflow.statistics.held_out import HeldOut, averaged
from lesionflow.statistics.intervals import Estimate
from lesionflow.statistics.metrics import OVERALL, TWO_CLASS, Metric, metrics_for
from lesionflow.statistics.tested import Tested, pool
from lesionflow.tables.study import Run, Study

Rows = Iterator[dict[str, Any]]


def estimates_of(held_out: HeldOut, metrics: dict[str, Metric]) -> dict[str, Estimate]:
    """Under leave-one-out, each is followed by the figure that leaving out single patients gives."""
    found = {name: held_out.estimate(metric) for name, metric in metrics.items()}
    if held_out.singly is not None:
        found |= {f"{name}_pooled": held_out.pooled(metric) for name, metric in metrics.items()}
    return found


def estimate_lines(held_out: HeldOut, metrics: dict[str, Metric]) -> Rows:
    return ({"metric": name} | estimate._asdict() for name, estimate in estimates_of(held_out, metrics).items())


def estimates(run: Run) -> dict[str, Estimate]:
    found = estimates_of(run.held_out, metrics_for(len(run.study.cohort.classes)))
    if run.study.design.scheme in ("kfold", "hold_out_by"):
        found["auc_pooled"] = run.held_out.pooled(OVERALL["auc"])
    return found


def metrics(study: Study) -> Rows:
    for run in study.runs:
        for name, estimate in estimates(run).items():
            yield run.key | {"metric": name} | estimate._asdict()


def apparent(study: Study) -> Rows:
    """Models scored on their own training rows. That is optimistic, so there is no interval."""
    for run in study.runs:
        parts = {run.protocol: study.outer} | ({} if run.protocol == NESTED else {"final": study.splits[:1]})
        for protocol, splits in parts.items():
            counts = np.concatenate([count(run.tested(split, split.train)) for split in splits])
            for name, metric in metrics_for(len(study.cohort.classes)).items():
                yield run.key | {"protocol": protocol, "metric": name} | averaged(metric.of(counts))._asdict()


def split_metrics(study: Study) -> Rows:
    if study.pooled:
        return
    for run in study.runs:
        values = {name: m.of(run.held_out.counts) for name, m in metrics_for(len(study.cohort.classes)).items()}
        for split in range(len(run.tests)):
            yield run.key | {"split": split} | {name: each[split] for name, each in values.items()}


def classes(study: Study) -> Rows:
    for run in study.runs:
        yield from (run.key | line for line in class_lines(run.held_out, study.cohort.classes))


def class_lines(held_out: HeldOut, names: list[str]) -> Rows:
    """Each class against the rest, if there are more than two."""
    wanted = {name: (OVERALL | TWO_CLASS)[name] for name in ("sensitivity", "specificity", "ppv", "npv", "auc")}
    for label, name in enumerate(names if len(names) > 2 else []):
        alone = held_out.part(partial(Tested.one_against_rest, label=label))
        yield from ({"class": name} | line for line in estimate_lines(alone, wanted))


def confusion_matrix(study: Study) -> Rows:
    for run in study.runs:
        yield from (run.key | line for line in confusion_lines(pool(run.tests), study.cohort.classes))


def confusion_lines(tested: Tested, names: list[str]) -> Rows:
    counts = confusion(count(tested).sum(axis=0)).astype(int)
    for (label, call), times in np.ndenumerate(counts):
        share = times / counts[label].sum() if counts[label].any() else np.nan
        yield {"label": names[label], "predicted": names[call], "count": times, "share": share}
