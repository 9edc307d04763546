"""What fitting the chosen cells on one split gives."""

from typing import NamedTuple

from lesionflow.arrays import Array


class Outcome(NamedTuple):
    """Arrays have a row for each row of the cohort. Scores are NaN where there are none."""

    scores: Array  # of the model fitted on all the training rows: held out for test rows, apparent for training rows
    calls: Array
    inner: Array  # for training rows: the score from the inner fold that held the row out
    cv_score: float  # the tuning metric of those inner scores
    features: Array  # the features that its rankings, or its sparse classifiers, picked
    kept: list[int]  # for each cell, the k that the fit on all the training rows used
    inner_kept: list[int]  # and the largest that an inner fold used
