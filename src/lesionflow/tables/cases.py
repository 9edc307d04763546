"""Tables with a line for each case in each split."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lesionflow.arrays import Array
from lesionflow.model.columns import prediction_columns
from lesionflow.splitting.design import TEST, UNUSED, Split
from lesionflow.statistics.single_predictors import strongest_predictors
from lesionflow.statistics.tested import Tested, pool
from lesionflow.tables.study import Run, Study, role_of


def predictions(study: Study) -> pd.DataFrame:
    return pd.concat([_scored(run, "split", study.outer, run.tests) for run in study.runs])


def pairs(study: Study) -> pd.DataFrame:
    if not study.pairs:
        return pd.DataFrame()
    return pd.concat([_scored(run, "pair", study.pairs, run.pair_tests) for run in study.runs])


def splits(study: Study) -> pd.DataFrame:
    folds = np.array([split.folds for split in study.outer])
    split, row = np.nonzero(folds != UNUSED)
    fold = folds[split, row]
    return pd.DataFrame(
        {
            "split": split,
            "id": _names(study.cohort.ids, row),
            "role": _names(["train", "test"], (fold == TEST) * 1),
            "inner_fold": pd.arrays.IntegerArray(fold, fold == TEST),
        }
    )


def cohort(study: Study) -> pd.DataFrame:
    """Who was studied, and the folds on which `tuned_once` and the final model were tuned."""
    cases = study.cohort
    columns = {"id": cases.ids, "label": _names(cases.classes, cases.labels)}
    return pd.DataFrame(columns | {"group": cases.patients or "", "inner_fold": study.splits[0].folds})


def left_out(study: Study) -> pd.DataFrame:
    lines = [[*line, ""] for line in study.cohort.left_out]
    for name, cohort in study.external.items():
        role, shown = role_of(name)
        lines += [[f"{role} {kind}", *rest, shown] for kind, *rest in cohort.left_out]
    return pd.DataFrame(lines, columns=["kind", "name", "reason", "file", "cohort"])


def single_predictors(study: Study) -> pd.DataFrame:
    return pd.DataFrame(strongest_predictors(study.cohort))


def _scored(run: Run, counter: str, splits: Sequence[Split], tests: Sequence[Tested]) -> pd.DataFrame:
    cases, tested = run.study.cohort, pool(tests)
    tested = tested.take(tested.weights > 0)
    cutoffs = np.array([run.calibration(split).cutoff_probability for split in splits])[tested.sets]
    columns = {
        counter: tested.sets,
        "id": _names(cases.ids, tested.rows),
        "label": _names(cases.classes, tested.labels),
    }
    return pd.DataFrame(
        run.key
        | columns
        | prediction_columns(cases.classes, tested.scores, tested.calls, tested.probabilities, cutoffs)
    )


def _names(names: Sequence[str], codes: Array) -> Array:
    return np.asarray(np.array(names, object)[codes])
