"""How a prediction is laid out, in a study's tables and in those of `predict`."""

from collections.abc import Sequence

import numpy as np

from lesionflow.arrays import Array


def prediction_columns(
    classes: Sequence[str], scores: Array, calls: Array, probabilities: Array, cutoffs: Array
) -> dict[str, Array]:
    """With more than two classes, `score` and `probability` are the predicted class's, and each class has its own.

    With two, the probability above which the model calls a case positive follows.
    """
    shown = np.arange(len(calls)), calls * (len(classes) > 2)
    columns = {
        "predicted": np.array(classes, object)[calls],
        "score": scores[shown],
        "probability": probabilities[shown],
    }
    if len(classes) == 2:
        return columns | {"probability_cutoff": cutoffs}
    for kind, values in ("score", scores), ("probability", probabilities):
        columns |= {f"{kind}_{name}": column for name, column in zip(classes, values.T, strict=True)}
    return columns
