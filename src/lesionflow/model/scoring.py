"""Running a predictor."""

from collections.abc import Mapping, Sequence

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers import calls_of
from lesionflow.model.opening import member_classifier
from lesionflow.model.predictor import Predictor


def score(predictor: Predictor, features: Array, annotations: Mapping[str, Sequence[str]]) -> tuple[Array, Array]:
    """The scores, (rows, outputs), and the classifier's own calls. `predictor` is from `open_predictor`."""
    columns = [
        transform.apply(features, None if by is None else np.array(annotations[by]))
        for by, transform in predictor.views
    ]
    classifiers = [member_classifier(member) for member in predictor.members]
    scores = predictor.blend.scores(
        [
            classifier.score(member.arrays or {}, columns[member.view][:, : member.width])
            for classifier, member in zip(classifiers, predictor.members, strict=True)
        ]
    )
    return scores, calls_of(classifiers, scores)
