"""An estimator that a config names, fitted anew for each cell."""

import inspect
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning

from lesionflow.arrays import Array, Arrays
from lesionflow.classifiers.base import Axis, Classifier, Fitted, State
from lesionflow.classifiers.scikit_learn import saving
from lesionflow.classifiers.scikit_learn.scores import scores_of
from lesionflow.classifiers.scikit_learn.values import typed
from lesionflow.errors import InputError
from lesionflow.recipe import Setting

SEED = 0  # for a random_state that is unset
TAKEN_COLUMNS = ("method", "protocol", "split", "k", "cv_score", "ranking", "classifier", "reason")  # in our tables
LIBRARY_BYTES = 150 * 2**20


@dataclass(frozen=True)
class ScikitLearn(Classifier):
    """Only fitting imports `estimator`. Opening a model and scoring with it must not: there the name is a file's."""

    estimator: str  # such as sklearn.svm.SVC
    parameters: dict[str, str]  # values are text: see values.py
    tuned: list[str]  # the parameters that are axes
    versions: dict[str, str]  # of the distributions that provide it
    source: str = ""  # a digest of its module, which can be edited with no change of version

    @property
    def axes(self) -> tuple[Axis, ...]:
        return tuple(Axis(f"param_{name}" if name in TAKEN_COLUMNS else name, symbol=name) for name in self.tuned)

    @property
    def weighting(self) -> None:
        return None

    @property
    def libraries(self) -> list[str]:
        return sorted({*self.versions, "scikit-learn", "skops"})

    def label(self, name: str) -> str:
        return self.estimator.rpartition(".")[2]

    def describe(self, classes: int) -> str:
        libraries = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        given = ", ".join(f"{name} = {value}" for name, value in self.parameters.items())
        return (
            self.estimator
            + f" from {libraries}" * bool(libraries)
            + f" with {given}" * bool(given)
            + ", at its defaults but for what is stated here and for a fixed random seed"
        )

    def fit(self, train: Array, labels: Array, setting: Setting) -> Fitted:
        given = self.parameters | {name: setting[axis.name] for name, axis in zip(self.tuned, self.axes, strict=True)}
        try:
            with warnings.catch_warnings(record=True) as caught:  # each would be printed thousands of times
                warnings.simplefilter("always")
                estimator = self._build(given) if train.shape[1] else DummyClassifier()
                estimator.fit(np.array(train, float, order="C"), labels)
        except MemoryError:
            raise
        except Exception as error:  # libraries have errors of their own
            listed = ", ".join(f"{name}: {value}" for name, value in given.items()) or "its defaults"
            raise InputError(
                f"{self.estimator} cannot be fitted with {listed}. Change its `parameters` or `grid`. It says: {error}"
            ) from None
        capped = any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
        return Fitted({"estimator": estimator, "columns": train.shape[1]}, capped)

    def score(self, state: State, rows: Array) -> Array:
        return scores_of(state["estimator"], rows)

    def try_settings(self, settings: Sequence[Setting], labels: Array, columns: int) -> None:
        """On noise of the cohort's shape, since an estimator checks its parameters only when it is fitted."""
        noise = np.random.default_rng(SEED).normal(size=(len(labels), columns))
        for setting in settings:
            self.score(self.fit(noise, labels, setting).state, noise[:2])

    def seconds(self, rows: int, classes: int, k: int, rungs: int, features: int) -> float:
        default = getattr(inspect.signature(self._class).parameters.get("n_estimators"), "default", None)
        members = typed(self.parameters.get("n_estimators", default))
        return (1 + members if isinstance(members, int) else 3) * (1e-3 + 2e-7 * rows * math.sqrt(k))

    def memory(self, rows: int, k: int) -> int:
        return LIBRARY_BYTES + 64 * rows * k + 16 * rows**2

    def to_arrays(self, state: State) -> Arrays | None:
        return saving.to_arrays(state["estimator"], state["columns"])

    def from_arrays(self, arrays: Arrays) -> State:
        return {"estimator": saving.from_arrays(arrays)}

    @property
    def _class(self) -> Any:
        module, _, name = self.estimator.rpartition(".")
        return getattr(import_module(module), name)

    def _build(self, given: dict[str, str]) -> Any:
        estimator = self._class(**{key: typed(value) for key, value in given.items()})
        for key, value in estimator.get_params().items():
            if key.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{key: SEED})
            elif key == "n_jobs" and value is not None:  # a job has one core, and threads add up in any order
                estimator.set_params(n_jobs=1)
        return estimator
