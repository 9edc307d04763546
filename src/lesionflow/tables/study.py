"""A finished study, as the tables see it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.calibration import Calibration, calibrate
from lesionflow.cohort import Cohort
from lesionflow.explaining.formula import Formula
from lesionflow.explaining.importance import Measured
from lesionflow.explaining.path import Path
from lesionflow.model.predictor import Predictor
from lesionflow.recipe import NESTED, PROTOCOLS, Method, Search
from lesionflow.search.outcome import Outcome
from lesionflow.search.selection import Pick
from lesionflow.splitting.design import WHOLE, Design, Split
from lesionflow.statistics.estimates import Estimate, left_out_singly, on_one_set, over_rounds, over_splits
from lesionflow.statistics.metrics import OVERALL, Metric, Tested, metrics_for, pool
from lesionflow.statistics.pairs import as_in_pairs

Part = Callable[[Split, Tested], Tested]


def _whole(split: Split, tested: Tested) -> Tested:
    return tested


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
    reading: dict[str, Any] = field(default_factory=dict)  # these two are kept in the models
    spectra: dict[str, Any] = field(default_factory=dict)
    external: dict[str, Cohort] = field(default_factory=dict)  # as read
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
        """What Nadeau and Bengio add to 1 / splits: test over training size, counted in patients."""
        tested = np.mean([len(np.unique(self.cohort.units[split.test])) for split in self.outer])
        ratio = float(tested / np.mean([len(np.unique(self.cohort.units[split.train])) for split in self.outer]))
        if self.design.scheme == "kfold":  # further rounds test no new patient; counting them left intervals too narrow
            return ratio + 1 / self.design.folds - 1 / len(self.outer)
        return ratio

    @property
    def pooled(self) -> bool:
        """Whether a test set is too small for figures of its own."""
        return self.design.scheme == "leave_one_out"

    @property
    def main_metrics(self) -> dict[str, Metric]:
        every = metrics_for(len(self.cohort.classes))
        return {name: every[name] for name in (*OVERALL, "sensitivity", "specificity") if name in every}

    def metric_name(self, name: str) -> str:
        """Pooled leave-one-out scores give a biased AUC, which goes by its own name."""
        return "auc_pooled" if self.pooled and name == "auc" else name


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

    def tested(self, split: Split, rows: Array) -> Tested:
        cohort, outcome, calibration = self.study.cohort, self.outcome(split), self.calibration(split)
        scores = outcome.scores[rows]
        calls, probabilities = calibration.calls(scores, outcome.calls[rows]), calibration.probabilities(scores)
        return Tested(cohort.labels[rows], scores, calls, cohort.units[rows], rows, probabilities)

    @cached_property
    def tests(self) -> list[Tested]:
        return [self.tested(split, split.test) for split in self.study.outer]

    @cached_property
    def pair_tests(self) -> list[Tested]:
        return [self.tested(split, split.test) for split in self.study.pairs]

    def estimate(self, metric: Metric, part: Part = _whole) -> Estimate:
        """Over the scheme's test sets, or over some `part` of each, such as a subgroup."""
        study = self.study
        tests, pairs = (
            [tested for tested in map(part, splits, wholes) if len(tested.rows)]
            for splits, wholes in ((study.outer, self.tests), (study.pairs, self.pair_tests))
        )
        if not tests:
            return Estimate()
        if study.pooled:
            alone = pool(tests)
            return left_out_singly(metric, alone, as_in_pairs(alone, pairs) if pairs else None, study.design.seed)
        if len(tests) == 1:
            return on_one_set(metric, tests[0], study.design.seed)
        by_split = over_splits(metric, tests, study.overlap)
        if metric.needs_pooling and study.design.scheme == "kfold":
            return over_rounds(metric, [tested for tested in self.rounds(part) if len(tested.rows)], by_split)
        return by_split

    def rounds(self, part: Part = _whole) -> Iterator[Tested]:
        """The test sets pooled so that each row is in a pool once. Hold-out splits have no such pools."""
        design, tests = self.study.design, list(map(part, self.study.outer, self.tests))
        size = design.folds if design.scheme == "kfold" else len(tests)
        if design.scheme != "holdout":
            yield from (pool(tests[start : start + size]) for start in range(0, len(tests), size))
