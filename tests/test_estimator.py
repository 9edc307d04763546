import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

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
}


@pytest.mark.parametrize(
    ("method", "keys"),
    [
        *(({"preset": preset}, TUNED[preset]) for preset in PRESETS),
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
