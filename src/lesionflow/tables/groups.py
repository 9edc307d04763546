"""Results within subgroups, and with a patient's rows taken together."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import number_by_first_appearance
from lesionflow.statistics.metrics import OVERALL, TWO_CLASS, Metric, Tested
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import Study


def subgroups(study: Study) -> Rows:
    for run in study.nested:
        for column in study.subgroups:
            values = np.array(study.cohort.annotations[column])
            for value in np.unique(values):
                inside = values == value
                tests = [tested.take(inside[tested.rows]) for tested in run.tests if inside[tested.rows].any()]
                key = run.key | {"column": column, "value": str(value), "cases": int(inside.sum())}
                for name, metric in _main_metrics(study).items():
                    yield key | {"metric": name} | study.estimate(metric, tests)._asdict()


def patients(study: Study) -> Rows:
    """The same metrics for rows and for patients."""
    if study.cohort.patients is None:
        return
    patient = number_by_first_appearance(study.cohort.patients)
    for run in study.runs:
        cutoffs = [run.calibration(split).cutoff or 0.0 for split in study.outer]
        merged = [by_patient(tested, patient, cutoff) for tested, cutoff in zip(run.tests, cutoffs, strict=True)]
        for level, tests in ("row", run.tests), ("patient", [tested for tested in merged if len(tested.rows)]):
            for name, metric in _main_metrics(study).items():
                yield run.key | {"level": level, "metric": name} | study.estimate(metric, tests)._asdict()


def by_patient(tested: Tested, patient: Array, cutoff: float) -> Tested:
    """A patient's score is the mean of their rows'.

    With two classes a patient is positive if any row is. With more, one with several diagnoses is left out.
    """
    order = np.argsort(patient[tested.rows], kind="stable")
    tested = tested.take(order)
    _, starts, sizes = np.unique(patient[tested.rows], return_index=True, return_counts=True)
    scores, probabilities = (np.add.reduceat(x, starts) / sizes[:, None] for x in (tested.scores, tested.probabilities))
    labels, two_classes = np.maximum.reduceat(tested.labels, starts), scores.shape[1] == 1
    calls = (scores[:, 0] > cutoff) * 1 if two_classes else scores.argmax(axis=1)
    merged = Tested(labels, scores, calls, tested.units[starts], tested.rows[starts], probabilities)
    return merged.take(two_classes | (labels == np.minimum.reduceat(tested.labels, starts)))


def _main_metrics(study: Study) -> dict[str, Metric]:
    names = ("sensitivity", "specificity") if len(study.cohort.classes) == 2 else ()
    chosen = OVERALL | {name: TWO_CLASS[name] for name in names}
    return {study.metric_name(name): metric for name, metric in chosen.items()}
