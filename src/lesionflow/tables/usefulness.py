"""Is it usable? Probabilities, cut-offs and net benefit."""

import numpy as np

from lesionflow.splitting.design import WHOLE
from lesionflow.statistics.metrics import brier_metric
from lesionflow.statistics.probability import calibration_slope, net_benefit
from lesionflow.statistics.tested import Tested
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import Study

THRESHOLDS = np.arange(1, 100) / 100
CASES_A_BIN = 15


def calibration(study: Study) -> Rows:
    for run in study.nested:
        found = {"brier": run.held_out.estimate(brier_metric(len(study.cohort.classes)))}
        if len(study.cohort.classes) == 2:
            found["calibration_slope"] = calibration_slope(run.held_out)
        for name, estimate in found.items():
            yield run.key | {"metric": name} | estimate._asdict()


def calibration_curve(study: Study) -> Rows:
    for run in study.nested:
        yield from (run.key | line for line in calibration_bins(run.held_out.weighted, study, len(study.cohort.ids)))


def calibration_bins(every_class: Tested, study: Study, cases: int) -> Rows:
    """Held-out probabilities in up to ten bins of equal size."""
    bins = int(np.clip(cases // CASES_A_BIN, 3, 10))
    for label, name in study.scored_classes:
        tested = every_class.one_against_rest(label)
        tested = tested.take(tested.weights > 0)
        observed = {"probability": tested.probabilities[:, 0], "observed": tested.labels}
        shares = np.arange(1, bins) / bins
        edges = np.quantile(observed["probability"], shares, weights=tested.weights, method="inverted_cdf")
        places = edges.searchsorted(observed["probability"])
        for rows in (places == place for place in np.unique(places)):
            means = {what: np.average(x[rows], weights=tested.weights[rows]) for what, x in observed.items()}
            yield {"class": name} | means | {"predictions": int(rows.sum())}


def decision_curve(study: Study) -> Rows:
    for run in study.nested:
        yield from (run.key | line for line in net_benefits(run.held_out.weighted))


def net_benefits(tested: Tested) -> Rows:
    if tested.classes == 2:
        everyone = tested._replace(probabilities=np.ones_like(tested.probabilities))
        for line in zip(THRESHOLDS, net_benefit(tested, THRESHOLDS), net_benefit(everyone, THRESHOLDS), strict=True):
            yield dict(zip(("threshold", "net_benefit", "treat_all"), line, strict=True))


def operating_points(study: Study) -> Rows:
    """The cut-off of each split's model and of the final one, as a score and as a probability."""
    if len(study.cohort.classes) > 2:
        return
    for run in study.nested:
        for split in [*study.outer, study.splits[0]]:
            fitted = run.calibration(split)
            where = {"protocol": "final", "split": None} if split.name == WHOLE else {"split": split.name}
            yield run.key | where | {"score": fitted.cutoff or 0.0, "probability": fitted.cutoff_probability}
