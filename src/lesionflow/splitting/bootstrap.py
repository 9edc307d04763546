"""The splits of the bootstrap of the whole procedure (Cai et al., "Bootstrapping the Cross-Validation Estimate")."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort, number_by_first_appearance
from lesionflow.errors import InputError
from lesionflow.splitting.dealing import classes_by_unit, deal, strata
from lesionflow.splitting.design import BOOTSTRAP, BOOTSTRAP_INNER, Design, Split, with_inner_folds

BOOTSTRAPS, SPLITS_A_BOOTSTRAP = 100, 10
DISTINCT = 0.632  # the share of the patients that a bootstrap draws at all


def training_share(design: Design) -> float:
    """Of the patients in a bootstrap's split: more than the scheme's, since copies teach less than other patients."""
    own = {"holdout": 1 - design.test_fraction, "kfold": 1 - 1 / design.folds}.get(design.scheme, 0.9)
    own = min(own, 0.9)
    shares = np.linspace(own, 0.95, 501)
    loss = (own / (DISTINCT * shares) - 1) ** 2 + (1 - DISTINCT) * ((1 - own) / (1 - shares) - 1) ** 2
    return float(shares[loss.argmin()])


def draw_bootstrap(design: Design, cohort: Cohort, number: int) -> tuple[Array, list[Array]]:
    """How many copies there are of each row, and which rows each split tests.

    Patients are drawn within their class. It is the original patients that are split, so copies stay together.
    """
    held, random = classes_by_unit(cohort.units, cohort.labels), design.random(BOOTSTRAP, number)
    drawn = np.concatenate([random.choice(alike, len(alike)) for alike in strata(held)])
    copies = np.bincount(drawn, minlength=len(held))[cohort.units]
    if design.scheme == "hold_out_by":
        sites = number_by_first_appearance(cohort.annotation(design.hold_out_by))
        return copies, [sites == site for site in random.permutation(sites.max() + 1)[:SPLITS_A_BOOTSTRAP]]
    shares = np.array([training_share(design), 1 - training_share(design)])
    return copies, [deal(held, shares, random)[cohort.units] == 1 for _ in range(SPLITS_A_BOOTSTRAP)]


def bootstrap_splits(design: Design, cohort: Cohort, number: int) -> Iterator[Split]:
    """Named by their number among all. One is skipped if it tests nobody, or has too few of a class to tune on."""
    copies, tests = draw_bootstrap(design, cohort, number)
    for index, test in enumerate(tests, number * SPLITS_A_BOOTSTRAP):
        if copies[test].any():
            with suppress(InputError):
                random = design.random(BOOTSTRAP_INNER, index)
                yield replace(with_inner_folds(str(index), test, design, cohort, random, copies > 0), copies=copies)
