"""ROC and precision-recall curves: exact for one pooled set, else averaged over test sets or rounds."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from lesionflow.arrays import Array
from lesionflow.statistics.counts import rivals
from lesionflow.statistics.tested import Tested, pool
from lesionflow.tables.study import Run, Study

STEPS = np.arange(101) / 100


def counts_above(tested: Tested) -> tuple[Array, Array]:
    """False and true positives at each distinct score, from the highest down."""
    order = np.argsort(-tested.scores[:, 0], kind="stable")
    ends = np.flatnonzero(np.diff(tested.scores[order, 0], append=-np.inf))
    true = tested.labels[order].cumsum()[ends]
    return ends + 1 - true, true


def _roc_points(tested: Tested) -> tuple[Array, Array]:
    positive = tested.labels == 1
    found = rivals(tested._replace(sets=0 * tested.sets), tested.scores[:, 0], positive)
    if (found.total == np.count_nonzero(~positive)).all() or not found.total.any():
        false, true = counts_above(tested)
        return np.append(0, false / false[-1]), np.append(0, true / true[-1])
    # Where patients have both classes, each positive row is placed among other patients' negative ones, as in the AUC.
    lower, tied, total = (values[found.total > 0] for values in found)
    reached = (STEPS[:, None] * total - (total - lower - tied) + 1e-9) / np.maximum(tied, 1e-12)
    return np.append(0, STEPS), np.append(0, reached.clip(0, 1) @ total / total.sum())


def roc_curve(tests: list[Tested]) -> dict[str, Array]:
    curves = list(map(_roc_points, tests))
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


def _curve_sets(run: Run) -> list[Tested]:
    """Test sets that are too small for a curve are pooled, so that each row is in a pool once."""
    design, tests = run.study.design, run.tests
    size = {"kfold": design.folds, "leave_one_out": len(tests)}.get(design.scheme, 1)
    return [pool(tests[start : start + size]) for start in range(0, len(tests), size)]


def _table(study: Study, curve: Callable[[list[Tested]], dict[str, Array]]) -> pd.DataFrame:
    def parts() -> Iterator[pd.DataFrame]:
        for run in study.runs:
            sets = _curve_sets(run)
            for label, name in study.scored_classes:
                tests = [tested.one_against_rest(label) for tested in sets]
                if usable := [tested for tested in tests if np.ptp(tested.labels)]:
                    yield pd.DataFrame(run.key | {"class": name} | curve(usable))

    return pd.concat([*parts()] or [pd.DataFrame()])
