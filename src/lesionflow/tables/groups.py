"""Results within subgroups, and with a patient's rows taken together."""

from functools import partial

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import number_by_first_appearance
from lesionflow.splitting.design import Split
from lesionflow.statistics.metrics import Tested
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import Run, Study


def subgroups(study: Study) -> Rows:
    for run in study.nested:
        for column in study.subgroups:
            values = np.array(study.cohort.annotations[column])
            for value in np.unique(values):
                inside = values == value
                key = run.key | {"column": column, "value": str(value), "cases": int(inside.sum())}
                for name, metric in study.main_metrics.items():
                    yield (
                        key
                        | {"metric": study.metric_name(name)}
                        | run.estimate(metric, partial(_within, inside))._asdict()
                    )


def patients(study: Study) -> Rows:
    """The same metrics for rows and for patients."""
    if study.cohort.patients is None:
        return
    patient = number_by_first_appearance(study.cohort.patients)
    for run in study.runs:
        for name, metric in study.main_metrics.items():
            by_level = {
                "row": run.estimate(metric),
                "patient": run.estimate(metric, partial(_by_patient, run, patient)),
            }
            for level, estimate in by_level.items():
                yield run.key | {"level": level, "metric": study.metric_name(name)} | estimate._asdict()


def _within(inside: Array, split: Split, tested: Tested) -> Tested:
    return tested.take(inside[tested.rows])


def _by_patient(run: Run, patient: Array, split: Split, tested: Tested) -> Tested:
    """A patient's score is the mean of their rows'.

    With two classes a patient is positive if any row is. With more, one with several diagnoses is left out.
    """
    order = np.argsort(patient[tested.rows], kind="stable")
    tested = tested.take(order)
    _, starts, sizes = np.unique(patient[tested.rows], return_index=True, return_counts=True)
    scores, probabilities = (np.add.reduceat(x, starts) / sizes[:, None] for x in (tested.scores, tested.probabilities))
    labels, two_classes = np.maximum.reduceat(tested.labels, starts), scores.shape[1] == 1
    calls = (scores[:, 0] > (run.calibration(split).cutoff or 0)) * 1 if two_classes else scores.argmax(axis=1)
    merged = Tested(labels, scores, calls, tested.units[starts], tested.rows[starts], probabilities)
    return merged.take(two_classes | (labels == np.minimum.reduceat(tested.labels, starts)))
