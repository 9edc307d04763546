"""What is measured on tested rows. A figure that is undefined there is NaN."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.statistics.counts import COMPARISONS, SQUARED_ERROR, WINS, confusion, count, squared_errors
from lesionflow.statistics.tested import Tested

NOTHING = 1e-9  # what rounding leaves of a weighted count from which all was taken away


class Metric(NamedTuple):
    of: Callable[[Array], Array]  # from counts, with any leading axes
    patients: Callable[[Tested, float], float]  # that it rests on at this value, counted as independent trials
    low: float = 0.0
    high: float = 1.0
    is_share: bool = False  # of right calls
    needs_pooling: bool = False  # its denominator depends on the calls, so a mean over small test sets is biased

    def value(self, tested: Tested) -> float:
        return float(self.of(count(tested).sum(axis=0)))


def ratio(numerator: Array, denominator: Array) -> Array:
    return np.asarray(numerator / np.where(denominator > NOTHING, denominator, np.nan))


def defined_mean(values: Array) -> Array:
    """Along the last axis, of those that are not NaN."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def share_right(among: Callable[[Array, Array], Array], needs_pooling: bool = False) -> Metric:
    """`among` takes labels and calls, and marks those that it is a share of."""

    def of(counts: Array) -> Array:
        table = confusion(counts) * among(*np.indices(confusion(counts).shape[-2:]))
        return ratio(np.trace(table, axis1=-2, axis2=-1), table.sum(axis=(-2, -1)))

    def patients(tested: Tested, _: float) -> float:
        """One who is among them in half the splits counts half."""
        share = np.bincount(tested.rows, among(tested.labels, tested.calls)) / np.maximum(np.bincount(tested.rows), 1)
        most = np.zeros(tested.units.max() + 1)
        np.maximum.at(most, tested.units, share[tested.rows])
        return max(float(most.sum()), 1)

    return Metric(of, patients, is_share=True, needs_pooling=needs_pooling)


def placements(members: Array, others: Array) -> Array:
    """For each member, the share of the others that score lower; a tie counts half."""
    ordered = np.sort(others)
    return np.asarray(
        (ordered.searchsorted(members, "left") + ordered.searchsorted(members, "right")) / (2 * len(others))
    )


def _auc(counts: Array) -> Array:
    """With more than two classes, the mean over those present of each one's AUC against the rest."""
    return np.asarray(defined_mean(ratio(counts[..., WINS], counts[..., COMPARISONS])).clip(0, 1))


def _balanced_accuracy(counts: Array) -> Array:
    table = confusion(counts)
    each = ratio(np.diagonal(table, axis1=-2, axis2=-1), table.sum(axis=-1))
    return np.where((~np.isnan(each)).sum(axis=-1) > 1, defined_mean(each), np.nan)


def _f1(counts: Array) -> Array:
    (_, fp), (fn, tp) = np.moveaxis(confusion(counts), (-2, -1), (0, 1))
    return ratio(2 * tp, 2 * tp + fp + fn)


def _mcc(counts: Array) -> Array:
    """Calling every case alike scores 0: leaving such test sets out would flatter a poor model."""
    (tn, fp), (fn, tp) = np.moveaxis(confusion(counts), (-2, -1), (0, 1))
    value = ratio(tp * tn - fp * fn, np.sqrt(abs((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))))
    return np.where(np.minimum(tp + fn, tn + fp) > NOTHING, np.nan_to_num(value), np.nan)


def _brier(counts: Array) -> Array:
    return ratio(counts[..., SQUARED_ERROR].sum(axis=-1), confusion(counts).sum(axis=(-2, -1)))


def _class_patients(tested: Tested) -> Array:
    counts = np.array([np.count_nonzero(np.bincount(tested.units[tested.labels == k])) for k in range(tested.classes)])
    return np.asarray(counts[counts > 0])


def _balanced_patients(tested: Tested, _: float) -> float:
    """The errors fall mostly on the smallest class, so each class counts as if it were that small."""
    patients = _class_patients(tested)
    return float(len(patients) * patients.min())


def _auc_patients(tested: Tested, value: float) -> float:
    """From Hanley and McNeil's variance, in Newcombe's symmetric form."""
    patients = _class_patients(tested)
    return float(len(patients) ** 2 / np.sum(1 / patients)) / (2 * ((1 - value) / (2 - value) + value / (1 + value)))


def _f1_patients(tested: Tested, value: float) -> float:
    """By the delta method from the sensitivity, as if there were no false positive: a rare class often has none."""
    return max(len(np.unique(tested.units[tested.labels == 1])), 1) * 2 / (2 - value) ** 2


def _brier_patients(tested: Tested, value: float) -> float:
    """Errors that vary less than right and wrong calls do are worth more trials."""
    high, unit = min(tested.classes - 1, 2), np.unique(tested.units, return_inverse=True)[1]
    deviations = np.bincount(unit, tested.weights * (squared_errors(tested) - value)) / tested.weights.sum()
    variance = float(deviations @ deviations)
    return max(value * (high - value) / variance, len(deviations)) if variance > NOTHING else len(deviations)


OVERALL = {
    "accuracy": share_right(lambda labels, _: labels >= 0),
    "balanced_accuracy": Metric(_balanced_accuracy, _balanced_patients),
    "auc": Metric(_auc, _auc_patients),
}
TWO_CLASS = {
    "sensitivity": share_right(lambda labels, _: labels == 1),
    "specificity": share_right(lambda labels, _: labels == 0),
    "ppv": share_right(lambda _, calls: calls == 1, needs_pooling=True),
    "npv": share_right(lambda _, calls: calls == 0, needs_pooling=True),
    "f1": Metric(_f1, _f1_patients, needs_pooling=True),
    "mcc": Metric(_mcc, _balanced_patients, low=-1.0, needs_pooling=True),
}
AUC = OVERALL["auc"]


def metrics_for(classes: int) -> dict[str, Metric]:
    return OVERALL | TWO_CLASS if classes == 2 else dict(OVERALL)


def brier_metric(classes: int) -> Metric:
    return Metric(_brier, _brier_patients, high=2.0 if classes > 2 else 1.0)
