"""Results within subgroups, and with a patient's rows taken together."""

from functools import partial

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import number_by_first_appearance
from lesionflow.statistics.tested import Tested
from lesionflow.tables.performance import Rows, estimate_lines
from lesionflow.tables.study import Study


def subgroups(study: Study) -> Rows:
    for run in study.nested:
        for column in study.subgroups:
            values = np.array(study.cohort.annotations[column])
            for value in np.unique(values):
                inside = values == value
                key = run.key | {"column": column, "value": str(value), "cases": int(inside.sum())}
                part = run.held_out.part(partial(_within, inside))
                yield from (key | line for line in estimate_lines(part, study.main_metrics))


def patients(study: Study) -> Rows:
    """The same metrics for rows and for patients."""
    if study.cohort.patients is None:
        return
    merge = partial(_by_patient, number_by_first_appearance(study.cohort.patients))
    for run in study.runs:
        for level, held_out in ("row", run.held_out), ("patient", run.held_out.part(merge)):
            yield from (run.key | {"level": level} | line for line in estimate_lines(held_out, study.main_metrics))


def _within(inside: Array, tested: Tested) -> Tested:
    return tested.take(inside[tested.rows])


def _by_patient(patient: Array, tested: Tested) -> Tested:
    """A patient's score is the mean of their rows'.

    With two classes a patient is positive if any row is. With more, one with several diagnoses is left out.
    """
    keys = tested.sets * len(patient) + patient[tested.rows]
    tested = tested.take(np.lexsort((tested.rows, -tested.labels, keys)))
    _, starts, sizes = np.unique(np.sort(keys), return_index=True, return_counts=True)
    scores, probabilities = (np.add.reduceat(x, starts) / sizes[:, None] for x in (tested.scores, tested.probabilities))
    first, two_classes = tested.take(starts), tested.classes == 2
    calls = (scores[:, 0] > first.cutoffs) * 1 if two_classes else scores.argmax(axis=1)
    kept = two_classes | (first.labels == np.minimum.reduceat(tested.labels, starts))
    copies = np.add.reduceat(tested.rows == np.repeat(first.rows, sizes), starts)  # in a bootstrap
    return first._replace(scores=scores, calls=calls, probabilities=probabilities).take(
        np.repeat(np.arange(len(starts)), copies * kept)
    )
