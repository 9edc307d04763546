from dataclasses import replace

import numpy as np
import pytest

from lesionflow.splitting.design import Design
from tests.project import SMALL_SVM
from tests.spectra.samples import as_cohort, raman
from tests.studies import cohort_of, nested, simulated_cohort, study_of

METHODS = [SMALL_SVM, "logistic", "sigmoid_svm", "paraconsistent", "auto", "pls_da", "pca_lda"]
METHODS += [SMALL_SVM | {"ranking": name, "gamma_scale": "relative"} for name in ("pca_separation", "mrmr", "lasso")]
METHODS += [{"preset": "lasso", "C": [0.5, 2]}]


def assert_no_leak(cohort, design, method, wreck):
    """Wrecking one test row, its label aside, moves nothing else in that split."""
    before = study_of(cohort, design, method)
    split = before.outer[0]
    features = cohort.features.copy()
    features[split.test[0]] = wreck
    after = study_of(replace(cohort, features=features), design, method)
    was, now = (study.runs[0].outcome(split) for study in (before, after))
    assert np.array_equal(was.scores[split.test[1:]], now.scores[split.test[1:]])
    assert was.cv_score == now.cv_score
    assert np.isfinite(now.scores[split.test[0]]).all()
    assert not np.array_equal(was.scores[split.test[0]], now.scores[split.test[0]])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("wreck", [1e300, np.nan])
def test_a_wrecked_test_row_moves_no_other(method, wreck):
    cohort = simulated_cohort(50, 70)
    cohort.features[::7, ::3] = np.nan
    assert_no_leak(cohort, Design(repeats=1, inner_folds=3), method, wreck)


@pytest.mark.parametrize("method", ["auto", {"preset": "pls_da", "spectra": {"smooth": 5, "normalise": "emsc"}}])
@pytest.mark.parametrize("wreck", [np.arange(200) ** 3 * 1e9, np.nan])
def test_a_wrecked_test_spectrum_moves_no_other(method, wreck):
    assert_no_leak(as_cohort(*raman(glow=100)), Design(repeats=1, inner_folds=3), method, wreck)


@pytest.mark.parametrize("wreck", [1e300, np.nan])
def test_nor_with_every_step_on(wreck):
    cohort = simulated_cohort(60, 40)
    retest = cohort.features + np.random.default_rng(1).normal(0, np.linspace(0.1, 1.2, 40), (60, 40))
    cohort = replace(cohort, retest=retest, retested=cohort.ids, screened=list(range(2, 40)), min_icc=0.75)
    cohort.features[::7, ::3], cohort.annotations["site"] = np.nan, ["a", "b", "c"] * 20
    steps = {"scaling": "robust", "harmonise_by": "site", "max_correlation": 0.5, "ranking": "lasso", "k": [3, 8]}
    method = {"preset": "lasso", "l1_ratio": [0.5, 1], "always": ["f0"]} | steps
    assert_no_leak(cohort, Design(repeats=1, inner_folds=3), method, wreck)


@pytest.mark.parametrize("ranking", ["pca", "anova", "lasso"])
def test_wide_noise_averages_chance(ranking):
    method = {"preset": "pca_svm", "ranking": ranking, "k": [1, 3, 10], "gamma": "2^-8..2^0 step 2"}
    aucs = [
        nested(simulated_cohort(40, 300, 0, seed), Design(repeats=4, inner_folds=4), method).mean for seed in range(60)
    ]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("scheme", ["holdout", "kfold", "leave_one_out"])
def test_near_copies_of_a_patient_give_nothing_away(scheme):
    design, aucs = Design(scheme, repeats=3, folds=4, pairs=40, inner_folds=3), []
    for seed in range(20):
        random, units = np.random.default_rng(seed), np.repeat(np.arange(40), 3)
        features = random.normal(size=(40, 10))[units] + random.normal(0, 0.01, (120, 10))
        aucs.append(
            nested(cohort_of(features, random.permutation(np.arange(40) % 2)[units], units), design, SMALL_SVM).mean
        )
    assert np.mean(aucs) <= 0.55
    assert (
        nested(cohort_of(features, (np.arange(40) % 2)[units]), Design(repeats=3), SMALL_SVM | {"gamma": 1}).mean > 0.8
    )
