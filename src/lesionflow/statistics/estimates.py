"""A metric over all the splits of a scheme, with the interval that suits the scheme."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lesionflow.statistics.intervals import Interval, bootstrap_rows, corrected_error, student, wilson
from lesionflow.statistics.metrics import Metric, Tested

REFITTING_INFLATION = 1.0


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
    return Estimate(values.mean(), values.std(ddof=1), max(low, metric.low), min(high, metric.high), undefined)


def on_one_set(metric: Metric, tested: Tested, seed: int) -> Estimate:
    """Wilson's interval for a share of independent cases, else a bootstrap over patients."""
    value = metric.value(tested)
    if math.isnan(value):
        return Estimate(undefined=1)
    if metric.among is None or len(np.unique(tested.units)) < len(tested.units):
        redrawn = np.array([metric.value(tested.take(rows)) for rows in bootstrap_rows(tested.units, seed)])
        low, high = np.nanquantile(np.append(redrawn, value), [0.025, 0.975])
        if low < high:
            return Estimate(value, math.nan, low, high)
    return Estimate(value, math.nan, *_wilson(metric, value, tested))


def _wilson(metric: Metric, value: float, tested: Tested) -> Interval:
    span = metric.high - metric.low
    if math.isinf(span):
        return math.nan, math.nan
    patients = len(np.unique(tested.units if metric.among is None else tested.units[metric.among(tested)]))
    low, high = wilson((value - metric.low) / span, patients)
    return max(metric.low + span * low, metric.low), min(metric.low + span * high, metric.high)
