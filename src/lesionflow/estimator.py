"""The workflow's tuned classifiers as a scikit-learn estimator."""

import inspect
from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from numpy.typing import ArrayLike
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from lesionflow.arrays import Array
from lesionflow.calibration import calibrate
from lesionflow.cohort import Cohort, number_by_first_appearance
from lesionflow.config.classifier_keys import classifier_keys
from lesionflow.config.methods import MethodConfig
from lesionflow.config.section import explain
from lesionflow.config.study import EvaluationConfig
from lesionflow.errors import InputError, suggestion
from lesionflow.features.binding import bind
from lesionflow.features.folds import Fold
from lesionflow.features.scaling import varies
from lesionflow.model.fitting import keep_predictor
from lesionflow.model.opening import open_predictor
from lesionflow.model.scoring import score
from lesionflow.recipe import Search, Setting
from lesionflow.search.tuning import tune
from lesionflow.splitting.design import Design, whole_split

F = TypeVar("F", bound=Callable[..., None])
_THREADS = ThreadpoolController()
_CLASSIFIER_KEYS = [key for key in classifier_keys() if key != "class_weight"]  # scikit-learn expects more of that name


def _naming_classifier_keys(init: F) -> F:
    """scikit-learn reads an estimator's parameters from the signature of its __init__, so the keys are put there."""
    *named, _ = inspect.signature(init).parameters.values()
    keys = [inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None) for key in _CLASSIFIER_KEYS]
    init.__signature__ = inspect.Signature([*named, *keys])  # type: ignore[attr-defined]
    return init


