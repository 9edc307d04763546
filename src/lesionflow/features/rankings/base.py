"""The interface of a ranking."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array


class Ranked(NamedTuple):
    """Either the best columns, in order, or axes to project the columns on."""

    order: Array | None = None
    axes: Array | None = None  # (columns, components)
    variance_shares: Array | None = None  # of the components


# (standardised training rows, labels, depth) -> the best `depth`, or all there are.
# The first k must not depend on `depth`, not even in their last bit: cells are reused when k grows.
Ranker = Callable[[Array, Array, int], Ranked]


def keep_order(train: Array, labels: Array, depth: int) -> Ranked:
    return Ranked(order=np.arange(train.shape[1]))
