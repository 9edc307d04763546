"""The splits of the bootstrap and of the learning curve, and the sets with one patient of each class."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from lesionflow.config.methods import MethodConfig
from lesionflow.search.tuning import tune
from lesionflow.splitting.bootstrap import bootstrap_splits, draw_bootstrap, training_share
from lesionflow.splitting.design import Design, Split, left_out_sets
from lesionflow.splitting.learning_curve import curve_design, curve_splits
from tests.studies import cohort_of, simulated_cohort

SITES = Design("hold_out_by", hold_out_by="site")


@pytest.fixture
def cohort():
    units = np.repeat(np.arange(45), np.arange(45) % 3 + 1)
    labels = np.array([2, 0, 0, 1, 0])[units % 5]
    return cohort_of(np.zeros((len(units), 1)), labels, units, annotations={"site": [str(u % 4) for u in units]})


def assert_apart(cohort, split):
    for train, test in [(split.train, split.test), *split.inner]:
        assert len(test)
        assert not set(cohort.units[train]) & set(cohort.units[test])


@pytest.mark.parametrize("design", [Design(), Design("kfold"), Design("leave_one_out"), SITES], ids=lambda d: d.scheme)
def test_copies_of_a_patient_stay_together_in_every_split_and_fold(cohort, design):
    for number in range(5):
        copies, _ = draw_bootstrap(design, cohort, number)
        first = np.unique(cohort.units, return_index=True)[1]
        assert copies.max() > 1
        assert np.array_equal(copies, copies[first][cohort.units])
        assert np.bincount(cohort.labels[first], copies[first]).tolist() == [27, 9, 9]
        splits = list(bootstrap_splits(design, cohort, number))
        assert splits
        for split in splits:
            assert_apart(cohort, split)
            assert np.array_equal(np.bincount([*split.train, *split.test], minlength=len(copies)), copies)


def test_the_training_share_minimises_cais_loss():
    best = minimize_scalar(lambda m: (70 / (0.632 * m) - 1) ** 2 + 0.368 * (30 / (100 - m) - 1) ** 2, bounds=(70, 95))
    assert training_share(Design()) == pytest.approx(best.x / 100, abs=0.001)
    assert 0.9 < training_share(Design("leave_one_out")) == training_share(Design("kfold", folds=50)) < 0.95


@pytest.mark.parametrize("design", [Design(), SITES], ids=lambda d: d.scheme)
def test_a_learning_curves_training_sets_grow_beside_one_test_set(cohort, design):
    for _, splits in curve_splits(curve_design(design, cohort), cohort):
        *smaller, largest = splits
        assert len(largest.train) + len(largest.test) == len(cohort.ids)
        for split, following in zip(smaller, [*smaller[1:], largest], strict=True):
            assert_apart(cohort, split)
            assert set(split.train) < set(following.train)
            assert np.array_equal(split.test, largest.test)


def test_sets_have_one_patient_of_each_class_and_use_them_evenly(cohort):
    sets = left_out_sets(Design("leave_one_out", pairs=54), cohort)
    for label, units in enumerate(sets.T):
        assert set(units) == set(cohort.units[cohort.labels == label])
        assert np.ptp(np.unique(units, return_counts=True)[1]) == 0


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("preset", ["pca_svm", "logistic"])
def test_a_bootstrap_scores_as_a_cohort_with_those_rows_written_out(preset, classes):
    cohort = simulated_cohort(60, classes=classes)
    keys = {"k": 4, "gamma": 0.1} if preset == "pca_svm" else {}
    method = MethodConfig(preset=preset, C=2, class_weight="balanced", **keys).resolve()
    split = next(bootstrap_splits(Design(inner_folds=3), cohort, 0))
    rows = np.repeat(np.arange(60), split.copies)
    written = cohort_of(cohort.features[rows], cohort.labels[rows], rows)
    merged, plain = tune(method, cohort, split), tune(method, written, Split("0", split.folds[rows]))
    inner = [found.resampler.outcome(found.picks).inner for found in (merged, plain)]
    np.testing.assert_allclose(inner[0][rows], inner[1], atol=0.01)
