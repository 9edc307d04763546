"""Cross-validating the cells of a grid on one split's inner folds."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers import classifier_of
from lesionflow.classifiers.base import GridScores
from lesionflow.features.folds import Fold, Folds
from lesionflow.recipe import Point, Search
from lesionflow.search.selection import Searched
from lesionflow.search.tally import Tally

SCORES_AT_ONCE = 2**22  # bounds the memory of a fold with many rows, classes and cells
FoldMap = Callable[[Callable[[Fold], Any], Iterable[Fold]], Iterable[Any]]  # `map`, or its like on several cores
Scored = tuple[Array, GridScores, int]  # the rows that a fold holds out, their scores, and the largest k used


def search_grid(
    search: Search, points: Sequence[Point], folds: Folds, map_folds: FoldMap = map, scored: list[Scored] | None = None
) -> Searched:
    """`points` are in ascending order of k. Each fold's scores are added to `scored`, if there is room for all."""
    scores_a_cell = len(folds.cohort.classes) * max(len(test) for _, test in folds.split.inner)
    step = max(1, SCORES_AT_ONCE // (search.fits_per_point * scores_a_cell))
    batches = [points[start : start + step] for start in range(0, len(points), step)]
    keep = scored is not None and len(points) * len(folds.split.inner) <= step
    tally_fold = partial(_tally_fold, search, batches, folds.cohort.labels, keep)
    tallies, capped, deepest = [Tally() for _ in batches], np.zeros((len(points), search.fits_per_point), np.int16), 0
    for fold_tallies, fold_capped, kept, fold_scored in map_folds(tally_fold, folds.inner(search.view, points[-1][0])):
        for tally, fold_tally in zip(tallies, fold_tallies, strict=True):
            tally.extend(fold_tally)
        capped, deepest = capped + fold_capped, max(deepest, kept)
        if scored is not None and fold_scored is not None:
            scored.append(fold_scored)
    means = np.hstack([tally.means() for tally in tallies])
    return Searched(means.reshape(-1, *capped.shape), capped, np.minimum([point[0] for point in points], deepest))


def _tally_fold(
    search: Search, batches: list[Sequence[Point]], labels: Array, keep: bool, fold: Fold
) -> tuple[list[Tally], Array, int, Scored | None]:
    """A tally for each batch, which fits hit the iteration cap, the largest k used, and the scores if they are kept."""
    classifier, tallies, capped = classifier_of(search), [Tally() for _ in batches], []
    for points, tally in zip(batches, tallies, strict=True):
        found = score_points(search, fold, points, search.rungs)
        scores: Array = found.scores.reshape(-1, *found.scores.shape[2:])
        tally.add(scores, classifier.call(scores), labels[fold.test_rows])
        capped.append(found.capped)
    deepest = fold.kept(batches[-1][-1][0])
    return tallies, np.vstack(capped), deepest, (fold.test_rows, found, deepest) if keep else None


def score_points(search: Search, fold: Fold, points: Sequence[Point], rungs: Sequence[Any]) -> GridScores:
    """A k beyond the fold's columns is cut to them."""
    widths = {k: (fold.width(k),) for k in {point[0] for point in points}}
    cut = [widths[point[0]] + tuple(point[1:]) for point in points]
    classifier, task = classifier_of(search).keeping(fold.bypassed), (fold.train, fold.labels, fold.test, cut, rungs)
    return classifier.score_grid(*task) if fold.starts is None else classifier.score_copies(*task, fold.starts)
