"""The features that best tell the classes apart on their own, so that a person can spot a leak that no rule can."""

from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.statistics.metrics import placements

SHOWN = 5
SHORTLIST = 200  # of a wider table, picked on a sample of its rows
SAMPLE = 150  # rows of each class


def strongest_predictors(cohort: Cohort) -> list[dict[str, Any]]:
    """By AUC among the cases that have a value. With more than two classes, that of the best class against the rest."""
    features, labels, columns = cohort.features, cohort.labels, np.arange(len(cohort.feature_names))
    scored = range(len(cohort.classes) == 2, len(cohort.classes))
    if len(columns) > SHORTLIST:
        by_class = [np.flatnonzero(labels == label) for label in range(len(cohort.classes))]
        rows = np.concatenate([own[:: -(-len(own) // SAMPLE)] for own in by_class])
        sample, of_sample = np.ascontiguousarray(features[rows].T), labels[rows]
        apart = [max(abs(_auc(values, of_sample == label) - 0.5) for label in scored) for values in sample]
        columns = np.sort(np.argsort(apart, kind="stable")[-SHORTLIST:])
    best: dict[str, dict[str, Any]] = {}  # a category counts once
    for column in columns.tolist():
        name = cohort.feature_names[column]
        for label in scored:
            auc = _auc(features[:, column], labels == label)
            line = {"feature": name, "auc": max(auc, 1 - auc), "class": cohort.classes[label]}
            source = cohort.categories.get(name, [name])[0]
            if source not in best or line["auc"] > best[source]["auc"]:
                best[source] = line | {"direction": "higher" if auc >= 0.5 else "lower"}
    return sorted(best.values(), key=lambda line: -line["auc"])[:SHOWN]


def _auc(values: Array, members: Array) -> float:
    inside, outside = (values[side & ~np.isnan(values)] for side in (members, ~members))
    return float(placements(inside, outside).mean()) if len(inside) and len(outside) else 0.5
