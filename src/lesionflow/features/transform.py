"""A view, fitted on training rows: it turns raw features into a classifier's columns."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from lesionflow.arrays import Array, Arrays
from lesionflow.cohort import Cohort
from lesionflow.features import scaling
from lesionflow.features.rankings import RANKINGS
from lesionflow.linear_algebra import multiply_in_blocks
from lesionflow.recipe import View, matches


@dataclass(frozen=True)
class Transform:
    columns: Array  # the features it reads; the first `bypassed` skip the ranking
    bypassed: int
    learnt: Arrays  # by `scaling`, for those columns
    axes: Array | None  # (ranked columns, components)
    variance_shares: Array | None

    def apply(self, features: Array, sites: Array | None = None) -> Array:
        """(rows, bypassed + ranked columns), in float32. Each row's result depends on that row alone."""
        rows = scaling.standardise(
            scaling.fill(features.take(self.columns, axis=1), self.learnt["median"]), self.learnt
        )
        if self.axes is not None:
            rows = np.hstack([rows[:, : self.bypassed], multiply_in_blocks(rows[:, self.bypassed :], self.axes)])
        return rows.astype(np.float32)


def fit_transform(view: View, cohort: Cohort, rows: Array, depth: int, gaps_expected: bool) -> Transform:
    """Fit on `rows`, ranking `depth` columns. Without `gaps_expected`, no row it is applied to may have a new gap."""
    always, ranked = named_columns(view, cohort.feature_names)
    columns = np.concatenate([always, ranked])
    train = cohort.features[rows].take(columns, axis=1)
    varying = scaling.varies(train)
    if not varying.all():
        columns, train = columns[varying], train.compress(varying, axis=1)
    bypassed = int(varying[: len(always)].sum())
    learnt = {"median": scaling.fit_filling(train, gaps_expected)}
    train = scaling.fill(train, learnt["median"])
    learnt |= scaling.fit_standard(train)
    train = scaling.standardise(train, learnt)
    if train.shape[1] == bypassed:
        return Transform(columns, bypassed, learnt, None, None)
    order, axes, shares = RANKINGS[view.ranking](train[:, bypassed:], cohort.labels[rows], depth)
    kept = slice(None) if order is None else np.concatenate([np.arange(bypassed), bypassed + order])
    return Transform(columns[kept], bypassed, {name: value[..., kept] for name, value in learnt.items()}, axes, shares)


def named_columns(view: View, feature_names: list[str]) -> tuple[Array, Array]:
    """The features that bypass the ranking, and those that are ranked."""
    if view.features == ("*",) and not view.always:
        return np.arange(0), np.arange(len(feature_names))
    return _matching(view.always, view.features, tuple(feature_names))


@lru_cache(maxsize=8)
def _matching(always: tuple[str, ...], features: tuple[str, ...], names: tuple[str, ...]) -> tuple[Array, Array]:
    def among(patterns: tuple[str, ...]) -> Array:  # an indicator "sex=F" goes by its column's name too
        return np.array(
            [matches(name, patterns) or matches(name.rpartition("=")[0] or name, patterns) for name in names]
        )

    return np.flatnonzero(among(always)), np.flatnonzero(among(features) & ~among(always))
