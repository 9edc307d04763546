"""Tables with a line for each case in each split."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lesionflow.splitting.design import TEST, UNUSED
from lesionflow.statistics.metrics import Tested, pool
from lesionflow.tables.study import Run, Study


def predictions(study: Study) -> pd.DataFrame:
    return pd.concat([_scored(run, "split", run.tests) for run in study.runs])


def pairs(study: Study) -> pd.DataFrame:
    return pd.concat([_scored(run, "pair", run.pair_tests) for run in study.runs]) if study.pairs else pd.DataFrame()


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
    return pd.DataFrame(study.cohort.left_out, columns=["kind", "name", "reason"])


def _scored(run: Run, counter: str, tests: Sequence[Tested]) -> pd.DataFrame:
    names, tested = run.study.cohort.classes, pool(tests)
    table = pd.DataFrame(
        run.key
        | {
            counter: np.repeat(np.arange(len(tests)), [len(test.rows) for test in tests]),
            "id": _names(run.study.cohort.ids, tested.rows),
            "label": _names(names, tested.labels),
            "predicted": _names(names, tested.calls),
        }
    )
    if len(names) == 2:
        return table.assign(score=tested.scores[:, 0])
    by_class = {f"score_{name}": scores for name, scores in zip(names, tested.scores.T, strict=True)}
    return table.assign(score=tested.scores[np.arange(len(table)), tested.calls], **by_class)


def _names(names: Sequence[str], codes: np.ndarray) -> np.ndarray:
    return np.asarray(np.array(names, object)[codes])
