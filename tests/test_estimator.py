import re
import threading
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.utils.estimator_checks import parametrize_with_checks

from lesionflow.classifiers.logistic import Logistic
from lesionflow.config.classifier_keys import classifier_keys
from lesionflow.config.presets import PRESETS
from lesionflow.errors import InputError
from lesionflow.estimator import TunedClassifier
from lesionflow.splitting.design import WHOLE, Design
from tests.project import SMALL_SVM
from tests.studies import simulated_cohort, study_of


@parametrize_with_checks(
    [
        TunedClassifier("auto", inner_folds=2),
        TunedClassifier(**SMALL_SVM, inner_folds=2),
        TunedClassifier("logistic", inner_folds=2),
        TunedClassifier("sigmoid_svm", inner_folds=2),
        TunedClassifier("paraconsistent", inner_folds=2),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", [SMALL_SVM, {"preset": "auto"}])
def test_it_is_the_workflows_final_model(method):
    cohort = simulated_cohort()
    final = study_of(cohort, Design(repeats=1), method).methods[0].outcomes[WHOLE, "nested"]
    estimator = TunedClassifier(**method).fit(cohort.features, cohort.labels)
    np.testing.assert_allclose(estimator.decision_function(cohort.features), final.scores[:, 0], atol=1e-12)
    assert estimator.best_score_ == final.cv_score


def test_probabilities_and_a_learnt_cutoff():
    cohort = simulated_cohort(200)
    table, labels = pd.DataFrame(cohort.features, columns=cohort.feature_names), np.array(["no", "yes"])[cohort.labels]
    estimator = TunedClassifier("logistic", operating_point={"sensitivity": 0.95}, probability=True, features="f[0-5]")
    estimator.fit(table, labels, groups=np.arange(200) // 2)
    assert np.mean(estimator.predict(table)[labels == "yes"] == "yes") >= 0.93
    assert np.array_equal(estimator.predict(table) == "yes", estimator.decision_function(table) > 0)
    assert np.array_equal(estimator.predict_proba(table)[:, 1].argsort(), estimator.decision_function(table).argsort())


def test_a_bad_setting_is_named():
    with pytest.raises(InputError, match="C: values must be above 0"):
        TunedClassifier("pca_svm", C=np.array([0.0, 1.0])).fit(np.eye(8), np.arange(8) % 2)


TUNED = {
    "auto": set(),
    "pca_svm": {"k", "C", "gamma"},
    "sigmoid_svm": {"k", "C", "gamma", "coef0"},
    "paraconsistent": set(),
    "logistic": {"C"},
    "lasso": {"C", "l1_ratio"},
    "pls_da": {"k"},
    "pca_lda": {"k"},
}


@pytest.mark.parametrize(
    ("method", "keys"),
    [
        *(({"preset": preset}, TUNED[preset]) for preset in PRESETS if preset != "size_only"),  # it needs images
        ({"preset": "pca_svm", "kernel": "linear"}, {"k", "C"}),
        ({"preset": "pca_svm", "always": "*"}, {"C", "gamma"}),
    ],
)
def test_best_params_fit_the_same_model(method, keys):
    cohort, new = simulated_cohort(), simulated_cohort(seed=1).features
    tuned = TunedClassifier(**method).fit(cohort.features, cohort.labels)
    again = TunedClassifier(**method, **tuned.best_params_).fit(cohort.features, cohort.labels)
    assert tuned.best_params_.keys() == keys
    assert np.array_equal(again.decision_function(new), tuned.decision_function(new))
    assert again.cells_ == tuned.cells_


def test_best_params_has_the_k_that_was_used():
    cohort = simulated_cohort(14, 40)
    tuned = TunedClassifier("pca_svm", k=30, C=2, gamma=0.01).fit(cohort.features, cohort.labels)
    assert tuned.best_params_ == {"k": 13, "C": 2, "gamma": 0.01}
    assert tuned.cells_ == [{"classifier": "svm", "ranking": "pca"} | tuned.best_params_]


@pytest.mark.parametrize(("n_jobs", "backend"), [(2, None), (-1, None), (3, "threading"), (2, "loky")])
def test_any_number_of_jobs_gives_the_same_bits(n_jobs, backend):
    cohort = simulated_cohort(classes=3)
    alone = TunedClassifier(inner_folds=4).fit(cohort.features, cohort.labels)
    with parallel_config(backend) if backend else nullcontext():
        together = TunedClassifier(inner_folds=4, n_jobs=n_jobs).fit(cohort.features, cohort.labels)
    assert (together.cells_, together.best_score_) == (alone.cells_, alone.best_score_)
    assert np.array_equal(together.decision_function(cohort.features), alone.decision_function(cohort.features))


def test_folds_run_at_the_same_time(monkeypatch):
    meeting, score_grid, met = threading.Barrier(2, timeout=30), Logistic.score_grid, []

    def waiting(*given):
        met.append(meeting.wait())
        return score_grid(*given)

    monkeypatch.setattr(Logistic, "score_grid", waiting)
    cohort = simulated_cohort()
    TunedClassifier("logistic", inner_folds=2, n_jobs=2).fit(cohort.features, cohort.labels)
    assert sorted(met) == [0, 1]  # the two folds met


def test_an_unknown_parameter_is_named():
    with pytest.raises(TypeError, match="Did you mean 'gamma'"):
        TunedClassifier(gama=1)


def test_each_parameter_is_documented():
    documented = re.findall(r"^\s*(\w+) : ", TunedClassifier.__doc__.partition("Attributes")[0], re.MULTILINE)
    assert set(documented) == TunedClassifier().get_params().keys() - set(classifier_keys())