class TunedClassifier(ClassifierMixin, BaseEstimator):
    """A preset, tuned by inner cross-validation and refitted on all the rows, as the workflow's final model is.

    A parameter means what the config key of its name does, and None keeps the preset's value. With two classes the
    second of `classes_` is positive.

    Parameters
    ----------
    preset : str, default="auto"
        The method to start from, such as "auto", "pca_svm" or "logistic".
    features : str or list of str, default=None
        Names or patterns of the features to use. The columns of an array are called x0, x1 and so on.
    always : str or list of str, default=None
        Names or patterns of features that bypass the ranking.
    scaling : {"standard", "robust"}, default=None
        "robust" softens heavy tails before standardising.
    max_correlation : float, default=None
        Drop each feature that correlates more than this with one kept before it.
    ranking : str, default=None
        How the columns are ordered, such as "pca", "anova", "mrmr" or "none".
    k : int, list of int or str, default=None
        How many ranked columns to keep: a value, values to tune over, or a range such as "1..30".
    classifier : str, default=None
        In place of the preset's, such as "svm" or "logistic".
    balanced : bool, default=None
        Whether to weigh classes inversely to their size. It stands for the config's `class_weight`.
    metric : {"accuracy", "balanced_accuracy", "auc"}, default=None
        What tuning maximises.
    inner_folds : int, default=10
        Folds for tuning. Lowered to the number of groups in the smallest class.
    operating_point : {"classifier", "youden"} or dict, default="classifier"
        Where a score becomes a positive call. {"sensitivity": 0.9} learns the cut-off that reaches that.
    probability : bool, default=False
        Whether to offer `predict_proba`. Calls are the classifier's own, so they need not change at 0.5.
    n_jobs : int, default=None
        How many inner folds joblib fits at once, in threads by default. None is 1 outside `joblib.parallel_config`,
        and -1 is all cores. Results are the same for any number.
    random_state : int, RandomState instance or None, default=0
        Seeds the inner folds.
    **keys
        The classifier's own options and axes, as in a config. An axis takes the same forms as `k`.

    Attributes
    ----------
    best_params_ : dict
        The parameters that fit the same model with no search. Empty for a blend, which no one setting describes.
    best_score_ : float
        The tuning metric in the inner folds. As the best of many, it is optimistic.
    cells_ : list of dict
        The classifier, ranking and setting of each fitted cell, blend or not.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_capped_ : int
        How many fits stopped at their iteration cap.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if `X` had any.
    """

    @_naming_classifier_keys
    def __init__(
        self,
        preset: str = "auto",
        *,
        features: Any = None,
        always: Any = None,
        scaling: str | None = None,
        max_correlation: float | None = None,
        ranking: str | None = None,
        k: Any = None,
        classifier: str | None = None,
        balanced: bool | None = None,
        metric: str | None = None,
        inner_folds: int = 10,
        operating_point: Any = "classifier",
        probability: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
        **keys: Any,
    ) -> None:
        named = {name: value for name, value in locals().items() if name not in ("self", "keys")}
        for key in keys.keys() - set(_CLASSIFIER_KEYS):
            raise TypeError(f"TunedClassifier has no parameter {key!r}. {suggestion(key, [*named, *_CLASSIFIER_KEYS])}")
        for name, value in (named | dict.fromkeys(_CLASSIFIER_KEYS) | keys).items():
            setattr(self, name, value)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Tune in inner folds, then fit the best setting on all the rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features, with NaN where one is missing.
        y : array-like of shape (n_samples,)
            The labels.
        groups : array-like of shape (n_samples,), default=None
            The patient of each row. Rows that share one stay in one inner fold.

        Returns
        -------
        self : TunedClassifier
        """
        features, y = validate_data(self, X, y, dtype=float, order="C", ensure_all_finite="allow-nan")
        check_classification_targets(y)
        check_consistent_length(features, groups)
        self.classes_, labels = np.unique(y, return_inverse=True)
        config, evaluation = self._checked_settings()
        names = [
            str(name) for name in getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        ]
        ids = [f"row{row + 1}" for row in range(len(labels))]
        units = number_by_first_appearance(ids if groups is None else groups)
        cohort = Cohort(features, names, labels, [str(name) for name in self.classes_], ids, units)
        method = bind(config.name, config.resolve(), names, varies(features))
        state = self.random_state
        seed = int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31))
        split = whole_split(Design(seed=seed, inner_folds=evaluation.inner_folds), cohort)
        with _THREADS.limit(limits=1, user_api="blas"):
            tuned = tune(method, cohort, split, self._map_folds if effective_n_jobs(self.n_jobs) > 1 else map)
            self.predictor_ = open_predictor(keep_predictor(tuned.resampler, tuned.picks), cohort)
        outcome = tuned.resampler.outcome(tuned.picks)
        self.calibration_ = calibrate(outcome.inner, labels, evaluation.model_dump()["operating_point"])
        searches = [method.searches[pick.search] for pick in tuned.picks]
        used = [_parameters(s, member.setting) for s, member in zip(searches, self.predictor_.members, strict=True)]
        self.cells_ = [
            {"classifier": s.classifier, "ranking": s.view.ranking} | cell
            for s, cell in zip(searches, used, strict=True)
        ]
        self.best_params_, self.best_score_ = used[0] if len(used) == 1 else {}, outcome.cv_score
        self.n_capped_ = tuned.capped
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """The score, less any learnt cut-off.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The cases to score.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, one score, which is higher for the positive one.
        """
        scores = self._score(X)[0]
        return scores if scores.shape[1] > 1 else scores[:, 0] - (self.calibration_.cutoff or 0)

    def predict(self, X: ArrayLike) -> Array:
        """The class of each case, at the operating point.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The cases to score.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
        """
        scores, own = self._score(X)
        return np.asarray(self.classes_[self.calibration_.calls(scores, own)])

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: ArrayLike) -> Array:
        """Probabilities by Platt scaling of the inner folds' held-out scores. It needs `probability=True`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The cases to score.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        scores = self._score(X)[0]
        shares = self.calibration_.probabilities(scores)
        return shares if shares.shape[1] > 1 else np.hstack([1 - shares, shares])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.poor_score = self.preset == "paraconsistent"  # a vote of two columns is too coarse
        return tags

    def _map_folds(self, function: Callable[[Fold], Any], folds: Iterable[Fold]) -> Iterable[Any]:
        """Threads will do, as the compiled solvers release the GIL."""
        parallel = Parallel(self.n_jobs, prefer="threads")
        return list(parallel(delayed(_on_one_thread)(function, fold) for fold in folds))

    def _score(self, X: ArrayLike) -> tuple[Array, Array]:
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, dtype=float, ensure_all_finite="allow-nan")
        with _THREADS.limit(limits=1, user_api="blas"):
            return score(self.predictor_, features, {})

    def _checked_settings(self) -> tuple[MethodConfig, EvaluationConfig]:
        if len(self.classes_) < 2:
            raise InputError("y has one class, and a classifier needs two or more.")
        if len(self.classes_) > 2 and self.operating_point != "classifier":
            raise InputError("operating_point needs two classes.")
        given = {name: list(v) if isinstance(v, np.ndarray | range) else v for name, v in self.get_params().items()}
        given["class_weight"] = None if self.balanced is None else "balanced" if self.balanced else "none"
        try:
            keys = (*MethodConfig.model_fields, *classifier_keys())
            config = MethodConfig.model_validate({key: given.get(key) for key in keys})
            return config, EvaluationConfig(inner_folds=self.inner_folds, operating_point=self.operating_point)
        except ValidationError as error:
            raise InputError(explain(error)) from None


def _on_one_thread(function: Callable[[Fold], Any], fold: Fold) -> Any:
    """A worker may be another process, and BLAS adds in another order on more threads."""
    with _THREADS.limit(limits=1, user_api="blas"):
        return function(fold)


def _parameters(search: Search, setting: Setting) -> Setting:
    """The part of a cell that bears on this search. There is no k if no column was ranked."""
    ranked = search.view.ranking != "none" and setting["k"] > 0
    return {axis: setting[axis] for axis in search.grid if ranked or axis != "k"}
