import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier

from lesionflow.classifiers.trees import ExtraTrees
from tests.studies import simulated_cohort


def scores_of(train, labels, test):
    trees = ExtraTrees("balanced")
    return trees.score(trees.fit(train, labels, {}).state, test)


@pytest.mark.parametrize("classes", [2, 3])
def test_it_follows_scikit_learns_forest(classes):
    cohort = simulated_cohort(400, 16, classes=classes)
    train, labels, test = cohort.features[:150], cohort.labels[:150], cohort.features[150:]
    peer = ExtraTreesClassifier(300, min_samples_split=4, class_weight="balanced", random_state=0).fit(train, labels)
    scores = scores_of(train, labels, test)
    assert np.abs(expit(scores) - peer.predict_proba(test)[:, -scores.shape[1] :]).mean() < 0.04
    assert np.array_equal(scores, scores_of(train, labels, test))


@pytest.mark.parametrize("columns", [0, 3])
def test_nothing_to_cut_on_gives_even_odds(columns):
    np.testing.assert_allclose(
        scores_of(np.ones((9, columns)), np.arange(9) // 7, np.zeros((2, columns))), 0, atol=1e-6
    )


def test_more_trees_come_closer_to_a_large_forest():
    cohort = simulated_cohort(200, 16)

    def scores(count):
        forest = ExtraTrees("balanced", trees=count)
        return forest.score(forest.fit(cohort.features[:100], cohort.labels[:100], {}).state, cohort.features[100:])

    few, many = (np.abs(scores(count) - scores(2000)).mean() for count in (10, 300))
    assert 0 < 3 * many < few
