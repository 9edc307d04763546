"""Cross-validating the cells of a grid on one split's inner folds."""

from collections.abc import Sequence

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers import classifier_of
from lesionflow.classifiers.base import GridScores
from lesionflow.features.folds import Fold, Folds
from lesionflow.recipe import Point, Search
from lesionflow.search.selection import Searched
from lesionflow.search.tally import Tally

SCORES_AT_ONCE = 2**22  # bounds the memory of a fold with many rows, classes and cells


def search_grid(search: Search, points: Sequence[Point], folds: Folds) -> Searched:
    """`points` are in ascending order of k."""
    classifier, classes = classifier_of(search), len(folds.cohort.classes)
    step = max(1, SCORES_AT_ONCE // (len(search.C) * classes * max(len(test) for _, test in folds.split.inner)))
    tallies = {start: Tally() for start in range(0, len(points), step)}
    capped, deepest = np.zeros((len(points), len(search.C)), np.int16), 0
    for fold in folds.inner(search.view, points[-1][0]):
        deepest = max(deepest, fold.kept(points[-1][0]))
        for start, tally in tallies.items():
            found = score_points(search, fold, points[start : start + step], search.C)
            scores: Array = found.scores.reshape(-1, *found.scores.shape[2:])
            tally.add(scores, classifier.call(scores), folds.cohort.labels[fold.test_rows])
            capped[start : start + step] += found.capped
    means = np.hstack([tally.means() for tally in tallies.values()])
    return Searched(means.reshape(-1, *capped.shape), capped, np.minimum([k for k, _, _ in points], deepest))


def score_points(search: Search, fold: Fold, points: Sequence[Point], Cs: Sequence[float]) -> GridScores:
    """A k beyond the fold's columns is cut to them."""
    widths = {k: fold.width(k) for k in {point[0] for point in points}}
    cut = [(widths[k], gamma, coef0) for k, gamma, coef0 in points]
    return classifier_of(search).score_grid(fold.train, fold.labels, fold.test, cut, Cs)
