"""Is it real, and is it better?"""

from itertools import combinations

import numpy as np
import pandas as pd

from lesionflow.statistics import differences
from lesionflow.statistics.differences import Difference, holm
from lesionflow.statistics.estimates import left_out_inflation
from lesionflow.statistics.metrics import OVERALL, metrics_for, pool
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import Run, Study


def difference(first: Run, second: Run, name: str) -> Difference:
    study = first.study
    metric = metrics_for(len(study.cohort.classes))[name]
    if not study.pooled and len(study.outer) > 1:
        return differences.over_splits(metric, first.tests, second.tests, study.overlap)
    inflation = left_out_inflation(metric) if study.pooled else 1
    if name == "auc" and study.pairs:
        return differences.over_pairs(first.pair_tests, second.pair_tests, inflation)
    return differences.on_one_set(metric, pool(first.tests), pool(second.tests), study.design.seed, inflation)


def optimism(study: Study) -> Rows:
    """`tuned_once` minus `nested`."""
    for nested, tuned_once in zip(study.runs[::2], study.runs[1::2], strict=True):
        for metric in study.main_metrics:
            yield {"method": nested.results.name, "metric": metric} | difference(tuned_once, nested, metric)._asdict()


def comparisons(study: Study) -> pd.DataFrame:
    """Each method minus each later one, nested."""
    return with_holm(
        {"method": a.results.name, "versus": b.results.name, "metric": metric} | difference(a, b, metric)._asdict()
        for metric in OVERALL
        for a, b in combinations(study.nested, 2)
    )


def with_holm(rows: Rows) -> pd.DataFrame:
    """A family is all the pairs of methods on one metric."""
    table = pd.DataFrame(rows)
    if len(table):
        table["p_holm"] = table.groupby("metric")["p"].transform(lambda p: holm(p.to_numpy(float)))
    return table


def permutations(study: Study) -> Rows:
    for results in study.methods:
        for number, (auc, _) in enumerate(results.shuffles[1:], 1):
            yield {"method": results.name, "permutation": number, "auc": auc}


def permutation_test(study: Study) -> Rows:
    for results in study.methods:
        if results.shuffles:
            (observed, splits), null = results.shuffles[0], np.array([auc for auc, _ in results.shuffles[1:]])
            counts = {"splits": splits, "permutations": len(null)}
            yield {"method": results.name, "auc": observed} | counts | {"p": permutation_p(observed, null)}


def permutation_p(observed: float, null: np.ndarray) -> float:
    """A shuffle with no AUC counts against the method."""
    return np.nan if np.isnan(observed) else float(1 + np.count_nonzero(~(null < observed - 1e-12))) / (len(null) + 1)
