"""A view, fitted on training rows: it turns raw features into a classifier's columns."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from lesionflow.arrays import Array, Arrays
from lesionflow.cohort import Cohort
from lesionflow.features import scaling
from lesionflow.features.agreement import unreliable
from lesionflow.features.combat import fit_combat
from lesionflow.features.correlation import uncorrelated
from lesionflow.features.rankings import RANKINGS
from lesionflow.linear_algebra import multiply_in_blocks
from lesionflow.recipe import View, matches
from lesionflow.spectra import emsc
from lesionflow.spectra.steps import apply_steps, prepared_features


@dataclass(frozen=True)
class Transform:
    columns: Array  # the features it reads; the first `bypassed` skip the ranking
    bypassed: int
    learnt: Arrays = field(default_factory=dict)  # by `scaling`, for those columns
    sites: list[str] = field(default_factory=list)  # those that harmonising has seen
    axes: Array | None = None  # (ranked columns, components)
    variance_shares: Array | None = None
    steps: dict[str, Any] = field(default_factory=dict)  # the view's own, for each spectrum
    wavenumbers: Array | None = None  # if there are such steps
    reference: Array | None = None  # of EMSC

    def apply(self, features: Array, sites: Array | None = None) -> Array:
        """(rows, bypassed + ranked columns), in float32. Each row's result depends on that row alone."""
        return self.apply_prepared(apply_steps(features, self.wavenumbers, self.steps), sites)

    def corrected(self, prepared: Array) -> Array:
        """After EMSC, if the steps end in it."""
        if self.reference is None or self.wavenumbers is None:
            return prepared
        return emsc.correct(prepared, self.wavenumbers, self.reference, self.steps)

    def apply_prepared(self, prepared: Array, sites: Array | None = None) -> Array:
        """For rows of `prepared_features`."""
        return self.projected(self.scaled(prepared, sites))

    def scaled(self, prepared: Array, sites: Array | None = None) -> Array:
        numbers = {name: number for number, name in enumerate(self.sites)}
        site = None if sites is None else np.array([numbers.get(name, -1) for name in sites], int)
        return scaling.prepare(columns_of(self.corrected(prepared), self.columns), self.learnt, site)

    def projected(self, scaled: Array) -> Array:
        if self.axes is not None:
            components = multiply_in_blocks(scaled[:, self.bypassed :], self.axes)
            scaled = np.hstack([scaled[:, : self.bypassed], components])
        return scaled.astype(np.float32, order="C")

    def keeping(self, places: Array) -> "Transform":
        """With only these of its columns, the bypassed ones still first."""
        learnt = {name: value[..., places] for name, value in self.learnt.items()}
        return replace(self, columns=self.columns[places], bypassed=int((places < self.bypassed).sum()), learnt=learnt)


def fit_transform(view: View, cohort: Cohort, rows: Array, depth: int, gaps_expected: bool) -> Transform:
    """Fit on `rows`, ranking `depth` columns. Without `gaps_expected`, no row it is applied to may have a new gap."""
    return fit_ranking(view, *fit_scaling(view, cohort, rows, gaps_expected), cohort.labels[rows], depth)[0]


