"""A fitted estimator's scores, in the form that all our classifiers give."""

import warnings
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers.base import smoothed_log_odds
from lesionflow.errors import InputError

TIE_BREAK = 1e-6


def scores_of(estimator: Any, rows: Array) -> Array:
    """(rows, outputs). As in scikit-learn's AUC, two classes prefer decision_function and more prefer predict_proba."""
    name, classes = type(estimator).__name__, len(estimator.classes_)
    preferred = ("decision_function", "predict_proba")[:: 1 if classes == 2 else -1]
    method = next((method for method in preferred if hasattr(estimator, method)), None)
    if method is None:
        raise InputError(f"{name} has neither decision_function nor predict_proba, so it gives no score for an AUC.")
    if classes > 2 and getattr(estimator, "decision_function_shape", None) == "ovo":
        raise InputError(f"{name} must give a score for each class. Leave out decision_function_shape.")
    outputs = 1 if classes == 2 else classes
    if not len(rows):
        return np.empty((0, outputs))
    try:
        with warnings.catch_warnings(action="ignore"):  # what matters shows in the scores
            found = np.asarray(getattr(estimator, method)(np.array(rows, float, order="C")), float)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} cannot score cases with these parameters. It says: {error}") from None
    scores = found.reshape(len(rows), -1)
    if not np.isfinite(scores).all() or scores.shape[1] != (classes if method == "predict_proba" else outputs):
        raise InputError(f"{name} gave no usable score for some cases. Try other parameters, or fewer features.")
    return _log_odds(scores[:, -outputs:]) if method == "predict_proba" else scores


def _log_odds(probabilities: Array) -> Array:
    """Smoothing alone would round 1e-20 and 1e-30 to one score, and so change the AUC."""
    small = np.log(np.maximum(2 * probabilities, np.finfo(float).tiny))
    return np.asarray(smoothed_log_odds(probabilities) + TIE_BREAK * small)
