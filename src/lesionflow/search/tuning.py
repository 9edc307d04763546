"""Searching and selecting in one go, where nothing is worth caching."""

from functools import cache
from typing import NamedTuple

from lesionflow.cohort import Cohort
from lesionflow.features.folds import Folds, Projection, Projector, fresh_projector
from lesionflow.recipe import Method, View
from lesionflow.search.bounding import LEAST_POINTS, search_for_best
from lesionflow.search.grid import FoldMap, search_grid
from lesionflow.search.resample import Resampler
from lesionflow.search.selection import Pick, Searched, select
from lesionflow.splitting.design import Split

MOST_KEPT = 2000  # cells: to gather the scores of more takes longer than to fit the chosen ones again


def remembering_folds(method: Method, cohort: Cohort, split: Split) -> Folds:
    """Folds that rank once for both the search and the refit."""
    fresh: Projector = fresh_projector(cohort)

    @cache
    def ranked(view: View, fold: int) -> Projection:
        return fresh(view, split, fold, max(search.k[-1] for search in method.searches if search.view == view))

    def project(view: View, split: Split, fold: int, depth: int) -> Projection:
        return fresh(view, split, fold, depth) if view.ranking == "none" else ranked(view, fold)

    return Folds(cohort, split, project)


class Tuned(NamedTuple):
    picks: list[Pick]
    resampler: Resampler  # with those cells fitted
    fits: int
    capped: int


def tune(method: Method, cohort: Cohort, split: Split, map_folds: FoldMap = map) -> Tuned:
    folds = remembering_folds(method, cohort, split)
    if method.best == len(method.searches) == 1 and len(method.searches[0].points) >= LEAST_POINTS and map_folds is map:
        found, fits = search_for_best(method.searches[0], method.metric, folds)
        searched = {0: found}
    else:
        searched = search_method(method, folds, map_folds)
        fits = sum(found.capped.size for found in searched.values()) * len(split.inner)
    picks = select(method, searched)
    resampler = Resampler(method, picks, folds, searched, map_folds)
    capped = sum(int(found.capped.sum()) for found in searched.values())
    return Tuned(picks, resampler, fits + resampler.fits, capped + resampler.capped)


def search_method(method: Method, folds: Folds, map_folds: FoldMap = map) -> dict[int, Searched]:
    searches = method.searches
    return {i: search_grid(searches[i], searches[i].points, folds, MOST_KEPT, map_folds) for i in method.tuned}
