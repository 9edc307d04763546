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

TEST, UNUSED = -1, -2
WHOLE = "all"  # the name of the split that trains on everyone
OUTER, INNER, WHOLE_INNER, PAIRS, PAIR_INNER, SHUFFLE = range(6)  # random streams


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

    @cached_property
    def train(self) -> Array:
        return np.flatnonzero(self.folds >= 0)

    @cached_property
    def test(self) -> Array:
        return np.flatnonzero(self.folds == TEST)

    @cached_property
    def inner(self) -> list[tuple[Array, Array]]:
        """The rows to fit on and the rows to score, for each inner fold."""
        folds = self.folds[self.train]
        return [(self.train[folds != fold], self.train[folds == fold]) for fold in range(folds.max() + 1)]

    @property
    def is_pair(self) -> bool:
        return self.name.startswith("pair")


class SplitSize(NamedTuple):
    train_rows: int
    inner_folds: int


def draw_splits(design: Design, cohort: Cohort) -> Iterator[Split]:
    """The whole cohort, then each outer split, then any pairs."""
    for name, test, stream in _test_sets(design, cohort):
        yield _with_inner_folds(name, test, design, cohort, design.random(*stream))


def split_sizes(design: Design, cohort: Cohort) -> dict[str, SplitSize]:
    """Without dealing the inner folds. It refuses a class that is too small, as `draw_splits` does."""
    trained = {name: _training_rows(name, test, design, cohort) for name, test, _ in _test_sets(design, cohort)}
    return {name: SplitSize(int(train.sum()), folds) for name, (train, folds) in trained.items()}


def whole_split(design: Design, cohort: Cohort) -> Split:
    return _with_inner_folds(WHOLE, np.zeros(len(cohort.labels), bool), design, cohort, design.random(WHOLE_INNER, 0))


def _test_sets(design: Design, cohort: Cohort) -> Iterator[tuple[str, Array, tuple[int, int]]]:
    """Each split's name, its test rows, and the random stream of its inner folds."""
    held = classes_by_unit(cohort.units, cohort.labels)
    _check_class_sizes(design, cohort)
    yield WHOLE, np.zeros(len(cohort.labels), bool), (WHOLE_INNER, 0)
    for index, test in enumerate(_test_rows(design, cohort, held)):
        yield str(index), test, (INNER, index)
    if design.scheme == "leave_one_out" and len(cohort.classes) == 2:
        for index, pair in zip(range(design.pairs), _pairs(design, held), strict=False):
            yield f"pair{index}", np.isin(cohort.units, pair), (PAIR_INNER, index)


def _test_rows(design: Design, cohort: Cohort, held: Array) -> Iterator[Array]:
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


def _pairs(design: Design, held: Array) -> Iterator[tuple[int, int]]:
    """Every pair of a unit of each class, once, in an order that uses the units evenly."""
    random = design.random(PAIRS, 0)
    first, second = (random.permutation(np.flatnonzero(column)) for column in held.T)
    period = int(np.lcm(len(first), len(second)))
    seen = set()
    for index in range(len(first) * len(second)):
        a, b = int(first[index % len(first)]), int(second[(index + index // period) % len(second)])
        if a != b and (b, a) not in seen:
            seen.add((a, b))
            yield a, b


def _training_rows(name: str, test: Array, design: Design, cohort: Cohort) -> tuple[Array, int]:
    """And how many inner folds they allow."""
    train = ~np.isin(cohort.units, cohort.units[test])  # a patient seen at the held-out site is not trained on
    counts = _units_by_class(cohort.units[train], cohort.labels[train], len(cohort.classes))
    if counts.min() < 2:
        where = "the cohort" if name == WHOLE else f"the training part of split {name}"
        if design.scheme == "hold_out_by" and test.any():
            site = cohort.annotations[str(design.hold_out_by)][test.argmax()]
            where = f"the cohort without {design.hold_out_by} {site!r}"
        raise _too_small(cohort, int(counts.argmin()), f"{where} has {counts.min()} of it, and tuning needs 2")
    return train, int(min(design.inner_folds, counts.min()))


def _with_inner_folds(name: str, test: Array, design: Design, cohort: Cohort, random: np.random.Generator) -> Split:
    train, count = _training_rows(name, test, design, cohort)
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
