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
from lesionflow.search.selection import NO_SCORES, Searched
from lesionflow.search.tally import Tally

SCORES_AT_ONCE = 2**22  # bounds the memory of a fold with many rows, classes and cells
FoldMap = Callable[[Callable[[Fold], Any], Iterable[Fold]], Iterable[Any]]  # `map`, or its like on several cores


def search_grid(
    search: Search, points: Sequence[Point], folds: Folds, most_kept: int = 0, map_folds: FoldMap = map
) -> Searched:
    """`points` are in ascending order of k. Of up to `most_kept` cells, the scores are kept as well as their means."""
    scores_a_cell = len(folds.cohort.classes) * max(len(test) for _, test in folds.split.inner)
    step = max(1, SCORES_AT_ONCE // (search.fits_per_point * scores_a_cell))
    batches = [points[start : start + step] for start in range(0, len(points), step)]
    keep = len(points) * search.fits_per_point <= most_kept and len(points) * len(folds.split.inner) <= step
    tally_fold = partial(_tally_fold, search, batches, folds.cohort.labels, keep)
    tallies, capped, deepest = [Tally() for _ in batches], np.zeros((len(points), search.fits_per_point), np.int16), 0
    held_out = []
    for fold_tallies, fold_capped, kept, scores in map_folds(tally_fold, folds.inner(search.view, points[-1][0])):
        for tally, fold_tally in zip(tallies, fold_tallies, strict=True):
            tally.extend(fold_tally)
        capped, deepest = capped + fold_capped, max(deepest, kept)
        held_out.append(scores)
    means = np.hstack([tally.means() for tally in tallies]).reshape(-1, *capped.shape)
    return Searched(means, capped, np.minimum([point[0] for point in points], deepest), np.concatenate(held_out, 2))


def _tally_fold(
    search: Search, batches: list[Sequence[Point]], labels: Array, keep: bool, fold: Fold
) -> tuple[list[Tally], Array, int, Array]:
    """A tally for each batch, which fits hit the iteration cap, the largest k used, and the scores that are kept."""
    classifier, tallies, capped = classifier_of(search), [Tally() for _ in batches], []
    for points, tally in zip(batches, tallies, strict=True):
        found = score_points(search, fold, points, search.rungs)
        scores: Array = found.scores.reshape(-1, *found.scores.shape[2:])
        tally.add(scores, classifier.call(scores), labels[fold.test_rows])
        capped.append(found.capped)
    return tallies, np.vstack(capped), fold.kept(batches[-1][-1][0]), found.scores if keep else NO_SCORES


def score_points(search: Search, fold: Fold, points: Sequence[Point], rungs: Sequence[Any]) -> GridScores:
    """A k beyond the fold's columns is cut to them."""
    widths = {k: (fold.width(k),) for k in {point[0] for point in points}}
    cut = [widths[point[0]] + tuple(point[1:]) for point in points]
    classifier, task = classifier_of(search).keeping(fold.bypassed), (fold.train, fold.labels, fold.test, cut, rungs)
    return classifier.score_grid(*task) if fold.starts is None else classifier.score_copies(*task, fold.starts)
