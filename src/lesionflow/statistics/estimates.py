"""A metric over all the splits of a scheme, with the interval that suits the scheme."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lesionflow.statistics.intervals import Interval, bootstrap_rows, corrected_error, student, wilson
from lesionflow.statistics.metrics import Metric, Tested, pool

# Left-out cases are scored by models trained on each other, so they vary more than independent ones do.
REFITTING_INFLATION = 1.5  # of the variance; benchmarks/error_rates.py shows the coverage that it gives
ONE_CLASS_INFLATION = 2.5  # which class a weak model favours varies between cohorts, and hardly between left-out cases


class Estimate(NamedTuple):
    mean: float = math.nan
    sd: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    undefined: int = 0  # splits left out because the metric has no value there


def over_splits(metric: Metric, tests: Sequence[Tested], overlap: float) -> Estimate:
    values = np.array([metric.value(tested) for tested in tests])
    defined = np.flatnonzero(~np.isnan(values))
    if not len(defined):
        return Estimate(undefined=len(tests))
    values, undefined = values[defined], len(tests) - len(defined)
    if np.ptp(values) < 1e-12:  # no spread to go by, which is no certainty
        interval = _wilson(metric, values[0], tests[defined[0]])
        return Estimate(values[0], 0.0 if len(values) > 1 else math.nan, *interval, undefined)
    low, high = student(values.mean(), corrected_error(values, overlap), len(values) - 1)
    if metric.worth is not None:  # near the ceiling, or with a small class, splits agree more than the patients warrant
        floor = _wilson(metric, values.mean(), pool(tests))
        low, high = min(low, floor[0]), max(high, floor[1])
    return Estimate(values.mean(), values.std(ddof=1), max(low, metric.low), min(high, metric.high), undefined)


def over_rounds(metric: Metric, rounds: Sequence[Tested], by_fold: Estimate) -> Estimate:
    """Of each round's folds pooled. Rounds test the same patients, so the width has to come from the folds."""
    found = over_splits(metric, rounds, 0)
    if math.isnan(found.mean):
        return found
    half = np.fmax(by_fold.ci_high - by_fold.mean, by_fold.mean - by_fold.ci_low)
    floor = _wilson(metric, found.mean, pool(rounds), REFITTING_INFLATION)
    low, high = np.fmin(floor[0], found.mean - half), np.fmax(floor[1], found.mean + half)
    return found._replace(ci_low=max(low, metric.low), ci_high=min(high, metric.high))


def on_one_set(metric: Metric, tested: Tested, seed: int, inflation: float = 1.0) -> Estimate:
    """Wilson's interval for a share of independent cases, else a bootstrap over patients.

    `inflation` multiplies the variance.
    """
    value = metric.value(tested)
    if math.isnan(value):
        return Estimate(undefined=1)
    if metric.among is None or len(np.unique(tested.units)) < len(tested.units):
        redrawn = np.array([metric.value(tested.take(rows)) for rows in bootstrap_rows(tested.units, seed)])
        low, high = value + (np.nanquantile(np.append(redrawn, value), [0.025, 0.975]) - value) * math.sqrt(inflation)
        if high - low > 1e-12:
            return Estimate(value, math.nan, max(low, metric.low), min(high, metric.high))
    return Estimate(value, math.nan, *_wilson(metric, value, tested, inflation))


def left_out_inflation(metric: Metric) -> float:
    return ONE_CLASS_INFLATION if metric.of_one_class else REFITTING_INFLATION


def left_out_singly(metric: Metric, tested: Tested, in_pairs: Tested | None, seed: int) -> Estimate:
    """Leaving one case out tilts the training set against its class, which a weak model follows: on balanced noise
    it gets every case wrong. Leaving out a pair does not, so the interval spans that of `in_pairs` too.
    """
    own = on_one_set(metric, tested, seed, left_out_inflation(metric))
    if in_pairs is None or own.undefined:
        return own
    other = on_one_set(metric, in_pairs, seed, left_out_inflation(metric))
    return own._replace(ci_low=np.fmin(own.ci_low, other.ci_low), ci_high=np.fmax(own.ci_high, other.ci_high))


def _wilson(metric: Metric, value: float, tested: Tested, inflation: float = 1.0) -> Interval:
    span = metric.high - metric.low
    patients = len(np.unique(tested.units)) if metric.worth is None else metric.worth(tested, value)
    low, high = wilson((value - metric.low) / span, patients / inflation)
    return max(metric.low + span * low, metric.low), min(metric.low + span * high, metric.high)
