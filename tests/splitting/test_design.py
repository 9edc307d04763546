from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lesionflow.cohort import number_by_first_appearance
from lesionflow.errors import InputError
from lesionflow.splitting.design import Design, draw_splits
from tests.studies import cohort_of


def splits_of(labels, units=None, **design):
    return list(draw_splits(Design(**design), cohort_of(np.zeros((len(labels), 1)), labels, units)))


def test_splits_and_folds_are_stratified():
    labels = np.repeat([0, 1], [133, 127])
    whole, *splits = splits_of(labels, repeats=5)
    assert len(whole.train) == 260
    assert len({split.test.tobytes() for split in splits}) == 5
    for split in splits:
        assert np.bincount(labels[split.test]).tolist() == [40, 38]
        counts = np.array([np.bincount(labels[rows]) for _, rows in split.inner])
        assert len(counts) == 10
        assert np.ptp(counts, axis=0).max() <= 1
        assert np.ptp(counts.sum(axis=1)) <= 1


@given(st.integers(0, 2**32), st.sampled_from(["holdout", "kfold", "leave_one_out"]), st.integers(2, 4))
def test_patients_stay_together_and_every_fit_has_every_class(seed, scheme, classes):
    random = np.random.default_rng(seed)
    units = number_by_first_appearance(random.permutation(np.repeat(np.arange(32), random.integers(1, 4, 32))))
    labels = np.where(random.random(len(units)) < 0.1, random.integers(classes, size=len(units)), units % classes)
    labels[np.unique(units, return_index=True)[1]] = np.arange(32) % classes
    for split in splits_of(labels, units, scheme=scheme, repeats=2, folds=3, pairs=5, seed=seed):
        assert len(set(zip(units, split.folds, strict=True))) == 32
        assert all(len(set(labels[train])) == classes and len(test) for train, test in split.inner)


def test_a_split_depends_on_neither_the_repeats_nor_the_names_of_classes():
    labels = np.random.default_rng(0).permutation(np.arange(60) % 3)
    for few, many in zip(splits_of(labels, repeats=3), splits_of(2 - labels, repeats=9), strict=False):
        assert np.array_equal(few.folds, many.folds)
    assert not np.array_equal(splits_of(labels, repeats=1)[1].folds, splits_of(labels, repeats=1, seed=1)[1].folds)


def test_each_round_of_kfold_tests_everyone_once():
    splits = splits_of(np.arange(41) % 2, scheme="kfold", folds=4, repeats=2)[1:]
    for start in 0, 4:
        assert sorted(np.concatenate([split.test for split in splits[start : start + 4]])) == list(range(41))


@pytest.mark.parametrize(("sizes", "expected"), [((40, 37), 400), ((30, 30), 400), ((6, 4), 24)])
def test_pairs_are_distinct_and_use_cases_evenly(sizes, expected):
    labels = np.repeat([0, 1], sizes)
    pairs = np.array([split.test for split in splits_of(labels, scheme="leave_one_out") if split.is_pair])
    assert len(np.unique(pairs, axis=0)) == len(pairs) == expected
    assert (labels[pairs] == [0, 1]).all()
    uses = np.bincount(pairs.ravel())
    assert max(np.ptp(uses[labels == 0]), np.ptp(uses[labels == 1])) <= 1


def test_inner_folds_are_lowered_to_the_smallest_class():
    assert [len(split.inner) for split in splits_of(np.repeat([0, 1], [30, 6]), repeats=1)] == [6, 4]


def test_a_class_too_small_is_named():
    with pytest.raises(InputError, match="'c1' has 2"):
        splits_of(np.repeat([0, 1], [30, 2]))
    with pytest.raises(InputError, match="'c1' has too few"):
        splits_of(np.repeat([0, 1], [30, 4]), test_fraction=0.8)


def test_a_patient_at_the_held_out_site_is_not_trained_on():
    cohort = cohort_of(np.zeros((18, 1)), np.arange(18) % 2, [*range(17), 0])
    cohort = replace(cohort, annotations={"site": list("aaaaaabbbbbbcccccc")})
    _, first, *_ = draw_splits(Design("hold_out_by", hold_out_by="site"), cohort)
    assert first.test.tolist() == list(range(6))
    assert first.train.tolist() == list(range(6, 17))
