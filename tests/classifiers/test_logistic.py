import numpy as np
import pytest
from scipy.special import expit
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression

from lesionflow.classifiers.logistic import Logistic
from tests.studies import simulated_cohort


@pytest.mark.parametrize(("rows", "columns"), [(150, 5), (47, 200), (16, 16)])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("class_weight", ["none", "balanced"])
def test_probabilities_equal_scikit_learns(rows, columns, classes, class_weight):
    cohort = simulated_cohort(rows + 30, columns, classes=classes)
    train, labels, test = cohort.features[:rows], cohort.labels[:rows], cohort.features[rows:]
    Cs, logistic = [1e-4, 0.1, 200], Logistic(class_weight)
    ladder = logistic.score_grid(train, labels, test, [(columns,)], Cs)
    assert not ladder.capped.any()
    for C, scores in zip(Cs, ladder.scores[0], strict=True):
        weights = None if class_weight == "none" else class_weight
        peer = LogisticRegression(C=C, class_weight=weights, solver="newton-cg", tol=1e-10).fit(train, labels)
        np.testing.assert_allclose(expit(scores), peer.predict_proba(test)[:, -scores.shape[1] :], atol=1e-5)
        alone = logistic.score(logistic.fit(train, labels, {"C": C}).state, test)
        np.testing.assert_allclose(alone, scores, atol=1e-5)


@pytest.mark.parametrize("penalty", ["equal", "adaptive"])
def test_no_columns_leave_the_prior(penalty):
    fitted = Logistic(penalty=penalty).fit(np.empty((4, 0)), np.array([0, 0, 0, 1]), {"C": 1})
    assert expit(Logistic().score(fitted.state, np.empty((1, 0)))) == pytest.approx(0.25)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_adaptive_penalty_is_a_ridge_on_columns_weighted_by_their_anova(classes):
    cohort = simulated_cohort(80, 6, 2, classes=classes)
    train, labels, test = cohort.features[:60] + 5, cohort.labels[:60], cohort.features[60:] + 5
    odds = f_classif(train, labels)[0] * (classes - 1) / (60 - classes)
    shares = odds / (1 + odds)
    scales, logistic = shares / shares.max(), Logistic(penalty="adaptive")
    peer = LogisticRegression(C=0.3, solver="newton-cg", tol=1e-10).fit(train * scales, labels)
    train, test = (np.column_stack([rows, np.ones(len(rows))]) for rows in (train, test))  # which has no share
    scores = logistic.score(logistic.fit(train, labels, {"C": 0.3}).state, test)
    expected = peer.predict_proba(test[:, :-1] * scales)[:, -scores.shape[1] :]
    np.testing.assert_allclose(expit(scores), expected, atol=1e-5)
