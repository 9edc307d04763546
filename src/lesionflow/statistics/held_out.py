"""All the held-out predictions of one method, and each metric's estimate and interval from them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lesionflow.arrays import Array
from lesionflow.splitting.bootstrap import BOOTSTRAPS, SPLITS_A_BOOTSTRAP
from lesionflow.splitting.design import Design
from lesionflow.statistics.counts import count
from lesionflow.statistics.intervals import BOOTSTRAP, ONE_MODEL, QUICK, Estimate, bootstrap_rows, student, wilson
from lesionflow.statistics.metrics import AUC, Metric, defined_mean
from lesionflow.statistics.tested import Tested
from lesionflow.statistics.variance import between_bootstraps, corrected_error, pseudo_values, sample_variance


def averaged(values: Array) -> Estimate:
    """Over the test sets on which the metric is defined, as yet with no interval."""
    sd, undefined = math.sqrt(sample_variance(values)), int(np.isnan(values).sum())
    return Estimate(float(defined_mean(values)), sd, undefined=undefined)


@dataclass(frozen=True)
class HeldOut:
    """Under leave-one-out, the test sets are those with one patient of each class."""

    design: Design
    tested: Tested
    sets: int = 1
    overlap: float = 0.0  # what Nadeau and Bengio add to 1 / splits
    bootstrap: Tested | None = None  # the refits' predictions. Without them, intervals are the quick ones.
    singly: Tested | None = None  # under leave-one-out: each row once, from the model that lacked only its patient

    def part(self, of: Callable[[Tested], Tested]) -> "HeldOut":
        """A subgroup, say, or the rows merged into patients."""
        bootstrap, singly = (None if tested is None else of(tested) for tested in (self.bootstrap, self.singly))
        return replace(self, tested=of(self.weighted), bootstrap=bootstrap, singly=singly)

    @cached_property
    def weighted(self) -> Tested:
        """A set with one patient of each class is balanced, so its rows are weighted to the cohort's shares."""
        tested = self.tested
        if self.singly is None or not len(tested.rows):
            return tested
        wanted = np.bincount(self.singly.labels, minlength=tested.classes) / len(self.singly.labels)
        present = np.bincount(tested.labels, tested.weights, tested.classes) / len(tested.labels)
        return tested._replace(weights=tested.weights * (wanted / np.where(present, present, 1))[tested.labels])

    @cached_property
    def counts(self) -> Array:
        return count(self.weighted, self.sets)

    @cached_property
    def used(self) -> int:
        """How many test sets have a row."""
        return int(np.count_nonzero(np.bincount(self.tested.sets)))

    @property
    def is_one_model(self) -> bool:
        return self.used == 1 and self.singly is None

    def values(self, metric: Metric) -> Array:
        """Those whose mean is the estimate: one for each test set, or for each pool of them."""
        return metric.of(self._pools.sum(axis=1) if self._is_pooled(metric) else self._used_counts)

    def mean(self, metric: Metric) -> float:
        return float(defined_mean(self.values(metric)))

    def split_values(self, metric: Metric) -> Array:
        """What each split says of the metric, for Nadeau and Bengio's rule. Under leave-one-out, each patient."""
        if self.singly is not None:
            return pseudo_values(metric, self.counts.sum(axis=0), self._counts_by_patient)
        if self._is_pooled(metric):
            return pseudo_values(metric, self._pools.sum(axis=1), self._pools).ravel()
        return self.values(metric)

    def redrawn(self, metric: Metric) -> Array:
        """One model's figure on each bootstrap sample of its test patients."""
        return metric.of(self._redrawn_counts)

    def estimate(self, metric: Metric) -> Estimate:
        if not self.used:
            return Estimate()
        return self.around(metric, averaged(self.values(metric)), self._behind(metric))

    def around(self, metric: Metric, found: Estimate, behind: Tested) -> Estimate:
        """With an interval. `found` is this estimate of the metric, or a kindred one that borrows its precision.

        `behind` are the rows that it was taken from.
        """
        if math.isnan(value := found.mean):
            return found
        span, patients = metric.high - metric.low, metric.patients(behind, value)
        share = min(max((value - metric.low) / span, 0), 1)
        if self.bootstrap is not None and not self.is_one_model:
            if (variance := self.bootstrap_variance(metric) / span**2) > 0 and 1e-12 < share < 1 - 1e-12:
                patients = min(patients, share * (1 - share) / variance)
            rule, other = BOOTSTRAP, (value, value)
        elif not self.is_one_model:
            rule, other = QUICK, student(value, *corrected_error(self.split_values(metric), self.overlap))
        elif (percentiles := self._percentiles(metric, value)) is None:
            rule, other = ONE_MODEL, (value, value)
        else:
            return found._replace(ci_low=percentiles[0], ci_high=percentiles[1], interval=ONE_MODEL)
        low, high = (metric.low + span * end for end in wilson(share, patients))
        low, high = np.nanmin([low, other[0], value]), np.nanmax([high, other[1], value])
        return found._replace(ci_low=max(low, metric.low), ci_high=min(high, metric.high), interval=rule)

    def bootstrap_variance(self, metric: Metric) -> float:
        """With the variance that comes from the estimate's own choice of splits. NaN if the refits do not tell."""
        counts, sites = self._bootstrap_counts, self.sets if self.design.hold_out_by else math.inf
        if self._is_pooled(metric):
            totals = counts.sum(axis=1)
            variance = between_bootstraps(metric.of(totals), pseudo_values(metric, totals, counts))
        else:
            variance = between_bootstraps(defined_mean(values := metric.of(counts)), values, sites)
        own = 0.0 if self.singly is not None else corrected_error(self.split_values(metric), 0)[0]
        return variance + float(np.nan_to_num(own)) ** 2

    def pooled(self, metric: Metric) -> Estimate:
        """With the scores of several models taken as one test set: a round's, or all that left out one patient."""
        tested = self.tested if self.singly is None else self.singly
        size = self.design.folds if self.design.scheme == "kfold" else tested.sets.max(initial=0) + 1
        rounds = HeldOut(self.design, tested._replace(sets=tested.sets // size))
        if math.isnan(self.mean(metric)) and rounds.used == 1:  # as when each site has one class
            return rounds.estimate(metric)
        return self.around(metric, averaged(rounds.values(metric))._replace(undefined=0), tested)

    def _behind(self, metric: Metric) -> Tested:
        """The rows that bear on the estimate. Those of a test set with one class add nothing to an AUC, say."""
        tested = self.weighted
        if metric.is_share or (self._is_pooled(metric) and metric is not AUC):
            return tested.take(tested.weights > 0)
        return tested.take((tested.weights > 0) & ~np.isnan(metric.of(self.counts))[tested.sets])

    def _is_pooled(self, metric: Metric) -> bool:
        return self.singly is not None or (metric.needs_pooling and self.design.scheme == "kfold")

    @property
    def _pools(self) -> Array:
        size = self.design.folds if self.design.scheme == "kfold" else self.sets
        return self.counts.reshape(-1, size, *self.counts.shape[1:])

    def _percentiles(self, metric: Metric, value: float) -> tuple[float, float] | None:
        """None where Wilson's interval is better: for a share of independent cases, and with no spread to go by."""
        if metric.is_share and len(np.unique(self.tested.units)) == len(self.tested.units):
            return None
        low, high = np.nanquantile(np.append(self.redrawn(metric), value), [0.025, 0.975])
        return (low, high) if high - low > 1e-12 else None

    @cached_property
    def _used_counts(self) -> Array:
        return np.asarray(self.counts[np.unique(self.tested.sets)])

    @cached_property
    def _counts_by_patient(self) -> Array:
        """Of all the sets that the patient is in."""
        patients, patient = np.unique(self.tested.units, return_inverse=True)
        sets, members = np.divmod(np.unique(self.tested.sets * len(patients) + patient), len(patients))
        counts = np.zeros((len(patients), *self.counts.shape[1:]))
        np.add.at(counts, members, self.counts[sets])
        return counts

    @cached_property
    def _bootstrap_counts(self) -> Array:
        assert self.bootstrap is not None
        counts = count(self.bootstrap, BOOTSTRAPS * SPLITS_A_BOOTSTRAP).reshape(BOOTSTRAPS, -1, *self.counts.shape[1:])
        return counts[:, : self.sets] if self.design.scheme == "hold_out_by" else counts

    @cached_property
    def _redrawn_counts(self) -> Array:
        tested = self.tested._replace(sets=0 * self.tested.sets)
        return np.concatenate([count(tested.take(rows)) for rows in bootstrap_rows(tested.units, self.design.seed)])
