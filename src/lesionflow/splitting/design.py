"""The splits of a study. Each is drawn from its own random stream, so that none depends on how many there are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort, number_by_first_appearance
from lesionflow.errors import InputError
from lesionflow.splitting.dealing import classes_by_unit, deal
from lesionflow.splitting.one_of_each import one_of_each

TEST, UNUSED = -1, -2
WHOLE = "all"  # the name of the split that trains on everyone
OUTER, INNER, WHOLE_INNER, PAIRS, PAIR_INNER, SHUFFLE, BOOTSTRAP, BOOTSTRAP_INNER, SUBSETS = range(9)  # random streams


@dataclass(frozen=True)
class Design:
    scheme: str = "holdout"  # or kfold, leave_one_out, hold_out_by
    seed: int = 0
    repeats: int = 100
    test_fraction: float = 0.3
    folds: int = 10
    inner_folds: int = 10
    pairs: int = 400
    hold_out_by: str | None = None
    shuffle: int = 0  # which permutation of the labels this is; 0 is the real ones

    def without_counts(self) -> "Design":
        """What decides each single split."""
        return replace(self, repeats=0, pairs=0)

    def random(self, stream: int, index: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.shuffle, stream, index])


@dataclass(frozen=True)
class Split:
    name: str  # WHOLE, the split's number, or "pair" and a number
    folds: Array  # for each row its inner fold, or TEST, or UNUSED
    copies: Array | None = None  # in a bootstrap, how many times each row counts

    @cached_property
    def train(self) -> Array:
        return self._rows(self.folds >= 0)

    @cached_property
    def test(self) -> Array:
        return self._rows(self.folds == TEST)

    @cached_property
    def inner(self) -> list[tuple[Array, Array]]:
        """The rows to fit on and the rows to score, for each inner fold."""
        folds = self.folds[self.train]
        return [(self.train[folds != fold], self.train[folds == fold]) for fold in range(folds.max() + 1)]

    @property
    def is_pair(self) -> bool:
        return self.name.startswith("pair")

    def _rows(self, marked: Array) -> Array:
        return np.flatnonzero(marked) if self.copies is None else np.repeat(np.flatnonzero(marked), self.copies[marked])


class SplitSize(NamedTuple):
    train_rows: int
    inner_folds: int
    train_patients: int


def draw_splits(design: Design, cohort: Cohort) -> Iterator[Split]:
    """The whole cohort, then each outer split, then any sets with one patient of each class."""
    for name, test, stream in _test_sets(design, cohort):
        yield with_inner_folds(name, test, design, cohort, design.random(*stream))


def split_sizes(design: Design, cohort: Cohort) -> dict[str, SplitSize]:
    """Without dealing the inner folds. It refuses a class that is too small, as `draw_splits` does."""
    trained = {name: _training_rows(name, test, design, cohort) for name, test, _ in _test_sets(design, cohort)}
    return {
        name: SplitSize(int(train.sum()), folds, len(np.unique(cohort.units[train])))
        for name, (train, folds) in trained.items()
    }


def whole_split(design: Design, cohort: Cohort) -> Split:
    return with_inner_folds(WHOLE, np.zeros(len(cohort.labels), bool), design, cohort, design.random(WHOLE_INNER, 0))


def _test_sets(design: Design, cohort: Cohort) -> Iterator[tuple[str, Array, tuple[int, int]]]:
    """Each split's name, its test rows, and the random stream of its inner folds."""
    _check_class_sizes(design, cohort)
    yield WHOLE, np.zeros(len(cohort.labels), bool), (WHOLE_INNER, 0)
    for index, test in enumerate(draw_tests(design, cohort)):
        yield str(index), test, (INNER, index)
    if design.scheme == "leave_one_out":
        for index, units in enumerate(left_out_sets(design, cohort)):
            yield f"pair{index}", np.isin(cohort.units, units), (PAIR_INNER, index)


def left_out_sets(design: Design, cohort: Cohort) -> Array:
    """For each set, the unit that stands for each class."""
    sets = one_of_each(classes_by_unit(cohort.units, cohort.labels), design.pairs, design.random(PAIRS, 0))
    if not len(sets):
        smallest = int(_units_by_class(cohort.units, cohort.labels, len(cohort.classes)).argmin())
        raise _too_small(cohort, smallest, "leaving out a patient of each class leaves fewer than 2 to tune on")
    return sets[:, np.argsort(np.argsort(np.unique(cohort.labels, return_index=True)[1]))]


