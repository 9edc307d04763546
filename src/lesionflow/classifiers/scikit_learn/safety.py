"""Whether an estimator from a file can score without reading or writing outside its arrays.

skops checks types and not their contents, and scikit-learn's compiled code checks no index. So only the classes here
are accepted: those that score with NumPy alone, and those whose indices are checked below. Each estimator compares
its input with its own `n_features_in_`, so that is the bound for a column's index.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import discriminant_analysis, dummy, ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import LabelBinarizer

TREE = "sklearn.tree._tree.Tree"
OPTIMISERS = [f"sklearn.neural_network._stochastic_optimizers.{name}Optimizer" for name in ("Adam", "SGD")]
FURTHER_TYPES = [TREE, *OPTIMISERS]  # that skops may build, besides those it trusts
LOSS_MODULES = ("sklearn._loss.", "_loss.", "sklearn.linear_model._sgd_fast.")
LEAF = -1
PLAIN = (type(None), bool, int, float, str, np.number, np.bool_, np.random.RandomState)
TREES = (tree.DecisionTreeClassifier, tree.ExtraTreeClassifier, tree.DecisionTreeRegressor)
NUMPY_ALONE = (
    discriminant_analysis.LinearDiscriminantAnalysis,
    discriminant_analysis.QuadraticDiscriminantAnalysis,
    dummy.DummyClassifier,
    ensemble.AdaBoostClassifier,  # these two let their members check their input
    ensemble.BaggingClassifier,
    linear_model.LogisticRegression,
    linear_model.LogisticRegressionCV,
    linear_model.Perceptron,
    linear_model.RidgeClassifier,
    linear_model.RidgeClassifierCV,
    linear_model.SGDClassifier,
    naive_bayes.BernoulliNB,
    naive_bayes.GaussianNB,
    neighbors.NearestCentroid,
    svm.LinearSVC,
    LabelBinarizer,
    MLPClassifier,
)


def is_safe(part: Any) -> bool:
    """Of a value and all that it holds. On a malformed one it may raise instead."""
    kind = type(part)
    if isinstance(part, PLAIN):
        return True
    if kind is np.ndarray:
        return not part.dtype.hasobject or all(map(is_safe, part.flat))
    if kind in (list, tuple, dict):
        return all(map(is_safe, part.values() if kind is dict else part))
    name, attributes = f"{kind.__module__}.{kind.__name__}", getattr(part, "__dict__", {})
    if not (kind in NUMPY_ALONE or kind in CHECKS or name in FURTHER_TYPES or name.startswith(LOSS_MODULES)):
        return False
    if attributes.get("n_jobs") not in (None, 1) or not is_safe(attributes):
        return False
    return kind not in CHECKS or CHECKS[kind](part)


def _is_sound_tree(estimator: Any) -> bool:
    if not hasattr(estimator, "tree_"):  # an ensemble's unfitted template, which refuses to score
        return True
    nodes = estimator.tree_
    if f"{type(nodes).__module__}.{type(nodes).__name__}" != TREE:
        return False
    if not (0 < nodes.node_count == nodes.capacity and nodes.n_outputs == 1 and nodes.max_n_classes > 0):
        return False
    forks = np.flatnonzero(nodes.children_left != LEAF)
    children, columns = np.array([nodes.children_left[forks], nodes.children_right[forks]]), nodes.feature[forks]
    return bool(
        ((children > forks) & (children < nodes.node_count)).all()
        and ((columns >= 0) & (columns < _columns(estimator))).all()
    )


def _is_sound_forest(forest: Any) -> bool:
    """A forest checks its input on behalf of its trees."""
    members = forest.estimators_.flat if type(forest.estimators_) is np.ndarray else forest.estimators_
    return all(type(one) in TREES and hasattr(one, "tree_") and _columns(one) == _columns(forest) for one in members)


def _is_sound_boosting(boosting: Any) -> bool:
    """Each tree of a stage adds to one column of the starting scores."""
    if not (_is_sound_forest(boosting) and type(boosting.init_) in (str, dummy.DummyClassifier)):
        return False
    stages, per_stage = boosting.estimators_.shape
    return stages > 0 and all(
        boosting._raw_predict_init(np.zeros((rows, _columns(boosting)), np.float32)).shape == (rows, per_stage)
        for rows in (1, 2)
    )


def _is_sound_svm(machine: Any) -> bool:
    """LIBSVM takes the size of each array from the others."""
    counts, vectors = machine._n_support, len(machine.support_)
    pairs = len(counts) * (len(counts) - 1) // 2
    return bool(
        machine.kernel in ("linear", "poly", "rbf", "sigmoid")
        and machine._sparse is False
        and "_impl" not in vars(machine)
        and len(counts) > 1
        and (counts >= 0).all()
        and sum(counts.tolist()) == vectors
        and machine.support_vectors_.shape == (vectors, _columns(machine))
        and machine._dual_coef_.shape == (len(counts) - 1, vectors)
        and machine._intercept_.shape == (pairs,)
        and machine._probA.shape == machine._probB.shape
        and machine._probA.shape == ((pairs,) if hasattr(machine, "predict_proba") else (0,))
    )


def _columns(estimator: Any) -> int:
    """An array in its place could pass for any number of columns."""
    if type(count := estimator.n_features_in_) is not int:
        raise TypeError("n_features_in_ is no whole number")
    return count


CHECKS: dict[type, Callable[[Any], bool]] = {
    **dict.fromkeys(TREES, _is_sound_tree),
    ensemble.RandomForestClassifier: _is_sound_forest,
    ensemble.ExtraTreesClassifier: _is_sound_forest,
    ensemble.GradientBoostingClassifier: _is_sound_boosting,
    svm.SVC: _is_sound_svm,
    svm.NuSVC: _is_sound_svm,
}
