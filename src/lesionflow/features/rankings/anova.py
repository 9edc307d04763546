"""Columns in the order of their one-way ANOVA F."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.features.rankings.base import Ranked


def explained_share(columns: Array, labels: Array) -> Array:
    """The share of each centred column's variance that lies between the classes. F grows with it."""
    members = (labels == np.unique(labels)[:, None]).astype(float)
    between = ((members @ columns) ** 2 / members.sum(axis=1)[:, None]).sum(axis=0)
    shares: Array = between / np.einsum("ij,ij->j", columns, columns)
    return shares.round(12)  # so that rounding does not break a tie


def rank(train: Array, labels: Array, depth: int) -> Ranked:
    return Ranked(order=np.argsort(-explained_share(train, labels), kind="stable")[:depth])
