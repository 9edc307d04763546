"""Choosing the best cells of a searched grid."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from lesionflow.arrays import Array
from lesionflow.recipe import TUNING_METRICS, Cell, Method, Search

ROUNDING = 1e-9  # two means of the same fold scores in another order differ by less
NO_SCORES = np.empty((0, 0, 0, 0))


class Searched(NamedTuple):
    means: Array  # (tuning metrics, points, rungs)
    capped: Array  # (points, rungs): how many folds' fits hit the iteration cap
    kept: Array  # (points,): the largest k that a fold used
    held_out: Array = NO_SCORES  # (points, rungs, rows, outputs): the scores of each fold's rows in turn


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


def rising_axes(method: Method, searched: dict[int, Searched], picks: list[Pick]) -> list[list[str]]:
    """For each pick, the axes at whose end it lies and beats the next cell. A tie is no reason to widen a grid."""
    scores = {index: cell_scores(method.searches[index], method.metric, found) for index, found in searched.items()}

    def rising(index: int, cell: Cell) -> Iterator[str]:
        grid = method.searches[index].grid
        at = [values.index(value) for values, value in zip(grid.values(), (cell.k, *cell.values), strict=True)]
        cube = scores[index].reshape([len(values) for values in grid.values()])
        for axis, (name, values) in enumerate(grid.items()):
            if len(values) > 1 and at[axis] in (0, len(values) - 1):
                inward = (*at[:axis], at[axis] - 1 if at[axis] else 1, *at[axis + 1 :])
                if cube[tuple(at)] > cube[inward] + ROUNDING:
                    yield name

    return [[*rising(*pick)] if pick.search in searched else [] for pick in picks]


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
