"""Is it real, and is it better?"""

from itertools import combinations

import numpy as np
import pandas as pd

from lesionflow.statistics.differences import difference, holm
from lesionflow.statistics.metrics import OVERALL, TWO_CLASS, Metric, brier_metric
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import Study


def optimism(study: Study) -> Rows:
    """`tuned_once` minus `nested`."""
    for nested, tuned_once in zip(study.runs[::2], study.runs[1::2], strict=True):
        for name, metric in study.main_metrics.items():
            gap = difference(metric, tuned_once.held_out, nested.held_out)
            yield {"method": nested.results.name, "metric": name} | gap._asdict()


def comparisons(study: Study) -> pd.DataFrame:
    """Each method minus each later one, nested."""
    return with_holm(
        {"method": a.results.name, "versus": b.results.name, "metric": name}
        | difference(metric, a.held_out, b.held_out)._asdict()
        for name, metric in _comparable(study).items()
        for a, b in combinations(study.nested, 2)
    )


def _comparable(study: Study) -> dict[str, Metric]:
    """Calls are compared only where every method's cut-off was set for the same aim, and then on that aim."""
    metrics = {"auc": OVERALL["auc"], "brier": brier_metric(len(study.cohort.classes))}
    if isinstance(study.operating_point, dict):
        metrics["specificity"] = TWO_CLASS["specificity"]
    elif study.operating_point == "youden":
        metrics["balanced_accuracy"] = OVERALL["balanced_accuracy"]
    return metrics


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
