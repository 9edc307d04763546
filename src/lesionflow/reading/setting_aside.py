"""Telling a fixed test set's rows from the training rows of the same files."""

from itertools import pairwise

import numpy as np

from lesionflow.arrays import Array
from lesionflow.config.data import listed
from lesionflow.config.external import SetAsideConfig
from lesionflow.errors import InputError, listing, suggestion
from lesionflow.reading.grid import Spectra
from lesionflow.reading.records import Records
from lesionflow.reading.spelling import level_key


def column_of(test_set: SetAsideConfig | None) -> list[str]:
    return [test_set.column] if test_set else []


def training_spectra(records: Records, test_set: SetAsideConfig | None) -> list[Spectra]:
    """The groups of spectra that have a training row. Only their axes decide the study's."""
    aside, starts = set_aside(records, test_set), np.cumsum([0, *(len(part.values) for part in records.spectra)])
    return [part for part, ends in zip(records.spectra, pairwise(starts), strict=True) if not aside[slice(*ends)].all()]


def set_aside(records: Records, test_set: SetAsideConfig | None) -> Array:
    """Whether each record is in the test set."""
    if test_set is None:
        return np.zeros(len(records), bool)
    cells = records.column(test_set.column, "evaluation.test_set.column")
    keys = [level_key(cell) for cell in cells]
    for value in listed(test_set.value):
        if level_key(value) not in keys:
            hint = suggestion(value, sorted(set(cells)))
            raise InputError(f"evaluation.test_set: no row has {value!r} in the column {test_set.column!r}. {hint}")
    if (aside := np.isin(keys, [level_key(value) for value in listed(test_set.value)])).all():
        raise InputError(
            f"evaluation.test_set: every row has {listing(listed(test_set.value))} in the column "
            f"{test_set.column!r}, so none is left to train on."
        )
    return aside
