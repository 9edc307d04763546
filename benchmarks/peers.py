"""What lesionflow is timed against. Each does one inner fold of the whole `pca_svm` grid."""

import math

import numpy as np
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, _libsvm

from lesionflow.arrays import Array
from lesionflow.recipe import Search


def _preparation(train: Array) -> list:
    return [SimpleImputer(strategy="median")] * bool(np.isnan(train).any()) + [StandardScaler()]


def careful_loop(search: Search, train: Array, labels: Array, test: Array) -> Array:
    """PCA once, distances added up over k, a precomputed kernel, and LIBSVM with none of scikit-learn's checks.

    Returns LIBSVM's decision values: (points, Cs, test rows, pairs of classes).
    """
    _libsvm.set_verbosity_wrap(0)
    n, depth = len(train), min(search.k[-1], *train.shape)
    steps = make_pipeline(*_preparation(np.vstack([train, test])), PCA(depth, svd_solver="full"))
    components = steps.fit(train).transform(np.vstack([train, test]))
    distances, added, found = np.zeros((len(components), n)), 0, []
    for k in search.k:
        for column in components.T[added:k]:
            distances += (column[:, None] - column[:n]) ** 2
        added = k
        for gamma in search.grid["gamma"]:
            kernel = np.exp(-gamma * distances)
            for C in search.grid["C"]:
                fit = _libsvm.fit(kernel[:n], labels.astype(float), kernel="precomputed", C=C)
                if labels.max() == 1:
                    found.append(kernel[n:, fit[0]] @ fit[3][0] + fit[4][0])
                else:
                    found.append(_libsvm.decision_function(kernel[n:], *fit[:7], kernel="precomputed"))
    return np.reshape(found, (len(search.points), len(search.grid["C"]), len(test), math.comb(labels.max() + 1, 2)))


def grid_search(search: Search, train: Array, labels: Array, test: Array, test_labels: Array) -> None:
    rows = np.vstack([train, test])
    grid = {
        "pca__n_components": [min(k, *train.shape) for k in search.k],
        "svc__C": search.grid["C"],
        "svc__gamma": search.grid["gamma"],
    }
    fold = [(np.arange(len(train)), np.arange(len(train), len(rows)))]
    pipeline = make_pipeline(*_preparation(rows), PCA(), SVC())
    GridSearchCV(pipeline, grid, cv=fold, refit=False).fit(rows, np.concatenate([labels, test_labels]))
