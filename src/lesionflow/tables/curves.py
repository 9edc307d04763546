"""ROC and precision-recall curves: exact for one pooled set, else averaged over test sets or rounds."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from lesionflow.arrays import Array
from lesionflow.statistics.metrics import Tested
from lesionflow.tables.study import Study

STEPS = np.arange(101) / 100


def counts_above(tested: Tested) -> tuple[Array, Array]:
    """False and true positives at each distinct score, from the highest down."""
    order = np.argsort(-tested.scores[:, 0], kind="stable")
    ends = np.flatnonzero(np.diff(tested.scores[order, 0], append=-np.inf))
    true = tested.labels[order].cumsum()[ends]
    return ends + 1 - true, true


def roc_curve(tests: list[Tested]) -> dict[str, Array]:
    curves = [
        (np.append(0, false / false[-1]), np.append(0, true / true[-1])) for false, true in map(counts_above, tests)
    ]
    if len(curves) == 1:
        return {"false_positive_rate": curves[0][0], "sensitivity": curves[0][1]}
    mean = np.mean([np.interp(STEPS, *curve) for curve in curves], axis=0)
    return {"false_positive_rate": np.append(0, STEPS), "sensitivity": np.append(0, mean)}


def precision_curve(tests: list[Tested]) -> dict[str, Array]:
    curves = [(true / true[-1], true / (true + false)) for false, true in map(counts_above, tests)]
    if len(curves) == 1:
        return {"recall": curves[0][0], "precision": curves[0][1]}
    reached = [precision[recall.searchsorted(STEPS[1:] - 1e-12)] for recall, precision in curves]
    return {"recall": STEPS[1:], "precision": np.mean(reached, axis=0)}


def roc(study: Study) -> pd.DataFrame:
    return _table(study, roc_curve)


def precision_recall(study: Study) -> pd.DataFrame:
    return _table(study, precision_curve)


def _table(study: Study, curve: Callable[[list[Tested]], dict[str, Array]]) -> pd.DataFrame:
    def parts() -> Iterator[pd.DataFrame]:
        for run in study.runs:
            sets = run.tests if study.design.scheme == "hold_out_by" else [*run.rounds()] or run.tests
            for label, name in study.scored_classes:
                tests = [tested.one_against_rest(label) for tested in sets]
                if usable := [tested for tested in tests if np.ptp(tested.labels)]:
                    yield pd.DataFrame(run.key | {"class": name} | curve(usable))

    return pd.concat([*parts()] or [pd.DataFrame()])
