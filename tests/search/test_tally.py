import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

from lesionflow.classifiers.base import strongest
from lesionflow.recipe import Cell, Method, Search, View
from lesionflow.search.selection import Searched, select
from lesionflow.search.tally import Tally


@pytest.mark.parametrize("classes", [2, 3])
def test_means_over_folds_equal_scikit_learns(classes):
    random, tally, expected = np.random.default_rng(0), Tally(), []
    for rows in 7, 32, 33, 50:
        labels, scores = np.arange(rows) % classes, random.integers(-3, 4, (1, rows, 1 if classes == 2 else classes))
        calls = strongest(scores)
        tally.add(scores, calls, labels)
        auc = np.mean([roc_auc_score(labels == classes - 1 - c, column) for c, column in enumerate(scores[0].T[::-1])])
        expected.append([accuracy_score(labels, calls[0]), balanced_accuracy_score(labels, calls[0]), auc])
    np.testing.assert_allclose(tally.means()[:, 0], np.mean(expected, axis=0), rtol=1e-14)


def test_equal_means_are_equal_whatever_the_order_of_their_folds():
    random, tally = np.random.default_rng(0), Tally()
    right = np.array([random.permutation([1, 2, 3, 7, 9, 10, 4]) for _ in range(200)])
    for counts in right.T:
        calls = (np.arange(11) < counts[:, None]) == (np.arange(11) % 2)
        tally.add(calls[:, :, None] - 0.5, calls, np.arange(11) % 2)
    assert len(set((right / 11).cumsum(axis=1)[:, -1])) > 1
    assert len(set(tally.means()[0])) == 1


def test_ties_go_to_the_smaller_k_then_c_then_gamma():
    search = Search(View("pca"), "svm", k=(1, 2, 3), axes=(("C", (1, 2)), ("gamma", (5, 6))), ladder="C")
    means = np.zeros((3, 3, 2, 2))  # metric, k, gamma, C
    means[0, 2], means[0, 1, 1, 0], means[0, 1, 0, 1] = 1, 1, 1
    searched = Searched(means.reshape(3, 6, 2), np.zeros((6, 2)), np.repeat(search.k, 2))
    assert select(Method((search,)), {0: searched})[0].cell == Cell(k=2, values=(1, 6))
