"""How well each method did."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from lesionflow.recipe import NESTED
from lesionflow.splitting.design import Split
from lesionflow.statistics.estimates import Estimate, over_rounds, over_splits
from lesionflow.statistics.metrics import OVERALL, TWO_CLASS, Tested, confusion, metrics_for, pool
from lesionflow.statistics.pairs import leave_pair_out
from lesionflow.tables.study import Run, Study

Rows = Iterator[dict[str, Any]]


def estimates(run: Run) -> dict[str, Estimate]:
    study = run.study
    found = {name: run.estimate(metric) for name, metric in metrics_for(len(study.cohort.classes)).items()}
    if study.pooled:
        found["auc_pooled"] = found["auc"]
        if run.pair_tests:
            found["auc"] = leave_pair_out(run.pair_tests)
    elif rounds := list(run.rounds()):
        found["auc_pooled"] = over_rounds(OVERALL["auc"], rounds, found["auc"])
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
            tests = [run.tested(split, split.train) for split in splits]
            for name, metric in metrics_for(len(study.cohort.classes)).items():
                estimate = over_splits(metric, tests, 0)._replace(ci_low=np.nan, ci_high=np.nan)
                yield run.key | {"protocol": protocol, "metric": name} | estimate._asdict()


def split_metrics(study: Study) -> Rows:
    if study.pooled:
        return
    for run in study.runs:
        for split, tested in enumerate(run.tests):
            values = {name: metric.value(tested) for name, metric in metrics_for(len(study.cohort.classes)).items()}
            yield run.key | {"split": split} | values


def classes(study: Study) -> Rows:
    """Each class against the rest."""
    if len(study.cohort.classes) == 2:
        return
    for run in study.runs:
        for label, name in enumerate(study.cohort.classes):
            for metric in "sensitivity", "specificity", "ppv", "npv", "auc":
                estimate = run.estimate((OVERALL | TWO_CLASS)[metric], partial(_against_rest, label))
                yield run.key | {"class": name, "metric": study.metric_name(metric)} | estimate._asdict()


def _against_rest(label: int, split: Split, tested: Tested) -> Tested:
    return tested.one_against_rest(label)


def confusion_matrix(study: Study) -> Rows:
    names = study.cohort.classes
    for run in study.runs:
        counts = confusion(pool(run.tests), len(names))
        for (label, call), count in np.ndenumerate(counts):
            share = count / counts[label].sum() if counts[label].any() else np.nan
            yield run.key | {"label": names[label], "predicted": names[call], "count": count, "share": share}
