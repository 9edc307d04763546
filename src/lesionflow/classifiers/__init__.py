"""To add a classifier, write a module with a subclass of `Classifier` and name it here."""

from lesionflow.classifiers.base import Classifier
from lesionflow.classifiers.logistic import Logistic
from lesionflow.classifiers.paraconsistent import Paraconsistent
from lesionflow.classifiers.svm import Svm
from lesionflow.recipe import Search

CLASSIFIERS: dict[str, type[Classifier]] = {
    "svm": Svm,
    "logistic": Logistic,
    "paraconsistent": Paraconsistent,
}


def classifier_of(search: Search) -> Classifier:
    return CLASSIFIERS[search.classifier](**search.options)
