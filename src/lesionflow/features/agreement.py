"""Shrout and Fleiss's ICC(2,1) for two readings: two-way random effects, absolute agreement, single measurement."""

from typing import NamedTuple, Self

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort

FEWEST_PAIRS = 3  # with fewer there is no ICC


class Agreement(NamedTuple):
    """For each column, the mean squares of the two-way ANOVA. NaN with too few pairs."""

    pairs: Array
    cases: Array
    readers: Array
    error: Array

    @classmethod
    def between(cls, first: Array, second: Array) -> Self:
        """Both are (cases, columns). A pair with a gap is left out."""
        known = ~(np.isnan(first) | np.isnan(second))
        pairs, both = known.sum(axis=0), np.where(known, [first, second], 0)
        first, second = both / np.maximum(np.abs(both).max(axis=(0, 1), initial=0), 1e-300)  # no square overflows
        n = np.where(pairs < FEWEST_PAIRS, np.nan, pairs)

        def half_variance(values: Array) -> Array:
            return np.asarray(((values - values.sum(axis=0) / n) ** 2 * known).sum(axis=0) / (n - 1) / 2)

        readers = (first - second).sum(axis=0) ** 2 / n / 2
        return cls(pairs, half_variance(first + second), readers, half_variance(first - second))

    @property
    def icc(self) -> Array:
        """NaN also where all the values are equal."""
        total = self.cases + self.error + 2 * (self.readers - self.error) / np.maximum(self.pairs, 1)
        return np.asarray((self.cases - self.error) / np.where(total > 1e-28, total, np.nan))


def agreement_among(cohort: Cohort, rows: Array, columns: Array) -> Agreement:
    """Of those of `rows` that were measured twice."""
    places = cohort.retest_places[rows]
    twice = places >= 0
    return Agreement.between(
        cohort.features[np.ix_(rows[twice], columns)], cohort.retest[np.ix_(places[twice], columns)]
    )


def unreliable(cohort: Cohort, rows: Array, columns: Array) -> Array:
    """Which of `columns` these rows show to be so. A feature with no ICC is given the benefit of the doubt."""
    return np.asarray(agreement_among(cohort, rows, columns).icc < cohort.min_icc)
