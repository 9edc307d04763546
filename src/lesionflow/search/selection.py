"""Choosing the best cells of a searched grid."""

from typing import Any, NamedTuple, Self

import numpy as np

from lesionflow.arrays import Array
from lesionflow.recipe import TUNING_METRICS, Cell, Method, Search


class Searched(NamedTuple):
    means: Array  # (tuning metrics, points, rungs)
    capped: Array  # (points, rungs): how many folds' fits hit the iteration cap
    kept: Array  # (points,): the largest k that a fold used


class Pick(NamedTuple):
    search: int  # its place in the method
    cell: Cell

    @classmethod
    def from_json(cls, values: list[Any]) -> Self:
        search, (k, others) = values
        return cls(search, Cell(k, tuple(others)))


def select(method: Method, searched: dict[int, Searched]) -> list[Pick]:
    """The best cells of each family. Ties go to the earlier search, then to the earlier cell."""
    picks = []
    for family in method.families.values():
        candidates = []
        for index in family:
            search = method.searches[index]
            scores = cell_scores(search, method.metric, searched[index]) if index in searched else np.zeros(search.size)
            for place in np.argsort(-scores, kind="stable")[: method.best]:
                candidates.append((-scores[place], index, int(place)))
        best = sorted(candidates)[: method.best]
        picks += [Pick(index, cell_at(method.searches[index], place)) for _, index, place in best]
    return picks


def deepest_of(searched: dict[int, Searched]) -> dict[int, int]:
    """By search, the largest k that an inner fold used."""
    return {index: int(found.kept.max()) for index, found in searched.items()}


def cell_scores(search: Search, metric: str, searched: Searched) -> Array:
    """In the order of `cell_at`."""
    means: Array = searched.means[TUNING_METRICS.index(metric)]
    if search.ladder is None:
        return means.ravel()
    shape = [len(values) for axis, values in search.grid.items() if axis != search.ladder]
    return np.moveaxis(means.reshape(*shape, -1), -1, list(search.grid).index(search.ladder)).ravel()


def cell_at(search: Search, place: int) -> Cell:
    """Cells are counted with k changing slowest and the last axis fastest."""
    values = []
    for _, offered in reversed(search.axes):
        place, position = divmod(place, len(offered))
        values.append(offered[position])
    return Cell(search.k[place], tuple(reversed(values)))
