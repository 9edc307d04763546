"""What is measured on one set of tested rows. A figure that is undefined there is NaN."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array


class Tested(NamedTuple):
    labels: Array
    scores: Array  # (rows, outputs)
    calls: Array
    units: Array
    rows: Array  # in the cohort
    probabilities: Array  # (rows, outputs)

    def take(self, which: Array) -> "Tested":
        return Tested(*(values[which] for values in self))

    def one_against_rest(self, label: int) -> "Tested":
        """With two classes, `label` is 1."""
        output = [label if self.scores.shape[1] > 1 else 0]
        labels, calls = (self.labels == label) * 1, (self.calls == label) * 1
        return Tested(labels, self.scores[:, output], calls, self.units, self.rows, self.probabilities[:, output])


def pool(tests: Sequence[Tested]) -> Tested:
    return Tested(*map(np.concatenate, zip(*tests, strict=True)))


class Metric(NamedTuple):
    value: Callable[[Tested], float]
    among: Callable[[Tested], Array] | None = None  # set for a share of right calls: the rows it is a share of
    low: float = 0.0
    high: float = 1.0
    worth: Callable[[Tested, float], float] | None = None  # of the patients at this value, in independent trials
    needs_pooling: bool = False  # its denominator depends on the calls, so a mean over small test sets is biased
    of_one_class: bool = False


def share_right(among: Callable[[Tested], Array]) -> Metric:
    def value(tested: Tested) -> float:
        rows = among(tested)
        return _ratio(np.count_nonzero(rows & (tested.calls == tested.labels)), np.count_nonzero(rows))

    return Metric(value, among, worth=lambda tested, _: len(np.unique(tested.units[among(tested)])))


def placements(members: Array, others: Array) -> Array:
    """For each member, the share of the others that score lower; a tie counts half."""
    ordered = np.sort(others)
    return np.asarray(
        (ordered.searchsorted(members, "left") + ordered.searchsorted(members, "right")) / (2 * len(others))
    )


def auc(tested: Tested) -> float:
    """With more than two classes, the mean over those present of each one's AUC against the rest."""
    present = np.unique(tested.labels)
    if len(present) < 2:
        return math.nan
    if tested.scores.shape[1] > 1:
        return float(np.mean([auc(tested.one_against_rest(label)) for label in present]))
    return float(placements(tested.scores[tested.labels == 1, 0], tested.scores[tested.labels == 0, 0]).mean())


def balanced_accuracy(tested: Tested) -> float:
    sizes, right = np.bincount(tested.labels), np.bincount(tested.labels, tested.calls == tested.labels)
    return float(np.mean(right[sizes > 0] / sizes[sizes > 0])) if np.count_nonzero(sizes) > 1 else math.nan


def confusion(tested: Tested, classes: int) -> Array:
    """Counts by [label, call]."""
    return np.bincount(tested.labels * classes + tested.calls, minlength=classes**2).reshape(classes, classes)


def f1(tested: Tested) -> float:
    (_, fp), (fn, tp) = confusion(tested, 2).tolist()
    return _ratio(2 * tp, 2 * tp + fp + fn)


def mcc(tested: Tested) -> float:
    (tn, fp), (fn, tp) = confusion(tested, 2).tolist()
    return _ratio(tp * tn - fp * fn, math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


def _class_patients(tested: Tested) -> Array:
    return np.array([len(np.unique(tested.units[tested.labels == label])) for label in np.unique(tested.labels)])


def _balanced_worth(tested: Tested, value: float) -> float:
    """The errors fall mostly on the smallest class, so each class counts as if it were that small."""
    patients = _class_patients(tested)
    return float(len(patients) * patients.min())


def _auc_worth(tested: Tested, value: float) -> float:
    """From Hanley and McNeil's variance, in Newcombe's symmetric form."""
    patients = _class_patients(tested)
    return float(len(patients) ** 2 / np.sum(1 / patients)) / (2 * ((1 - value) / (2 - value) + value / (1 + value)))


def _f1_worth(tested: Tested, value: float) -> float:
    """By the delta method from the sensitivity, as if there were no false positive: a rare class often has none."""
    return len(np.unique(tested.units[tested.labels == 1])) * 2 / (2 - value) ** 2


def _ratio(numerator: float | np.integer, denominator: float | np.integer) -> float:
    return float(numerator / denominator) if denominator else math.nan


OVERALL = {
    "accuracy": share_right(lambda tested: np.ones(len(tested.labels), bool)),
    "balanced_accuracy": Metric(balanced_accuracy, worth=_balanced_worth),
    "auc": Metric(auc, worth=_auc_worth),
}
TWO_CLASS = {
    "sensitivity": share_right(lambda tested: tested.labels == 1)._replace(of_one_class=True),
    "specificity": share_right(lambda tested: tested.labels == 0)._replace(of_one_class=True),
    "ppv": share_right(lambda tested: tested.calls == 1)._replace(needs_pooling=True),
    "npv": share_right(lambda tested: tested.calls == 0)._replace(needs_pooling=True),
    "f1": Metric(f1, worth=_f1_worth, needs_pooling=True),
    "mcc": Metric(mcc, low=-1.0, worth=_balanced_worth, needs_pooling=True),
}


def metrics_for(classes: int) -> dict[str, Metric]:
    return OVERALL | TWO_CLASS if classes == 2 else dict(OVERALL)
