"""Principal components of the standardised columns, which are those of the correlation matrix. Not whitened."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.features.rankings.anova import explained_share
from lesionflow.features.rankings.base import Ranked
from lesionflow.linear_algebra import Components


def by_variance(train: Array, labels: Array, depth: int) -> Ranked:
    components = Components(train)
    return _ranked(components, np.arange(components.rank)[:depth])


def by_separation(train: Array, labels: Array, depth: int) -> Ranked:
    components = Components(train)
    return _ranked(components, np.argsort(-explained_share(components.scores(), labels), kind="stable")[:depth])


def _ranked(components: Components, order: Array) -> Ranked:
    axes = components.axes(order)
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(order))])  # the largest loading is positive
    return Ranked(axes=axes, variance_shares=components.squares[order] / components.squares.sum())
