"""Which features the nested models relied on, and how the leading ones differ between the classes."""

import numpy as np
import pandas as pd

from lesionflow.arrays import Array
from lesionflow.explaining.importance import Measured, falls_in_auc
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import MethodResults, Study

LEADING = 6  # groups of each method whose distributions are given
QUANTILES = {"p5": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}


def importance_tables(study: Study) -> dict[str, pd.DataFrame]:
    tables = [table for results in study.methods if len(table := _importance(study, results))]
    if not tables:
        return {}
    leading = (table.drop_duplicates("group").head(LEADING)["feature"] for table in tables)
    features = list(dict.fromkeys(name for names in leading for name in names))
    return {"importance": pd.concat(tables), "distributions": pd.DataFrame(_distributions(study, features))}


def _importance(study: Study, results: MethodResults) -> pd.DataFrame:
    """The most important first. Among equals, which a group's features often are, the score's closest follower."""
    cohort, measured = study.cohort, results.importance
    if not len(falls := _falls(measured)):
        return pd.DataFrame()
    features, slopes = measured[0].features, np.array([found.slopes for found in measured], float)
    slopes = np.concatenate([-slopes, slopes], axis=2) if slopes.shape[2] == 1 else slopes
    towards, strength = slopes.sum(axis=0).argmax(axis=1), slopes.sum(axis=0).max(axis=1)
    moved = slopes.any(axis=2).sum(axis=0)
    agreed = (slopes.any(axis=2) & (slopes.argmax(axis=2) == towards)).sum(axis=0)
    several, blank = len(falls) > 1, np.full(len(features), np.nan)
    low, high = np.quantile(falls, [0.25, 0.75], axis=0) if several else (blank, blank)
    order = np.lexsort((-strength, -falls.mean(axis=0)))
    table = pd.DataFrame(
        {
            "method": results.name,
            "feature": [cohort.feature_names[feature] for feature in features],
            "importance": falls.mean(axis=0),
            "sd": falls.std(axis=0, ddof=1) if several else blank,
            "q1": low,
            "q3": high,
            "splits": len(measured) if study.pooled else len(falls),
            "class": np.where(strength > 0, np.array(cohort.classes, object)[towards], ""),
            "agreement": np.where(strength > 0, agreed / np.maximum(moved, 1), np.nan),
        }
    )
    return table.iloc[order].assign(group=_usual_groups(np.array([found.groups[order] for found in measured]).T))


def _usual_groups(groups: Array) -> Array:
    """From (features, splits). Each feature not yet placed leads those that were swapped with it in most splits."""
    usual, free, number = np.zeros(len(groups), int), np.arange(len(groups)), 0
    while len(free):
        together, number = (groups == groups[0]).mean(axis=1) > 0.5, number + 1
        usual[free[together]] = number
        free, groups = free[~together], groups[~together]
    return usual


def _falls(measured: list[Measured]) -> Array:
    """(splits, features), for the splits that have an AUC. Cases that were left out singly make one pool."""
    if measured and len(measured[0].labels):
        scores = np.concatenate([found.scores[np.append(found.groups, -1)] for found in measured], axis=1)
        return falls_in_auc(scores, np.concatenate([found.labels for found in measured]))[None]
    return np.array([found.falls[found.groups] for found in measured if np.isfinite(found.falls).all()])


def _distributions(study: Study, features: list[str]) -> Rows:
    cohort = study.cohort
    for feature in features:
        column = cohort.features[:, cohort.feature_names.index(feature)]
        for label, name in enumerate(cohort.classes):
            values = pd.Series(column[cohort.labels == label]).dropna()
            line = {"feature": feature, "class": name, "cases": len(values), "mean": values.mean()}
            line |= {key: values.quantile(share) for key, share in QUANTILES.items()}
            yield line | {"indicator": feature in cohort.categories}
