from dataclasses import replace

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from lesionflow.classifiers.discriminants import Lda, LeastSquares
from lesionflow.config.methods import MethodConfig
from lesionflow.config.preparing import method_for
from lesionflow.config.spectra import SpectraConfig
from lesionflow.splitting.design import Design
from lesionflow.tables.spectra import vip
from tests.spectra.samples import as_cohort, raman
from tests.studies import nested, study_of

DESIGN = Design(repeats=2, inner_folds=3)


def pls(k, train, labels):
    targets = labels if labels.max() == 1 else np.eye(labels.max() + 1)[labels]
    return PLSRegression(k, scale=False, tol=1e-20, max_iter=10_000).fit(train, targets)


def expected_scores(preset, k, train, labels, test):
    if preset == "pls_da":
        return pls(k, train, labels).predict(test).reshape(len(test), -1) - 0.5
    model = make_pipeline(PCA(k, svd_solver="full"), LinearDiscriminantAnalysis()).fit(train, labels)
    linear = model.decision_function(test)
    if linear.ndim == 1:
        return linear[:, None]
    return np.array([linear[:, c] - np.logaddexp.reduce(np.delete(linear, c, 1), 1) for c in range(linear.shape[1])]).T


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("preset", ["pls_da", "pca_lda"])
def test_scores_and_the_tuned_components_are_scikit_learns(preset, classes):
    spectra, labels = raman(47, classes, 0.1, glow=100)
    study = study_of(as_cohort(spectra, labels), DESIGN, {"preset": preset, "k": "1..7"})

    def inner_auc(k, split):
        aucs = []
        for train, test in split.inner:
            scores = expected_scores(preset, k, spectra[train], labels[train], spectra[test])
            aucs += [roc_auc_score(labels[test] == c, s) for c, s in enumerate(scores.T, classes == 2)]
        return round(np.mean(aucs), 9)

    for split in study.outer:
        k = max(range(1, 8), key=lambda k: inner_auc(k, split))
        outcome = study.runs[0].outcome(split)
        expected = expected_scores(preset, k, spectra[split.train], labels[split.train], spectra[split.test])
        assert outcome.kept == [k]
        np.testing.assert_allclose(outcome.scores[split.test], expected, rtol=1e-4, atol=1e-4)


def test_lda_with_more_columns_than_rows_is_scikit_learns():
    rows, labels = np.random.default_rng(0).normal(size=(9, 12)), np.arange(9) % 2
    expected = LinearDiscriminantAnalysis().fit(rows, labels).decision_function(rows)
    np.testing.assert_allclose(Lda().score(Lda().fit(rows, labels, {}).state, rows)[:, 0], expected)


@pytest.mark.parametrize("kind", [Lda, LeastSquares])
def test_a_cell_does_not_depend_on_the_others(kind):
    rows, labels = np.random.default_rng(0).normal(size=(25, 30)).astype(np.float32), np.arange(25) % 3
    together = kind().score_grid(rows, labels, rows, [(k,) for k in range(1, 31)], [None]).scores
    for k in range(1, 31):
        assert np.array_equal(kind().score_grid(rows, labels, rows, [(k,)], [None]).scores[0], together[k - 1])


def test_vip_is_wolds():
    spectra, labels = raman()
    model = pls(3, spectra, labels)
    explained = (model.x_scores_**2).sum(axis=0) * model.y_loadings_[0] ** 2
    expected = np.sqrt(spectra.shape[1] * model.x_weights_**2 @ explained / explained.sum())
    table = vip(study_of(as_cohort(spectra, labels), DESIGN, {"preset": "pls_da", "k": 3}))
    np.testing.assert_allclose(table["vip"], expected, rtol=1e-4)
    assert table["feature"][table["vip"].idxmax()] == "800"


def test_auto_copes_with_a_background_that_defeats_it_on_a_table():
    cohort, design = as_cohort(*raman(50, glow=3000)), Design(repeats=4, inner_folds=3)
    assert nested(cohort, design, "auto").mean > 0.9
    assert nested(replace(cohort, wavenumbers=None), design, "auto").mean < 0.7


def test_auto_adds_no_step_to_those_of_the_config():
    cohort, auto = as_cohort(*raman()), MethodConfig(preset="auto")

    def forms(method, **steps):
        return {search.view.steps for search in method_for(method, cohort, SpectraConfig(**steps)).searches}

    assert (len(forms(auto)), len(forms(auto, crop=[600, 900])), forms(auto, smooth=5)) == (3, 3, {""})
    assert forms(auto, normalise="emsc") == {'{"normalise": "emsc"}'}
    assert forms(MethodConfig(preset="auto", spectra={"smooth": 5})) == {'{"smooth": 5}'}
