"""The lasso beside scikit-learn: the same objective and scores, and the CPU time of a nested study, from one run.

    python benchmarks/lasso.py agree FILE ...        radMLBench tables, with the columns ID and Target
    python benchmarks/lasso.py time DATA 'label: diagnosis, positive: malignant, independent_rows: true'

LogisticRegressionCV is timed on the first splits, with its default tolerance, and scaled to all of them.
"""

import json
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from speed import whole_command
from threadpoolctl import threadpool_limits

from lesionflow.arrays import Array
from lesionflow.classifiers.lasso import Lasso
from lesionflow.config.loading import load_config
from lesionflow.features.folds import OUTER, Folds, fresh_projector
from lesionflow.reading.assemble import read_cohort
from lesionflow.splitting.design import draw_splits
from lesionflow.stages.compile_solver import compile_classifiers

SPLITS_TIMED = 3


def agree(*files: str) -> None:
    """liblinear penalises the intercept, by next to nothing once its column is large. saga does not converge here."""
    print("| Cohort | Our objective over theirs, less 1 | Largest difference in probability |\n|---|---|---|")
    for file in files:
        table = pd.read_csv(file)
        labels, values = table["Target"].to_numpy(int), table.drop(columns=["ID", "Target"]).to_numpy(float)
        values = values[:, values.std(axis=0) > 0]
        train, excess, apart = (values - values.mean(axis=0)) / values.std(axis=0), [], []
        for C in 2.0**-4, 2.0**-2, 1.0:
            ours = Lasso().fit(train, labels, {"C": C, "l1_ratio": 1}).state
            theirs = LogisticRegression(
                C=C, l1_ratio=1, solver="liblinear", intercept_scaling=1e4, tol=1e-9, max_iter=1000, random_state=0
            ).fit(train, labels)
            fits = (ours["weights"][0], ours["intercepts"][0]), (theirs.coef_[0], theirs.intercept_[0])
            scores = [train @ weights + intercept for weights, intercept in fits]
            own, other = (_objective(w, found, labels, C) for (w, _), found in zip(fits, scores, strict=True))
            excess.append(own / other - 1)
            apart.append(np.abs(expit(scores[0]) - expit(scores[1])).max())
        print(f"| {Path(file).name} | {min(excess):.0e} to {max(excess):.0e} | {max(apart):.0e} |", flush=True)


def _objective(weights: Array, scores: Array, labels: Array, C: float) -> float:
    return float(np.abs(weights).sum() + C * (np.logaddexp(0, scores) - labels * scores).sum())


def timed(data: str, keys: str) -> None:
    compile_classifiers(["lasso"])
    study = {"data": {"path": str(Path(data).resolve())} | yaml.safe_load(f"{{{keys}}}"), "methods": ["lasso"]}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "study.yaml")
        path.write_text(json.dumps(study | {"evaluation": {"intervals": "quick"}}))
        cost, config = whole_command(path, cores=1), load_config([path])
    print(f"The whole command, with its report: {cost.cpu:.1f} CPU s. {cost.record['seconds']}")
    fitting = sum(cost.record["seconds"][stage] for stage in ("search_grid", "select_top_k", "run_resamples"))
    cohort, search = read_cohort(config.data), config.methods[0].resolve().searches[0]
    splits = list(draw_splits(config.design(), cohort))
    for solver in "liblinear", "saga":
        seconds = 0.0
        for split in splits[1 : 1 + SPLITS_TIMED]:
            fold = Folds(cohort, split, fresh_projector(cohort)).get(search.view, OUTER, search.k[-1])
            inner = [tuple(split.train.searchsorted(rows) for rows in pair) for pair in split.inner]
            peer = LogisticRegressionCV(
                Cs=search.rungs, l1_ratios=[1], cv=inner, solver=solver, scoring="roc_auc", use_legacy_attributes=False
            )
            start = time.process_time()
            peer.fit(fold.train, fold.labels)
            seconds += (time.process_time() - start) * len(splits) / SPLITS_TIMED
        ratios = f"{seconds / cost.cpu:.1f} times the command, {seconds / fitting:.1f} times its fitting jobs"
        print(f"LogisticRegressionCV with {solver}: {seconds:.0f} CPU s, {ratios}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        agree(*sys.argv[2:]) if sys.argv[1] == "agree" else timed(*sys.argv[2:])
