"""To add a classifier, write a module with a subclass of `Classifier` and name it here."""

from collections.abc import Sequence

from lesionflow.arrays import Array
from lesionflow.classifiers.base import Classifier, strongest
from lesionflow.classifiers.logistic import Logistic
from lesionflow.classifiers.paraconsistent import Paraconsistent
from lesionflow.classifiers.svm import Svm
from lesionflow.classifiers.trees import ExtraTrees
from lesionflow.recipe import Search

CLASSIFIERS: dict[str, type[Classifier]] = {
    "svm": Svm,
    "logistic": Logistic,
    "paraconsistent": Paraconsistent,
    "extra_trees": ExtraTrees,
}


def classifier_of(search: Search) -> Classifier:
    return CLASSIFIERS[search.classifier](**search.options)


def calls_of(members: Sequence[Classifier], scores: Array) -> Array:
    """One classifier makes its own calls; a blend of several goes by its scores."""
    return members[0].call(scores) if len(members) == 1 else strongest(scores)
