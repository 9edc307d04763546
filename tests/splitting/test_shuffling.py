from dataclasses import replace

import numpy as np

from lesionflow.splitting.design import Design
from lesionflow.splitting.shuffling import shuffled
from tests.studies import cohort_of

UNITS = np.repeat(np.arange(30), np.arange(30) % 3 + 1)


def by_patient(labels):
    return [tuple(labels[unit == UNITS]) for unit in range(30)]


def test_a_patient_keeps_one_label():
    cohort = cohort_of(np.zeros((60, 1)), UNITS % 2, UNITS)
    labels = shuffled(cohort, Design(shuffle=1)).labels
    assert not np.array_equal(labels, cohort.labels)
    assert sorted(tuple(set(own)) for own in by_patient(labels)) == [(0,)] * 15 + [(1,)] * 15
    assert shuffled(cohort, Design(shuffle=0)) is cohort


def test_mixed_labels_move_as_whole_vectors():
    cohort = cohort_of(np.zeros((60, 1)), np.random.default_rng(0).integers(2, size=60), UNITS)
    labels = shuffled(cohort, Design(shuffle=1)).labels
    assert not np.array_equal(labels, cohort.labels)
    assert sorted(by_patient(labels)) == sorted(by_patient(cohort.labels))


def test_labels_stay_within_held_out_sites():
    cohort = replace(
        cohort_of(np.zeros((40, 1)), np.arange(40) % 20 < np.repeat([3, 15], 20)),
        annotations={"site": [*"a" * 20, *"b" * 20]},
    )
    labels = shuffled(cohort, Design("hold_out_by", hold_out_by="site", shuffle=1)).labels
    assert (labels[:20].sum(), labels[20:].sum()) == (3, 15)
