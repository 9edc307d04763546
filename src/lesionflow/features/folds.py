"""A split seen through a view: what each of its fits is trained on and scores."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.features.transform import Transform, columns_of, fit_ranking, fit_scaling
from lesionflow.recipe import View
from lesionflow.spectra.steps import prepared_features
from lesionflow.splitting.design import Split

OUTER = -1  # in place of an inner fold's number: fit on all the training rows and score every row
MOST_REMEMBERED = 2**24  # scaled values of one split


class Projection(NamedTuple):
    """One fit's columns for its training rows, then for the rows it scores."""

    values: Array
    bypassed: int
    picked: Array  # the feature behind each column; empty for components
    transform: Transform | None = None  # unless the values were read from a pack


class Fold(NamedTuple):
    train: Array
    labels: Array
    test: Array
    test_rows: Array
    bypassed: int
    picked: Array
    starts: Array | None = None  # in a bootstrap: where each run of copies begins in `train`

    def width(self, k: int) -> int:
        """How many columns a classifier gets for this k."""
        return min(self.bypassed + k, int(self.train.shape[1]))

    def kept(self, k: int) -> int:
        """The k that is used: a ranking may have fewer columns to give."""
        return self.width(k) - self.bypassed


Projector = Callable[[View, Split, int, int], Projection]  # (view, split, fold, depth)


def rows_of(split: Split, fold: int) -> tuple[Array, Array]:
    return (split.train, split.test) if fold == OUTER else split.inner[fold]


def fresh_projector(cohort: Cohort) -> Projector:
    """Views that differ only in their ranking share the scaling of the latest split, if it is small enough."""
    has_gaps, latest = bool(np.isnan(cohort.features).any()), None
    remembered: dict[tuple[View, int], tuple[Transform, Array]] = {}

    def scaled(view: View, split: Split, fold: int) -> tuple[Transform, Array]:
        nonlocal latest
        if split is not latest:
            remembered.clear()
            latest = split
        if (key := (replace(view, ranking=""), fold)) in remembered:
            return remembered[key]
        (train, test), sites = rows_of(split, fold), cohort.annotation(view.harmonise_by)
        transform, values = fit_scaling(view, cohort, train, has_gaps)
        unseen = transform.scaled(prepared_features(cohort, view.steps)[test], None if sites is None else sites[test])
        found = transform, np.vstack([values, unseen])
        if found[1].size + sum(kept.size for _, kept in remembered.values()) <= MOST_REMEMBERED:
            remembered[key] = found
        return found

    def project(view: View, split: Split, fold: int, depth: int) -> Projection:
        (transform, values), train = scaled(view, split, fold), rows_of(split, fold)[0]
        transform, places = fit_ranking(view, transform, values[: len(train)], cohort.labels[train], depth)
        picked = transform.columns if transform.axes is None else np.arange(0)
        return Projection(transform.projected(columns_of(values, places)), transform.bypassed, picked, transform)

    return project


class Folds(NamedTuple):
    """The fits of one split."""

    cohort: Cohort
    split: Split
    project: Projector

    def get(self, view: View, fold: int, depth: int) -> Fold:
        values, bypassed, picked, _ = self.project(view, self.split, fold, depth)
        train, test = rows_of(self.split, fold)
        starts = None if self.split.copies is None else np.flatnonzero(np.diff(train, prepend=-1))
        return Fold(
            values[: len(train)], self.cohort.labels[train], values[len(train) :], test, bypassed, picked, starts
        )

    def inner(self, view: View, depth: int) -> Iterator[Fold]:
        return (self.get(view, fold, depth) for fold in range(len(self.split.inner)))
