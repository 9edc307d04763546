"""The permutation test of the whole nested procedure."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lesionflow.cohort import Cohort
from lesionflow.recipe import Method
from lesionflow.search.resample import Resampler
from lesionflow.search.selection import select
from lesionflow.search.tuning import remembering_folds, search_method
from lesionflow.splitting.design import WHOLE, Design, draw_splits
from lesionflow.splitting.shuffling import shuffled
from lesionflow.statistics.metrics import Tested, auc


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
        folds, rows = remembering_folds(method, cohort, split), split.test
        searched = search_method(method, folds)
        picks = select(method, searched)
        resampler = Resampler(method, picks, folds)
        scores = resampler.outcome(picks).scores[rows]
        values.append(auc(Tested(cohort.labels[rows], scores, rows, cohort.units[rows], rows, scores)))
        fits += resampler.fits + sum(found.capped.size for found in searched.values()) * len(split.inner)
        capped += resampler.capped + sum(int(found.capped.sum()) for found in searched.values())
    defined = [value for value in values if not np.isnan(value)]
    return Statistic(float(np.mean(defined)) if defined else np.nan, len(values), fits, capped)
