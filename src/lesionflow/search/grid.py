"""Cross-validating the cells of a grid on one split's inner folds."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers import classifier_of
from lesionflow.classifiers.base import GridScores
from lesionflow.features.folds import Fold, Folds
from lesionflow.recipe import Point, Search
from lesionflow.search.selection import NO_SCORES, Searched
from lesionflow.search.tally import Tally, count

SCORES_AT_ONCE = 2**22  # bounds the memory of a fold with many rows, classes and cells
FoldMap = Callable[[Callable[[Fold], Any], Iterable[Fold]], Iterable[Any]]  # `map`, or its like on several cores


class Counted(NamedTuple):
    """Some points on one fold."""

    counts: Array  # for a tally: (..., points, rungs)
    capped: Array  # (points, rungs)
    deepest: int  # the largest k used
    scores: Array  # (points, rungs, rows, outputs), or NO_SCORES


def search_grid(
    search: Search, points: Sequence[Point], folds: Folds, most_kept: int = 0, map_folds: FoldMap = map
) -> Searched:
    """`points` are in ascending order of k. Of up to `most_kept` cells, the scores are kept as well as their means."""
    cells, labels, tally = len(points) * search.fits_per_point, folds.cohort.labels, Tally()
    keep = cells <= most_kept and cells * len(folds.split.train) * len(folds.cohort.classes) <= SCORES_AT_ONCE
    found = list(map_folds(partial(count_fold, search, points, labels, keep), folds.inner(search.view, points[-1][0])))
    for fold, (_, rows) in zip(found, folds.split.inner, strict=True):
        tally.add_counts(fold.counts, labels[rows])
    return Searched(
        tally.means(),
        np.array([fold.capped for fold in found]).sum(axis=0, dtype=np.int16),
        np.minimum([point[0] for point in points], max(fold.deepest for fold in found)),
        np.concatenate([fold.scores for fold in found], axis=2),
    )


def count_fold(search: Search, points: Sequence[Point], labels: Array, keep: bool, fold: Fold) -> Counted:
    """With `keep`, all the scores have to fit at once."""
    classifier, counts, capped = classifier_of(search), [], []
    step = max(1, SCORES_AT_ONCE // (search.fits_per_point * len(fold.test_rows) * (int(fold.labels.max()) + 1)))
    for start in range(0, len(points), step):
        found = score_points(search, fold, points[start : start + step], search.rungs)
        scores: Array = found.scores.reshape(-1, *found.scores.shape[2:])
        counts.append(count(scores, classifier.call(scores), labels[fold.test_rows]).reshape(-1, *found.capped.shape))
        capped.append(found.capped)
    return Counted(np.hstack(counts), np.vstack(capped), fold.kept(points[-1][0]), found.scores if keep else NO_SCORES)


def score_points(search: Search, fold: Fold, points: Sequence[Point], rungs: Sequence[Any]) -> GridScores:
    """A k beyond the fold's columns is cut to them."""
    widths = {k: (fold.width(k),) for k in {point[0] for point in points}}
    cut = [widths[point[0]] + tuple(point[1:]) for point in points]
    classifier, task = classifier_of(search).keeping(fold.bypassed), (fold.train, fold.labels, fold.test, cut, rungs)
    return classifier.score_grid(*task) if fold.starts is None else classifier.score_copies(*task, fold.starts)
