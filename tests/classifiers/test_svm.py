import numpy as np
import pytest
from sklearn.svm import SVC

from lesionflow.classifiers.svm import Svm
from tests.studies import simulated_cohort


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "sigmoid"])
@pytest.mark.parametrize("class_weight", ["none", "balanced"])
def test_agrees_with_scikit_learn(classes, kernel, class_weight):
    cohort = simulated_cohort(700, 6, classes=classes)
    rows = np.flatnonzero((cohort.labels[:200] > 0) | (np.arange(200) % 2 == 0))
    train, labels, test = cohort.features[rows], cohort.labels[rows], cohort.features[200:]
    peer = SVC(kernel=kernel, C=2, gamma=0.05, coef0=-1, class_weight=None if class_weight == "none" else class_weight)
    expected = peer.fit(train, labels).decision_function(test).reshape(len(test), -1)
    svm = Svm(kernel, class_weight=class_weight)
    fitted = svm.score(svm.fit(train, labels, {"C": 2, "gamma": 0.05, "coef0": -1}).state, test)
    searched = svm.score_grid(train, labels, test, [(6, 0.05, -1)[: len(svm.axes)]], [0.5, 2]).scores[0, 1]
    for scores in fitted, searched:
        assert np.mean(svm.call(scores) == peer.predict(test)) >= 0.99
        assert np.mean(np.abs(scores - expected) < 0.01) >= 0.99


def test_relative_gamma_is_divided_by_the_summed_variance():
    cohort = simulated_cohort()
    train, labels = cohort.features * np.arange(1, 9), cohort.labels
    relative = Svm(gamma_scale="relative").score_grid(train, labels, train, [(3, 2.0)], [1])
    absolute = Svm().score_grid(train, labels, train, [(3, 2 / train[:, :3].var(axis=0).sum())], [1])
    np.testing.assert_allclose(relative.scores, absolute.scores, atol=1e-6)
