"""To add a classifier, write a module with a subclass of `Classifier` and name it in registry.py."""

from collections.abc import Sequence
from importlib import import_module

from lesionflow.arrays import Array
from lesionflow.classifiers.base import Classifier, strongest
from lesionflow.classifiers.registry import CLASSIFIERS
from lesionflow.recipe import Search

ESTIMATOR = "estimator"  # the classifier of a method that names a scikit-learn estimator


def built_in() -> list[str]:
    """The names that the config's `classifier` takes."""
    return [name for name in CLASSIFIERS if name != ESTIMATOR]


def module_of(name: str) -> str:
    return CLASSIFIERS[name].partition(":")[0]


def class_of(name: str) -> type[Classifier]:
    kind: type[Classifier] = getattr(import_module(module_of(name)), CLASSIFIERS[name].partition(":")[2])
    return kind


def classifier_of(search: Search) -> Classifier:
    return class_of(search.classifier)(**search.options)


def libraries_of(search: Search) -> list[str]:
    """The distributions, besides NumPy, SciPy and Numba, whose version bears on the search's results."""
    return classifier_of(search).libraries


def calls_of(members: Sequence[Classifier], scores: Array) -> Array:
    """One classifier makes its own calls; a blend of several goes by its scores."""
    return members[0].call(scores) if len(members) == 1 else strongest(scores)
