"""Where background and gain make all wavenumbers near-copies, importance swaps the bands alone, by windows."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort, number_by_first_appearance
from lesionflow.spectra import emsc

FEWEST_WAVENUMBERS = 30
WINDOWS = 20
GOLDEN = 0.618  # its multiples spread evenly between whole numbers
BACKGROUND = {"emsc_degree": 6}


def are_swamped(cohort: Cohort, features: Array, groups: Array) -> bool:
    """Whether most wavenumbers fall in one group."""
    own = groups[features < len(cohort.wavenumbers or ())]
    return len(own) >= FEWEST_WAVENUMBERS and bool(np.bincount(own).max() > len(own) / 2)


def in_windows(cohort: Cohort, features: Array, groups: Array, split: int) -> Array:
    """The groups, with the wavenumbers in windows instead. Their edges move from split to split."""
    count = len(cohort.wavenumbers or ())
    windows = (features * WINDOWS / count + split * GOLDEN % 1).astype(int)
    return number_by_first_appearance(np.where(features < count, -1 - windows, groups))


def with_donors_bands(cohort: Cohort, train: Array, tested: Array, donors: Array) -> Array:
    """The donors' rows, each put on the background and gain of the row that it is given to."""
    axis = np.array(cohort.wavenumbers)
    reference = emsc.fit_reference(cohort.features[train], axis)
    (own, gains), (bands, _) = (
        emsc.separate(cohort.features[rows], axis, reference, BACKGROUND) for rows in (tested, donors)
    )
    given = cohort.features[donors]
    given[:, : len(axis)] = (cohort.features[tested] + gains * (bands - own))[:, : len(axis)]
    return given
