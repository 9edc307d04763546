"""Splits that test the same patients on models trained on fewer and fewer of the others."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.errors import InputError
from lesionflow.splitting.dealing import classes_by_unit, strata
from lesionflow.splitting.design import SUBSETS, Design, Split, draw_tests, with_inner_folds

SHARES = (2 / 9, 3 / 9, 5 / 9, 7 / 9, 1)  # of the training patients: with ten folds, 20 to 90% of the cohort
TEST_SETS = 50


def curve_design(design: Design, cohort: Cohort) -> Design:
    """Rounds of k-fold, unless sites are held out."""
    if design.scheme == "hold_out_by":
        return design
    folds = int(min(10, classes_by_unit(cohort.units, cohort.labels).sum(axis=0).min()))
    return Design("kfold", design.seed, math.ceil(TEST_SETS / folds), folds=folds, inner_folds=design.inner_folds)


def curve_splits(design: Design, cohort: Cohort) -> Iterator[tuple[int, Iterator[Split]]]:
    """For each test set, a split for each share. They are named by their number among all."""
    alike = strata(classes_by_unit(cohort.units, cohort.labels))

    def splits(number: int, test: Array) -> Iterator[Split]:
        random = design.random(SUBSETS, number)
        queues = [random.permutation(np.setdiff1d(units, cohort.units[test])) for units in alike]
        for index, share in enumerate(SHARES, number * len(SHARES)):
            kept = np.concatenate([queue[: round(share * len(queue))] for queue in queues])
            with suppress(InputError):  # a class is too small to tune on
                yield with_inner_folds(str(index), test, design, cohort, random, np.isin(cohort.units, kept))

    return ((number, splits(number, test)) for number, test in enumerate(draw_tests(design, cohort)))
