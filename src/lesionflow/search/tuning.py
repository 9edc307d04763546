"""Searching and selecting in one go, where nothing is worth caching."""

from functools import cache

from lesionflow.cohort import Cohort
from lesionflow.features.folds import Folds, Projection, Projector, fresh_projector
from lesionflow.recipe import Method, View
from lesionflow.search.grid import search_grid
from lesionflow.search.selection import Searched
from lesionflow.splitting.design import Split


def remembering_folds(method: Method, cohort: Cohort, split: Split) -> Folds:
    """Folds that rank once for both the search and the refit."""
    fresh: Projector = fresh_projector(cohort)

    @cache
    def ranked(view: View, fold: int) -> Projection:
        return fresh(view, split, fold, max(search.k[-1] for search in method.searches if search.view == view))

    def project(view: View, split: Split, fold: int, depth: int) -> Projection:
        return fresh(view, split, fold, depth) if view.ranking == "none" else ranked(view, fold)

    return Folds(cohort, split, project)


def search_method(method: Method, folds: Folds) -> dict[int, Searched]:
    return {i: search_grid(method.searches[i], method.searches[i].points, folds) for i in method.contested}
