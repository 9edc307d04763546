"""Choosing the best cells of a searched grid."""

from typing import Any, NamedTuple, Self

import numpy as np

from lesionflow.arrays import Array
from lesionflow.recipe import TUNING_METRICS, Cell, Method, Search


class Searched(NamedTuple):
    means: Array  # (tuning metrics, points, Cs)
    capped: Array  # (points, Cs): how many folds' fits hit the iteration cap
    kept: Array  # (points,): the largest k that a fold used


class Pick(NamedTuple):
    search: int  # its place in the method
    cell: Cell

    @classmethod
    def from_json(cls, values: list[Any]) -> Self:
        return cls(values[0], Cell(*values[1]))


def select(method: Method, searched: dict[int, Searched]) -> list[Pick]:
    """The best cells of each family. Ties go to the earlier search, then to the smaller k, C, gamma and coef0."""
    picks = []
    for family in method.families.values():
        candidates = []
        for index in family:
            search = method.searches[index]
            scores = cell_scores(search, method.metric, searched[index]) if index in searched else np.zeros(search.size)
            for place in np.argsort(-scores, kind="stable")[: method.best]:
                candidates.append((-scores[place], Pick(index, cell_at(search, int(place)))))
        picks += [pick for _, pick in sorted(candidates)[: method.best]]
    return picks


def deepest_of(searched: dict[int, Searched]) -> dict[int, int]:
    """By search, the largest k that an inner fold used."""
    return {index: int(found.kept.max()) for index, found in searched.items()}


def cell_scores(search: Search, metric: str, searched: Searched) -> Array:
    """In the order of `cell_at`."""
    means: Array = searched.means[TUNING_METRICS.index(metric)]
    return means.reshape(len(search.k), -1, len(search.C)).transpose(0, 2, 1).ravel()


def cell_at(search: Search, place: int) -> Cell:
    place, coef0 = divmod(place, len(search.coef0))
    place, gamma = divmod(place, len(search.gamma))
    k, C = divmod(place, len(search.C))
    return Cell(search.k[k], search.C[C], search.gamma[gamma], search.coef0[coef0])
