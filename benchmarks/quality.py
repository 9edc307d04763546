"""Nested AUC of five presets and of three scikit-learn peers, on shared splits: 20 of 70/30, with 5 inner folds.

    python benchmarks/quality.py COHORTS.yaml --root FOLDER

COHORTS.yaml maps each cohort's name to a config's `data` section, with paths that start at FOLDER.
"""

import argparse
import os
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import yaml
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.config.data import DataConfig
from lesionflow.config.methods import MethodConfig
from lesionflow.features.binding import bind
from lesionflow.features.scaling import varies
from lesionflow.reading.assemble import read_cohort
from lesionflow.search.tuning import tune
from lesionflow.splitting.design import Design, Split, draw_splits
from lesionflow.statistics.differences import from_error
from lesionflow.statistics.metrics import placements
from lesionflow.statistics.variance import corrected_error

DESIGN = Design(repeats=20, inner_folds=5)
PRESETS = ("auto", "pca_svm", "sigmoid_svm", "paraconsistent", "logistic")
PEERS = ("forest", "boosting", "anova_svm")


def area(labels: Array, scores: Array) -> float:
    scores = scores.reshape(len(labels), -1)
    scored = range(scores.shape[1] == 2, scores.shape[1]) if scores.shape[1] > 1 else [1]
    columns = [(scores[:, min(label, scores.shape[1] - 1)], labels == label) for label in scored]
    return float(np.mean([placements(column[members], column[~members]).mean() for column, members in columns]))


def peer_scores(name: str, cohort: Cohort, split: Split) -> Array:
    train, labels, test = cohort.features[split.train], cohort.labels[split.train], cohort.features[split.test]
    if name == "anova_svm":
        grid = {
            "selectkbest__k": sorted({min(k, train.shape[1]) for k in (4, 16, 64)}),
            "svc__C": [0.1, 1, 10],
            "svc__gamma": ["scale", 0.01],
        }
        steps = make_pipeline(
            SimpleImputer(strategy="median"), StandardScaler(), SelectKBest(), SVC(class_weight="balanced")
        )
        scorer, folds = (
            make_scorer(area, response_method="decision_function"),
            PredefinedSplit(split.folds[split.train]),
        )
        return GridSearchCV(steps, grid, scoring=scorer, cv=folds).fit(train, labels).decision_function(test)
    if name == "forest":
        model = RandomForestClassifier(300, class_weight="balanced", random_state=0)
    else:  # the default leaf of 20 is too large for these cohorts
        model = HistGradientBoostingClassifier(
            min_samples_leaf=5, max_depth=3, class_weight="balanced", max_bins=64, random_state=0
        )
    return model.fit(train, labels).predict_proba(test)


def split_aucs(cohort: Cohort, split: Split) -> list[float]:
    found = []
    for name in PRESETS:
        method = bind(name, MethodConfig(preset=name).resolve(), cohort.feature_names, varies(cohort.features))
        tuned = tune(method, cohort, split)
        found.append(tuned.resampler.outcome(tuned.picks).scores[split.test])
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):  # of constant features
        found += [peer_scores(name, cohort, split) for name in PEERS]
    return [area(cohort.labels[split.test], scores) for scores in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cohorts", type=Path)
    parser.add_argument("--root", default=".")
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    cohorts = yaml.load(options.cohorts.read_bytes(), yaml.BaseLoader)
    os.chdir(options.root)
    names, means, losses = [*PRESETS, *PEERS], {}, []
    with ProcessPoolExecutor(options.cores, initializer=threadpool_limits, initargs=(1,)) as pool:
        for cohort_name, data in cohorts.items():
            cohort = read_cohort(DataConfig.model_validate(data))
            splits = list(draw_splits(DESIGN, cohort))[1:]
            aucs = np.array(list(pool.map(split_aucs, [cohort] * len(splits), splits)))
            means[cohort_name] = aucs.mean(axis=0)
            print(cohort_name, means[cohort_name].round(3), flush=True)
            for name, gaps in zip(names, aucs[:, names.index("auto")] - aucs.T, strict=True):
                if gaps.mean() < 0:
                    gap, low, high, _ = from_error(gaps.mean(), *corrected_error(gaps, 3 / 7))
                    losses.append([cohort_name, name, f"{gap:.4f} [{low:.3f}, {high:.3f}]"])
    lines = [[name, *values] for name, values in (means | {"mean": np.mean([*means.values()], axis=0)}).items()]
    print(tabulate(lines, ["cohort", *names], "github", floatfmt=".3f"), end="\n\n")
    print(tabulate(losses, ["cohort", "auto loses to", "difference [95% interval]"], "github"))


if __name__ == "__main__":
    main()
