"""The workflow's tuned classifiers as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Self

import numpy as np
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
from lesionflow.classifiers import classifier_of
from lesionflow.cohort import Cohort, number_by_first_appearance
from lesionflow.config.methods import MethodConfig
from lesionflow.config.section import explain
from lesionflow.config.study import EvaluationConfig
from lesionflow.errors import InputError
from lesionflow.features.binding import bind
from lesionflow.features.scaling import varies
from lesionflow.model.fitting import keep_predictor
from lesionflow.model.scoring import score
from lesionflow.recipe import Search
from lesionflow.search.tuning import tune
from lesionflow.splitting.design import Design, whole_split

_THREADS = ThreadpoolController()


class TunedClassifier(ClassifierMixin, BaseEstimator):
    """A preset, tuned by inner cross-validation and refitted on all the rows, as the workflow's final model is.

    A parameter means what the config key of its name does, and None keeps the preset's value; `balanced` stands for
    `class_weight`. With two classes the second of `classes_` is positive. As with `SVC`, `predict_proba` needs
    `probability=True`: calls are the classifier's own, so they need not change at a probability of 0.5.

    After fitting, `best_params_` has the parameters that fit the same model with no search, and `best_score_` its inner
    score. No parameters describe a blend, so there it is empty. `cells_` lists what was fitted, blend or not.
    """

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
        kernel: str | None = None,
        C: Any = None,
        gamma: Any = None,
        gamma_scale: str | None = None,
        coef0: Any = None,
        balanced: bool | None = None,
        bounds: str | None = None,
        metric: str | None = None,
        inner_folds: int = 10,
        operating_point: Any = "classifier",
        probability: bool = False,
        random_state: Any = 0,
    ) -> None:
        for name, value in dict(locals()).items():
            if name != "self":
                setattr(self, name, value)

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that share a value of `groups` stay in one inner fold."""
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
            tuned = tune(method, cohort, split)
            self.predictor_ = keep_predictor(tuned.resampler, tuned.picks)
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
        """The score, less any learnt cut-off."""
        scores = self._score(X)[0]
        return scores if scores.shape[1] > 1 else scores[:, 0] - (self.calibration_.cutoff or 0)

    def predict(self, X: ArrayLike) -> Array:
        scores, own = self._score(X)
        return np.asarray(self.classes_[self.calibration_.calls(scores, own)])

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: ArrayLike) -> Array:
        scores = self._score(X)[0]
        shares = self.calibration_.probabilities(scores)
        return shares if shares.shape[1] > 1 else np.hstack([1 - shares, shares])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.classifier_tags.poor_score = self.preset == "paraconsistent"  # a vote of two columns is too coarse
        return tags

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
            config = MethodConfig.model_validate({key: given.get(key) for key in MethodConfig.model_fields})
            return config, EvaluationConfig(inner_folds=self.inner_folds, operating_point=self.operating_point)
        except ValidationError as error:
            raise InputError(explain(error)) from None


def _parameters(search: Search, setting: dict[str, float]) -> dict[str, float]:
    """The part of a cell that bears on this search. There is no k if no column was ranked."""
    ranked = search.view.ranking != "none" and setting["k"] > 0
    return {axis: setting[axis] for axis in ("k",) * ranked + classifier_of(search).axes}
