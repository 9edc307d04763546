"""Partial least squares components: each in turn covaries most with what is left of the classes' indicators."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.features.rankings.base import Ranked
from lesionflow.linear_algebra import NEGLIGIBLE


def indicators(labels: Array) -> Array:
    """A column for each class, or for the second of two."""
    every = np.eye(labels.max() + 1)[labels]
    return every[:, 1:] if every.shape[1] == 2 else every


def rank(train: Array, labels: Array, depth: int) -> Ranked:
    """The components of NIPALS, by Dayal and MacGregor's algorithm, which leaves the rows as they are."""
    targets = indicators(labels)
    covariance, total = train.T @ (targets - targets.mean(axis=0)), np.einsum("ij,ij", train, train)
    axes, loadings = np.zeros((2, min(depth, *train.shape), train.shape[1]))
    shares, first = list[float](), np.linalg.norm(covariance)
    for count in range(len(axes)):
        if np.linalg.norm(covariance) <= NEGLIGIBLE * first:
            break
        weight = covariance @ np.linalg.eigh(covariance.T @ covariance)[1][:, -1]
        weight /= np.linalg.norm(weight) * np.sign(weight[np.abs(weight).argmax()])
        axes[count] = weight - (loadings[:count] @ weight) @ axes[:count]
        scores = train @ axes[count]
        if (size := scores @ scores) <= NEGLIGIBLE**2 * total:
            break
        loadings[count] = scores @ train / size
        covariance -= np.outer(loadings[count], axes[count] @ covariance)
        shares.append(size * (loadings[count] @ loadings[count]) / total)
    if not shares:  # the classes have the same mean in every column
        return Ranked(order=np.arange(1))
    return Ranked(axes=axes[: len(shares)].T.copy(), variance_shares=np.array(shares))


def vip(axes: Array, scores: Array, labels: Array) -> Array:
    """Each column's importance in the projection (Wold). Its square averages 1."""
    weights = np.linalg.qr(axes)[0]  # the axes are the orthonormal weights times a triangular matrix
    targets = indicators(labels)
    explained = ((scores.T @ (targets - targets.mean(axis=0))) ** 2).sum(axis=1) / (scores**2).sum(axis=0)
    return np.asarray(np.sqrt(len(axes) * (weights**2 @ explained) / explained.sum()))
