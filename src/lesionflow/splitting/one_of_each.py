"""Sets with one patient of each class. Leaving one out keeps the classes' training sizes the same in every fit."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from lesionflow.arrays import Array


def one_of_each(held: Array, wanted: int, random: np.random.Generator) -> Array:
    """(sets, classes): the unit that stands for each column of `held`. The units of a class are used evenly."""
    members = [np.flatnonzero(column) for column in held.T]
    possible = math.prod(map(len, members))
    candidates = islice(
        _pairs(members, random) if len(members) == 2 else _larger(members, random), min(possible, 100 * wanted)
    )
    # A patient with several classes may stand for more than one, and takes them all out of the training set.
    usable = (units for units in candidates if len(set(units)) > 1 and _leaves_enough(held, units))
    return np.array(list(islice(usable, wanted)), int).reshape(-1, len(members))


def _leaves_enough(held: Array, units: tuple[int, ...]) -> bool:
    return bool((held.sum(axis=0) - held[list(set(units))].sum(axis=0)).min() >= 2)


def _pairs(members: list[Array], random: np.random.Generator) -> Iterator[tuple[int, ...]]:
    """Every pair, once."""
    first, second = map(random.permutation, members)
    period = math.lcm(len(first), len(second))
    for index in range(len(first) * len(second)):
        yield int(first[index % len(first)]), int(second[(index + index // period) % len(second)])


def _larger(members: list[Array], random: np.random.Generator) -> Iterator[tuple[int, ...]]:
    def in_turn(units: Array) -> Iterator[int]:
        while True:
            yield from random.permutation(units).tolist()

    return zip(*map(in_turn, members), strict=True)
