"""Minimum redundancy, maximum relevance: each pick has the best F over mean |correlation| with those before it."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.features.rankings.anova import explained_share
from lesionflow.features.rankings.base import Ranked

LEAST_REDUNDANCY = 1e-3  # an uncorrelated column does not get an infinite score
COPY = 1 - 1e-9  # a column this correlated with a pick adds nothing, and goes last


def rank(train: Array, labels: Array, depth: int) -> Ranked:
    share = explained_share(train, labels)
    relevance = share / np.maximum(1 - share, 1e-12)  # F, but for a constant factor
    redundancy, order = np.zeros(len(share)), list[int]()
    for _ in range(min(depth, len(share))):
        merit = relevance / np.maximum(redundancy / max(len(order), 1), LEAST_REDUNDANCY)
        merit[order] = -np.inf
        order.append(int(merit.argmax()))
        correlation = np.abs(train[:, order[-1]] @ train) / len(train)
        redundancy += correlation
        relevance[correlation > COPY] = -1
    return Ranked(order=np.array(order, int))
