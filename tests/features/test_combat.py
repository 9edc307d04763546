from dataclasses import replace

import numpy as np
import pytest

from lesionflow.features.correlation import uncorrelated
from lesionflow.features.transform import fit_transform
from lesionflow.recipe import View
from tests.studies import simulated_cohort

VIEW, SITES = View("none", harmonise_by="site"), np.array(list("ab") * 200)


def two_sites():
    cohort, random = simulated_cohort(400, 30, 0), np.random.default_rng(1)
    cohort.features[SITES == "b"] = cohort.features[SITES == "b"] * random.uniform(1, 3, 30) + random.normal(0, 2, 30)
    return replace(cohort, annotations={"site": list(SITES)})


def test_shift_and_spread_go_from_rows_that_it_was_not_fitted_on():
    cohort = two_sites()
    rows = fit_transform(VIEW, cohort, np.arange(200), 30, True).apply(cohort.features, SITES)[200:]
    assert np.abs(rows[::2].mean(axis=0) - rows[1::2].mean(axis=0)).mean() < 0.25
    assert np.mean(rows[::2].std(axis=0) / rows[1::2].std(axis=0)) == pytest.approx(1, abs=0.08)


def test_labels_play_no_part_and_an_unseen_site_is_only_scaled():
    cohort, unseen = two_sites(), np.full(400, "c")
    transform = fit_transform(VIEW, cohort, np.arange(200), 30, True)
    relabelled = fit_transform(VIEW, replace(cohort, labels=(SITES == "a") * 1), np.arange(200), 30, True)
    assert np.array_equal(transform.apply(cohort.features, SITES), relabelled.apply(cohort.features, SITES))
    assert np.corrcoef(transform.apply(cohort.features, unseen)[:, 0], cohort.features[:, 0])[0, 1] > 0.999999


def test_a_column_that_is_only_the_site_is_dropped():
    cohort = two_sites()
    cohort.features[:, 4] = 1.5 + 1.5 * (SITES == "a")
    assert 4 not in fit_transform(VIEW, cohort, np.arange(200), 30, True).columns


def test_the_correlation_filter_equals_the_plain_loop_across_blocks():
    random = np.random.default_rng(0)
    train = random.normal(size=(30, 6)) @ random.normal(size=(6, 1100))
    train = (train - train.mean(axis=0)) / train.std(axis=0)
    correlations, expected = np.abs(np.corrcoef(train.T)), [0, 1]
    for column in range(2, 1100):
        expected += [column] * bool((correlations[column, expected] <= 0.9).all())
    assert uncorrelated(train, 0.9, 2).tolist() == expected
