"""A finished study, as the tables see it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.calibration import Calibration, calibrate
from lesionflow.cohort import TEST_SET, Cohort
from lesionflow.explaining.formula import Formula
from lesionflow.explaining.importance import Measured
from lesionflow.explaining.path import Path
from lesionflow.model.predictor import Predictor
from lesionflow.recipe import NESTED, PROTOCOLS, Method, Search
from lesionflow.search.outcome import Outcome
from lesionflow.search.selection import Pick
from lesionflow.splitting.design import WHOLE, Design, Split, left_out_sets
from lesionflow.statistics.held_out import HeldOut
from lesionflow.statistics.metrics import OVERALL, Metric, metrics_for
from lesionflow.statistics.tested import Tested, pool
from lesionflow.statistics.variance import overlap


def role_of(name: str) -> tuple[str, str]:
    """Of one of a study's `external`: the word that its files start with, and its name in them."""
    return ("test", "test") if name == TEST_SET else ("external", name)


@dataclass(frozen=True)
class MethodResults:
    name: str
    method: Method
    picks: dict[str, list[Pick]]  # by split: what its own search chose
    deepest: dict[str, dict[int, int]]  # by split and tuned search: the largest k that an inner fold used
    outcomes: dict[tuple[str, str], Outcome]  # by split and protocol
    grid: dict[int, Array]  # by search: the whole cohort's score for each cell
    predictor: Predictor  # the final one
    shuffles: list[tuple[float, int]]  # the permutation test's AUC and number of splits, the real labels' first
    rising: dict[str, list[list[str]]] = field(default_factory=dict)  # by split and pick: see `rising_axes`
    bootstrap: Tested | None = None  # the predictions of the bootstrap's refits
    learning_curve: Tested | None = None  # and of the learning curve's
    importance: list[Measured] = field(default_factory=list)  # of the nested models, on some of the splits
    formula: Formula | None = None  # of the final model, if it is linear
    path: Path | None = None  # and if it is sparse

    def chosen(self, split: str, protocol: str = NESTED) -> list[Pick]:
        """The cells that were fitted on the split's training rows, each with the k that its fit used."""
        picks, outcome = self.picks[split if protocol == NESTED else WHOLE], self.outcomes[split, protocol]
        return [Pick(index, cell._replace(k=k)) for (index, cell), k in zip(picks, outcome.kept, strict=True)]

    def searched(self, split: str, index: int) -> Search:
        """A search as the split's inner folds ran it."""
        if index in self.deepest[split]:
            return self.method.searches[index].cut_to(self.deepest[split][index])
        kept = zip(self.picks[split], self.outcomes[split, NESTED].inner_kept, strict=True)  # it kept every cell
        return self.method.searches[index].cut_to(max(k for pick, k in kept if pick.search == index))


@dataclass(frozen=True)
class Study:
    cohort: Cohort
    design: Design
    splits: list[Split]
    methods: list[MethodResults]
    operating_point: str | dict[str, Any] = "classifier"
    subgroups: Sequence[str] = ()
    patient_score: str = "mean"
    reading: dict[str, Any] = field(default_factory=dict)  # these two are kept in the models
    spectra: dict[str, Any] = field(default_factory=dict)
    external: dict[str, Cohort] = field(default_factory=dict)  # as read, with any test set as TEST_SET
    examples: Array | None = None  # the cohort's `example_rows` before the steps for spectra

    @cached_property
    def outer(self) -> list[Split]:
        return [split for split in self.splits if split.name != WHOLE and not split.is_pair]

    @cached_property
    def pairs(self) -> list[Split]:
        return [split for split in self.splits if split.is_pair]

    @cached_property
    def runs(self) -> list["Run"]:
        return [Run(self, results, protocol) for results in self.methods for protocol in PROTOCOLS]

    @property
    def nested(self) -> list["Run"]:
        return [run for run in self.runs if run.protocol == NESTED]

    @property
    def scored_classes(self) -> list[tuple[int, str]]:
        """The classes that have a score: the positive one, or all if there are more than two."""
        return list(enumerate(self.cohort.classes))[len(self.cohort.classes) == 2 :]

    @cached_property
    def overlap(self) -> float:
        sizes = [[len(np.unique(self.cohort.units[rows])) for rows in (s.test, s.train)] for s in self.outer]
        return overlap(self.design, *np.mean(sizes, axis=0))

    @cached_property
    def stand_ins(self) -> Array:
        """For each of `pairs`, the unit that stands for each class."""
        return left_out_sets(self.design, self.cohort)

    @property
    def pooled(self) -> bool:
        """Whether a test set is too small for figures of its own."""
        return self.design.scheme == "leave_one_out"

    @property
    def main_metrics(self) -> dict[str, Metric]:
        every = metrics_for(len(self.cohort.classes))
        return {name: every[name] for name in (*OVERALL, "sensitivity", "specificity") if name in every}


@dataclass(frozen=True)
class Run:
    """One method under one protocol."""

    study: Study
    results: MethodResults
    protocol: str
    calibrations: dict[str, Calibration] = field(default_factory=dict)  # by split, as they are needed

    @property
    def key(self) -> dict[str, Any]:
        return {"method": self.results.name, "protocol": self.protocol}

    def outcome(self, split: Split) -> Outcome:
        return self.results.outcomes[split.name, self.protocol]

    def calibration(self, split: Split) -> Calibration:
        if split.name not in self.calibrations:
            scores, labels = self.outcome(split).inner[split.train], self.study.cohort.labels[split.train]
            self.calibrations[split.name] = calibrate(scores, labels, self.study.operating_point)
        return self.calibrations[split.name]

    def tested(self, split: Split, rows: Array, number: int = 0) -> Tested:
        outcome, cohort = self.outcome(split), self.study.cohort
        return Tested.of(cohort, rows, outcome.scores[rows], outcome.calls[rows], self.calibration(split), number)

    @cached_property
    def tests(self) -> list[Tested]:
        return [self.tested(split, split.test, number) for number, split in enumerate(self.study.outer)]

    @cached_property
    def pair_tests(self) -> list[Tested]:
        """A patient's rows count only for the class that they stand for, so that all rows count equally often."""
        tests = [self.tested(split, split.test, number) for number, split in enumerate(self.study.pairs)]
        return [t._replace(weights=1.0 * (t.units == self.study.stand_ins[t.sets, t.labels])) for t in tests]

    @cached_property
    def held_out(self) -> HeldOut:
        """`tuned_once` is not refitted in the bootstrap, and borrows the nested variance."""
        study, singly = self.study, pool(self.tests)
        if study.pooled:
            tests = self.pair_tests
            return HeldOut(study.design, pool(tests), len(tests), study.overlap, self.results.bootstrap, singly)
        return HeldOut(study.design, singly, len(self.tests), study.overlap, self.results.bootstrap)
