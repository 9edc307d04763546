"""Predictions for rows that the model had not seen."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from lesionflow.arrays import Array
from lesionflow.calibration import Calibration
from lesionflow.cohort import Cohort


class Tested(NamedTuple):
    """One or more test sets. Each array has an entry for each time that a row was tested."""

    labels: Array
    scores: Array  # (rows, outputs)
    calls: Array
    probabilities: Array  # (rows, outputs)
    cutoffs: Array  # with two classes, the score above which the row's model calls a case positive
    units: Array
    rows: Array  # in the cohort
    sets: Array  # the number of the test set, which is that of the model
    weights: Array

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        rows: Array,
        scores: Array,
        calls: Array,
        calibration: Calibration | None = None,
        number: int = 0,
    ) -> Self:
        """One test set, from a model's scores and own calls for `rows`. Probabilities need a calibration."""
        probabilities, cutoff = np.full(scores.shape, np.nan), None
        if calibration is not None:
            calls, probabilities = calibration.calls(scores, calls), calibration.probabilities(scores)
            cutoff = calibration.cutoff
        cutoffs, sets, weights = (np.full(len(rows), value) for value in (cutoff or 0.0, number, 1.0))
        return cls(cohort.labels[rows], scores, calls, probabilities, cutoffs, cohort.units[rows], rows, sets, weights)

    @property
    def classes(self) -> int:
        return max(int(self.scores.shape[1]), 2)

    def take(self, which: Array) -> "Tested":
        return Tested(*(values[which] for values in self))

    def one_against_rest(self, label: int) -> "Tested":
        """With two classes, `label` is 1."""
        output = [label if self.scores.shape[1] > 1 else 0]
        return self._replace(
            labels=(self.labels == label) * 1,
            scores=self.scores[:, output],
            calls=(self.calls == label) * 1,
            probabilities=self.probabilities[:, output],
        )


def pool(tests: Sequence[Tested]) -> Tested:
    return Tested(*map(np.concatenate, zip(*tests, strict=True)))
