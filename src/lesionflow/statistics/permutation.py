"""The permutation test of the whole nested procedure."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lesionflow.cohort import Cohort
from lesionflow.recipe import Method
from lesionflow.splitting.design import WHOLE, Design, draw_splits
from lesionflow.splitting.shuffling import shuffled
from lesionflow.statistics.metrics import AUC
from lesionflow.statistics.refitting import refit


class Statistic(NamedTuple):
    auc: float
    splits: int
    fits: int
    capped: int


def nested_auc(method: Method, cohort: Cohort, design: Design, shuffle: int) -> Statistic:
    """The mean nested AUC with the labels shuffled and the splits drawn anew. Shuffle 0 is the real labels."""
    design = replace(design, shuffle=shuffle)
    cohort, values, fits, capped = shuffled(cohort, design), [], 0, 0
    for split in draw_splits(design, cohort):
        if split.name == WHOLE:
            continue
        found = refit(method, cohort, split)
        values.append(AUC.value(found.tested))
        fits, capped = fits + found.fits, capped + found.capped
    defined = [value for value in values if not np.isnan(value)]
    return Statistic(float(np.mean(defined)) if defined else np.nan, len(values), fits, capped)