def fit_scaling(view: View, cohort: Cohort, rows: Array, gaps_expected: bool) -> tuple[Transform, Array]:
    """All the steps before the ranking, and the training rows after them."""
    always, ranked = named_columns(view, cohort.feature_names)
    if cohort.screened:
        screened = np.array(cohort.screened)
        ranked = np.setdiff1d(ranked, screened[unreliable(cohort, rows, screened)])
    transform = Transform(np.concatenate([always, ranked]), len(always))
    train = prepared_features(cohort, view.steps)[rows]
    if view.steps:
        steps, axis = json.loads(view.steps), np.array(cohort.wavenumbers)
        reference = emsc.fit_reference(train, axis) if steps.get("normalise") == "emsc" else None
        transform = replace(transform, steps=steps, wavenumbers=axis, reference=reference)
    train = columns_of(transform.corrected(train), transform.columns)
    transform, train = _keep(transform, train, np.flatnonzero(scaling.varies(train)))
    transform.learnt["median"] = scaling.fit_filling(train, gaps_expected)
    train = scaling.fill(train, transform.learnt["median"])
    if view.scaling == "robust":
        transform.learnt["robust"] = scaling.fit_robust(train)
        train = scaling.soften(train, transform.learnt["robust"])
    if view.harmonise_by is not None:
        transform, train = _harmonise(transform, train, np.array(cohort.annotations[view.harmonise_by])[rows], cohort)
    if view.scaling == "centre":
        clinical = [cohort.feature_names.index(name) for name in cohort.clinical]
        transform.learnt["standard"] = scaling.fit_centre(train, np.isin(transform.columns, clinical))
    else:
        transform.learnt["standard"] = scaling.fit_standard(train)
    train = scaling.standardise(train, transform.learnt["standard"])
    if view.max_correlation is not None:
        standard = scaling.standardise(train, scaling.fit_standard(train)) if view.scaling == "centre" else train
        transform, train = _keep(transform, train, uncorrelated(standard, view.max_correlation, transform.bypassed))
    return transform, train


def fit_ranking(view: View, scaled: Transform, train: Array, labels: Array, depth: int) -> tuple[Transform, Array]:
    """With the places in `train` of the columns that it reads."""
    places = np.arange(train.shape[1])
    if train.shape[1] == scaled.bypassed:
        return scaled, places
    order, axes, shares = RANKINGS[view.ranking](train[:, scaled.bypassed :], labels, depth)
    if order is None:
        return replace(scaled, axes=axes, variance_shares=shares), places
    places = np.concatenate([np.arange(scaled.bypassed), scaled.bypassed + order])
    return scaled.keeping(places), places


def columns_of(table: Array, columns: Array) -> Array:
    """With no copy if that is all of them, as it mostly is."""
    whole = np.array_equal(columns, np.arange(table.shape[1]))
    return np.ascontiguousarray(table) if whole else table.take(columns, axis=1)


def _keep(transform: Transform, train: Array, places: Array) -> tuple[Transform, Array]:
    return (transform, train) if len(places) == train.shape[1] else (transform.keeping(places), train.take(places, 1))


def _harmonise(transform: Transform, train: Array, sites: Array, cohort: Cohort) -> tuple[Transform, Array]:
    names, site = np.unique(sites, return_inverse=True)
    measured = np.array([cohort.feature_names[column] not in cohort.categories for column in transform.columns], bool)
    learnt = {"before_sites": scaling.fit_standard(train)}
    standard = scaling.standardise(train, learnt["before_sites"])
    learnt["site_shift"], learnt["site_stretch"] = fit_combat(standard, site, measured)
    train = scaling.harmonise(train, learnt, site)
    seen = np.bincount(site) > 1
    learnt |= {name: learnt[name][np.append(seen, True)] for name in ("site_shift", "site_stretch")}
    transform = replace(transform, learnt=transform.learnt | learnt, sites=names[seen].tolist())
    return _keep(transform, train, np.flatnonzero(np.ptp(train, axis=0) > 1e-5))  # what was only the site is gone


def named_columns(view: View, feature_names: list[str]) -> tuple[Array, Array]:
    """The features that bypass the ranking, and those that are ranked."""
    if view.features == ("*",) and not view.always and not view.without:
        return np.arange(0), np.arange(len(feature_names))
    return _matching(view, tuple(feature_names))


def matching_columns(patterns: Iterable[str], feature_names: list[str]) -> Array:
    """The features that any of these names or patterns stands for, as in a method's `features`."""
    return named_columns(View("none", features=tuple(patterns)), feature_names)[1]


@lru_cache(maxsize=32)
def _matching(view: View, names: tuple[str, ...]) -> tuple[Array, Array]:
    def among(patterns: tuple[str, ...]) -> Array:  # an indicator "sex=F" goes by its column's name too
        return np.array([matches(name, patterns) or matches(name.partition("=")[0], patterns) for name in names])

    allowed, always = ~among(view.without), among(view.always)
    return np.flatnonzero(always & allowed), np.flatnonzero(among(view.features) & ~always & allowed)
