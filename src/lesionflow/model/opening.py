"""From a predictor as it is stored to one that can score."""

from dataclasses import replace

from lesionflow.classifiers import class_of
from lesionflow.classifiers.base import Classifier, State
from lesionflow.classifiers.registry import CLASSIFIERS
from lesionflow.cohort import Cohort
from lesionflow.errors import InputError
from lesionflow.model.predictor import FittedCell, Predictor


def member_classifier(member: FittedCell) -> Classifier:
    if member.classifier not in CLASSIFIERS:
        raise InputError(f"This lesionflow has no classifier {member.classifier!r}. Upgrade lesionflow.")
    return class_of(member.classifier)(**member.options)


def open_predictor(predictor: Predictor, training: Cohort | None = None) -> Predictor:
    """A cell that could not be stored is fitted again on `training`, which gives the same fit: fits are seeded."""

    def state(member: FittedCell) -> State:
        classifier = member_classifier(member)
        if member.arrays is not None:
            return classifier.from_arrays(member.arrays)
        if training is None:
            raise InputError("It holds no fitted classifier.")
        harmonise_by, transform = predictor.views[member.view]
        columns = transform.apply(training.features, training.annotation(harmonise_by))
        return classifier.fit(columns[:, : member.width], training.labels, member.setting).state

    return replace(predictor, members=[member._replace(arrays=state(member)) for member in predictor.members])
