"""A split seen through a view: what each of its fits is trained on and scores."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.features.transform import fit_transform
from lesionflow.recipe import View
from lesionflow.spectra.steps import prepared_features
from lesionflow.splitting.design import Split

OUTER = -1  # in place of an inner fold's number: fit on all the training rows and score every row


class Projection(NamedTuple):
    """One fit's columns for its training rows, then for the rows it scores."""

    values: Array
    bypassed: int
    picked: Array  # the feature behind each column; empty for components


class Fold(NamedTuple):
    train: Array
    labels: Array
    test: Array
    test_rows: Array
    bypassed: int
    picked: Array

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
    has_gaps = bool(np.isnan(cohort.features).any())

    def project(view: View, split: Split, fold: int, depth: int) -> Projection:
        train, test = rows_of(split, fold)
        transform = fit_transform(view, cohort, train, depth, has_gaps)
        rows, sites = np.concatenate([train, test]), cohort.annotation(view.harmonise_by)
        values = transform.apply_prepared(
            prepared_features(cohort, view.steps)[rows], None if sites is None else sites[rows]
        )
        return Projection(values, transform.bypassed, transform.columns if transform.axes is None else np.arange(0))

    return project


class Folds(NamedTuple):
    """The fits of one split."""

    cohort: Cohort
    split: Split
    project: Projector

    def get(self, view: View, fold: int, depth: int) -> Fold:
        values, bypassed, picked = self.project(view, self.split, fold, depth)
        train, test = rows_of(self.split, fold)
        return Fold(values[: len(train)], self.cohort.labels[train], values[len(train) :], test, bypassed, picked)

    def inner(self, view: View, depth: int) -> Iterator[Fold]:
        return (self.get(view, fold, depth) for fold in range(len(self.split.inner)))
