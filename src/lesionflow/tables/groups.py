"""Results within subgroups, and with a patient's rows taken together."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort, number_by_first_appearance
from lesionflow.statistics.held_out import HeldOut
from lesionflow.statistics.tested import Tested
from lesionflow.tables.performance import Rows, estimate_lines
from lesionflow.tables.study import Study

Estimator = Callable[[HeldOut], Rows]  # a line for each metric


def subgroups(study: Study) -> Rows:
    estimate = partial(estimate_lines, metrics=study.main_metrics)
    for run in study.nested:
        yield from (run.key | line for line in subgroup_lines(run.held_out, study.cohort, study.subgroups, estimate))


def subgroup_lines(held_out: HeldOut, cohort: Cohort, columns: Sequence[str], estimate: Estimator) -> Rows:
    for column in columns:
        values = np.array(cohort.annotations[column])
        for value in np.unique(values):
            inside = values == value
            key = {"column": column, "value": str(value), "cases": int(inside.sum())}
            yield from (key | line for line in estimate(held_out.part(partial(_within, inside))))


def shared_columns(cohort: Cohort, study: Study) -> list[str]:
    """The subgroup columns that a cohort has, but for those that would only list its patients."""
    return [
        column
        for column in study.subgroups
        if column in cohort.annotations and not any(_lists_patients(one, column) for one in (cohort, study.cohort))
    ]


def _lists_patients(cohort: Cohort, column: str) -> bool:
    values, patients = set(cohort.annotations[column]), set(cohort.patients or cohort.ids)
    return values <= {*cohort.ids, *patients} and len(values) == len(patients)


def patients(study: Study) -> Rows:
    estimate = partial(estimate_lines, metrics=study.main_metrics)
    for run in study.runs:
        yield from (run.key | line for line in patient_lines(run.held_out, study.cohort, study, estimate))


def patient_lines(held_out: HeldOut, cohort: Cohort, study: Study, estimate: Estimator) -> Rows:
    """The same metrics for rows and for patients."""
    if cohort.patients is not None:
        merge = partial(_by_patient, number_by_first_appearance(cohort.patients), study.patient_score == "worst")
        for level, part in ("row", held_out), ("patient", held_out.part(merge)):
            yield from ({"level": level} | line for line in estimate(part))


def _within(inside: Array, tested: Tested) -> Tested:
    return tested.take(inside[tested.rows])


def _by_patient(patient: Array, worst: bool, tested: Tested) -> Tested:
    """A patient's score is the mean of their rows', or the highest if the `worst` counts.

    With two classes a patient is positive if any row is. With more, one with several diagnoses is left out.
    """
    keys = tested.sets * len(patient) + patient[tested.rows]
    tested = tested.take(np.lexsort((tested.rows, -tested.labels, keys)))
    _, starts, sizes = np.unique(np.sort(keys), return_index=True, return_counts=True)
    scores, probabilities = (
        np.maximum.reduceat(x, starts) if worst else np.add.reduceat(x, starts) / sizes[:, None]
        for x in (tested.scores, tested.probabilities)
    )
    first, two_classes = tested.take(starts), tested.classes == 2
    calls = (scores[:, 0] > first.cutoffs) * 1 if two_classes else scores.argmax(axis=1)
    kept = two_classes | (first.labels == np.minimum.reduceat(tested.labels, starts))
    copies = np.add.reduceat(tested.rows == np.repeat(first.rows, sizes), starts)  # in a bootstrap
    return first._replace(scores=scores, calls=calls, probabilities=probabilities).take(
        np.repeat(np.arange(len(starts)), copies * kept)
    )
