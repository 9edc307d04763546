import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_classif
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lesionflow.config.methods import MethodConfig
from lesionflow.features.binding import bind
from lesionflow.features.rankings import RANKINGS
from lesionflow.features.transform import fit_transform
from lesionflow.recipe import View
from tests.studies import cohort_of, simulated_cohort

TRAIN = np.arange(40)


def fit(cohort, ranking, depth=5, **view):
    return fit_transform(View(ranking, **view), cohort, TRAIN, depth, gaps_expected=True)


@pytest.mark.parametrize("columns", [9, 120])
def test_pca_equals_scikit_learns_with_gaps_filled_from_training_rows(columns):
    cohort = simulated_cohort(60, columns)
    cohort.features[np.random.default_rng(0).random(cohort.features.shape) < 0.05] = np.nan
    peer = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), PCA(5, svd_solver="full"))
    expected = peer.fit(cohort.features[TRAIN]).transform(cohort.features)
    np.testing.assert_allclose(fit(cohort, "pca").apply(cohort.features), expected, atol=1e-5)


def test_components_are_cut_to_the_rank():
    cohort = simulated_cohort(60, 100)
    assert fit(cohort, "pca", 50).apply(cohort.features).shape == (60, 39)


def test_constant_and_empty_columns_go_and_tiny_scales_stay():
    cohort = simulated_cohort(60, 3)
    odd = np.column_stack([np.full(60, 0.1), np.full(60, np.nan), np.arange(60) >= 40])
    scaled = cohort_of(np.hstack([odd, cohort.features * [1e-15, 1e-200, 1e200]]), cohort.labels)
    np.testing.assert_allclose(
        fit(scaled, "none").apply(scaled.features), fit(cohort, "none").apply(cohort.features), atol=1e-6
    )


def test_anova_follows_f():
    cohort = simulated_cohort(60, 30, classes=3)
    expected = np.argsort(-f_classif(cohort.features[TRAIN], cohort.labels[TRAIN])[0])[:5]
    assert fit(cohort, "anova").columns.tolist() == expected.tolist()


def test_mrmr_passes_over_a_near_copy_that_anova_takes():
    random, labels = np.random.default_rng(0), np.arange(60) % 2
    noise = random.normal(size=60)
    strong, weaker = 2 * labels + noise, 1.9 * labels + np.concatenate([np.roll(noise[:40], 2), noise[40:]])
    cohort = cohort_of(np.column_stack([strong, strong + random.normal(0, 0.01, 60), weaker]), labels)
    assert 2 not in fit(cohort, "anova", 2).columns
    assert 2 in fit(cohort, "mrmr", 2).columns


def test_pca_separation_puts_the_separating_component_first():
    random, labels = np.random.default_rng(0), np.arange(60) % 2
    sources = np.column_stack([random.normal(size=60)] * 6 + [4.0 * labels] * 2)
    cohort = cohort_of(sources + random.normal(0, 0.3, sources.shape), labels)
    by_variance, by_separation = (fit(cohort, name).apply(cohort.features) for name in ("pca", "pca_separation"))
    np.testing.assert_allclose(by_separation[:, 0], by_variance[:, 1], atol=1e-6)


@pytest.mark.parametrize("ranking", RANKINGS)
@pytest.mark.parametrize("columns", [35, 300])
def test_leading_columns_have_the_same_bits_at_any_depth(ranking, columns):
    cohort = simulated_cohort(60, columns)
    deep = fit(cohort, ranking, 48).apply(cohort.features)
    for depth in 1, 7, 17:
        assert np.array_equal(fit(cohort, ranking, depth).apply(cohort.features)[:, :depth], deep[:, :depth])


def test_named_features_bypass_the_ranking():
    cohort = simulated_cohort(60, 12)
    transform = fit(cohort, "anova", 2, features=("f1*",), always=("f3",))
    assert (transform.bypassed, transform.columns[0]) == (1, 3)
    assert set(transform.columns[1:]) < {1, 10, 11}


def test_columns_that_are_constant_as_read_do_not_crowd_out_the_last_ones():
    method = MethodConfig(preset="logistic").resolve()
    assert bind("", method, list("abcd"), np.array([False, False, True, True])).searches[0].k == (4,)