def draw_tests(design: Design, cohort: Cohort) -> Iterator[Array]:
    """Which rows each outer split tests."""
    held = classes_by_unit(cohort.units, cohort.labels)
    if design.scheme == "holdout":
        shares = np.array([1 - design.test_fraction, design.test_fraction])
        for repeat in range(design.repeats):
            yield deal(held, shares, design.random(OUTER, repeat))[cohort.units] == 1
    elif design.scheme == "kfold":
        for repeat in range(design.repeats):
            parts = deal(held, np.ones(design.folds), design.random(OUTER, repeat))[cohort.units]
            yield from (parts == fold for fold in range(design.folds))
    else:
        by_site = design.scheme == "hold_out_by"
        blocks = number_by_first_appearance(cohort.annotation(design.hold_out_by)) if by_site else cohort.units
        if blocks.max() == 0:
            raise InputError(f"evaluation.hold_out_by: column {design.hold_out_by!r} has a single value.")
        yield from (blocks == block for block in range(blocks.max() + 1))


def _training_rows(
    name: str, test: Array, design: Design, cohort: Cohort, among: Array | bool = True
) -> tuple[Array, int]:
    """And how many inner folds they allow."""
    train = among & ~np.isin(cohort.units, cohort.units[test])  # a patient seen at the held-out site is not trained on
    counts = _units_by_class(cohort.units[train], cohort.labels[train], len(cohort.classes))
    if counts.min() < 2:
        where = "the cohort" if name == WHOLE else f"the training part of split {name}"
        if design.scheme == "hold_out_by" and test.any():
            site = cohort.annotations[str(design.hold_out_by)][test.argmax()]
            where = f"the cohort without {design.hold_out_by} {site!r}"
        raise _too_small(cohort, int(counts.argmin()), f"{where} has {counts.min()} of it, and tuning needs 2")
    return train, int(min(design.inner_folds, counts.min()))


def with_inner_folds(
    name: str, test: Array, design: Design, cohort: Cohort, random: np.random.Generator, among: Array | bool = True
) -> Split:
    """It trains on the rows `among` the cohort's whose patient is not tested."""
    train, count = _training_rows(name, test, design, cohort, among)
    units, labels = number_by_first_appearance(cohort.units[train]), cohort.labels[train]
    folds = np.where(test, TEST, UNUSED).astype(np.int16)
    shares, held = np.ones(count), classes_by_unit(units, labels)
    for _ in range(20):  # patients with several classes can leave one class all in one fold
        folds[train] = deal(held, shares, random)[units]
        spans = _units_by_class(folds[train], labels, len(cohort.classes))
        if spans.min() >= 2:
            return Split(name, folds)
    raise _too_small(cohort, int(spans.argmin()), "its patients cannot be spread over two inner folds")


def _units_by_class(units: Array, labels: Array, classes: int) -> Array:
    return np.bincount(np.unique(units.astype(np.int64) * classes + labels) % classes, minlength=classes)


def _check_class_sizes(design: Design, cohort: Cohort) -> None:
    counts = _units_by_class(cohort.units, cohort.labels, len(cohort.classes))
    least = max(design.folds, 3) if design.scheme == "kfold" else 3
    if counts.min() < least:
        remedy = " (or fewer evaluation.folds)" if counts.min() >= 3 else ""
        small = ", ".join(f"{cohort.classes[c]!r} has {counts[c]}" for c in np.flatnonzero(counts < least))
        raise InputError(
            f"Too few cases to split: class {small}, and each class needs {least} {_unit_name(cohort)}{remedy}. "
            f"{_joined(cohort)}"
            "Add cases, or merge or leave out classes with data.classes."
        )


def _too_small(cohort: Cohort, label: int, why: str) -> InputError:
    return InputError(
        f"Class {cohort.classes[label]!r} has too few {_unit_name(cohort)} to split: {why}. {_joined(cohort)}"
        "Hold out less, add cases, or merge or leave out classes with data.classes."
    )


def _joined(cohort: Cohort) -> str:
    """Why there are fewer patients than the user counts."""
    written, units = len(set(cohort.patients or cohort.ids)), len(np.unique(cohort.units))
    return (
        f"Rows with identical features joined {written} {'patients' if cohort.patients else 'cases'} into {units}: "
        "look for copied rows, or set data.split_identical_rows if they really are other patients. "
    ) * (units < written)


def _unit_name(cohort: Cohort) -> str:
    return "patients" if cohort.patients else "distinct cases"
