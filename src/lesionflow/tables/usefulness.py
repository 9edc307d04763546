"""Is it usable? Probabilities, cut-offs and net benefit."""

import numpy as np
import pandas as pd

from lesionflow.splitting.design import WHOLE
from lesionflow.statistics.estimates import REFITTING_INFLATION
from lesionflow.statistics.metrics import pool
from lesionflow.statistics.probability import brier_metric, calibration_line, net_benefit
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import Study

THRESHOLDS = np.arange(1, 100) / 100
CASES_A_BIN = 15


def calibration(study: Study) -> Rows:
    for run in study.nested:
        found = {"brier": run.estimate(brier_metric(len(study.cohort.classes)))}
        for name, estimate in (found | calibration_line(pool(run.tests), REFITTING_INFLATION)).items():
            yield run.key | {"metric": name} | estimate._asdict()


def calibration_curve(study: Study) -> Rows:
    """Held-out probabilities in up to ten bins of equal size."""
    bins = int(np.clip(len(study.cohort.ids) // CASES_A_BIN, 3, 10))
    for run in study.nested:
        for label, name in study.scored_classes:
            tested = pool(run.tests).one_against_rest(label)
            edges = np.quantile(tested.probabilities, np.arange(1, bins) / bins)
            places = edges.searchsorted(tested.probabilities[:, 0])
            for rows in (places == place for place in np.unique(places)):
                means = {"probability": tested.probabilities[rows].mean(), "observed": tested.labels[rows].mean()}
                yield run.key | {"class": name} | means | {"predictions": int(rows.sum())}


def decision_curve(study: Study) -> pd.DataFrame:
    if len(study.cohort.classes) > 2:
        return pd.DataFrame()
    curves = []
    for run in study.nested:
        labels, probabilities = (tested := pool(run.tests)).labels, tested.probabilities[:, 0]
        benefits = {
            "net_benefit": net_benefit(labels, probabilities, THRESHOLDS),
            "treat_all": net_benefit(labels, np.ones(len(labels)), THRESHOLDS),
        }
        curves.append(pd.DataFrame(run.key | {"threshold": THRESHOLDS} | benefits))
    return pd.concat(curves)


def operating_points(study: Study) -> Rows:
    """The cut-off of each split's model and of the final one, as a score and as a probability."""
    if len(study.cohort.classes) > 2:
        return
    for run in study.nested:
        for split in [*study.outer, study.splits[0]]:
            fitted = run.calibration(split)
            score = fitted.cutoff or 0.0
            where = {"protocol": "final", "split": None} if split.name == WHOLE else {"split": split.name}
            yield run.key | where | {"score": score, "probability": fitted.probabilities(np.array([[score]]))[0, 0]}
