"""Missing values. A few are filled in each fit; a case whose measurement failed must not pass for the median case."""

from collections.abc import Sequence

import numpy as np

from lesionflow.arrays import Array
from lesionflow.errors import InputError, counted, listing
from lesionflow.reading.account import Account

FEWEST_LACKING = 5  # of a short table, most can be missing by chance
FEW_FEATURES = 10  # a model with no more cannot do without one
FEWEST_CASES = 3  # to tell an empty column from a gap


def clear_infinities(values: Array, account: Account) -> None:
    if infinite := int(np.isinf(values).sum()):
        values[np.isinf(values)] = np.nan
        account.note(f"Treated {counted(infinite, 'infinite value')} as missing.")


def usually_present(gaps: Array) -> Array:
    """The columns that at least half the cases have, of those cases that have any."""
    some = gaps[~gaps.all(axis=1)]
    return np.flatnonzero(some.sum(axis=0) <= len(some) / 2)


def unmeasured(gaps: Array, most_missing: float) -> Array:
    """`gaps` are those of one table's imaging features that are usually present."""
    lacking, width = gaps.sum(axis=1), gaps.shape[1]
    return np.asarray(
        (lacking > 0) & ((lacking == width) | ((lacking > most_missing * width) & (lacking >= FEWEST_LACKING)))
    )


def describe(values: Array, account: Account) -> None:
    if (gaps := np.isnan(values)).any():
        where = f"{counted(int(gaps.sum()), 'missing value')} in {counted(int(gaps.any(axis=0).sum()), 'feature')}"
        account.note(f"Found {where}. Each fit fills them with its training rows' median.")


def check_empty_columns(values: Array, names: Sequence[str], file: str, account: Account) -> None:
    """Of new cases. `names` has each feature's column."""
    empty = list(dict.fromkeys(names[place] for place in np.flatnonzero(np.isnan(values).all(axis=0)).tolist()))
    columns = set(names)
    if not empty or not len(values):
        return
    if len(empty) * FEW_FEATURES >= len(columns) and len(values) >= FEWEST_CASES:
        raise InputError(
            f"{file} has no value at all in {listing(empty)}. The model rests on {counted(len(columns), 'column')}, "
            "so its calls would mean little. Fill in the values, or train a model without that."
        )
    account.note(f"No case has a value in {listing(empty)}, which the model uses. The training median stands in.")
