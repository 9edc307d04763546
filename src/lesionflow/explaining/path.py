"""How a sparse final model's terms come in as its penalty falls, and what tuning saw along the way."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers import classifier_of
from lesionflow.features.folds import OUTER
from lesionflow.search.selection import Pick

if TYPE_CHECKING:
    from lesionflow.search.resample import Resampler


class Path(NamedTuple):
    """Along the ladder, with the other axes at their chosen values."""

    weights: Array  # (rungs, outputs, columns), on the standardised columns
    picked: Array  # the feature behind each column
    scores: Array  # by rung: the tuning metric's mean over the inner folds
    errors: Array  # and its standard error


def path_of(resampler: "Resampler", picks: Sequence[Pick]) -> Path | None:
    """None unless the model is one sparse classifier, tuned along its ladder, on features and not components."""
    from lesionflow.search.grid import count_fold  # these two are slow to import, and the tables do without
    from lesionflow.search.tally import Tally

    (index, cell), folds, width = picks[0], resampler.folds, resampler.members[picks[0]].width
    search = resampler.method.searches[index]
    classifier = classifier_of(search)
    if len(picks) > 1 or len(search.rungs) < 2 or not classifier.SPARSE:
        return None
    if not len((whole := folds.get(search.view, OUTER, cell.k)).picked):
        return None
    train, fitting = whole.train[:, :width], classifier.keeping(whole.bypassed)
    fits = fitting.fit_ladder(train, whole.labels, search.setting(cell), search.rungs)
    every, each, metric = Tally(), [], resampler.method.metric
    for fold in folds.inner(search.view, cell.k):
        counts = count_fold(search, [search.locate(cell)[0]], folds.cohort.labels, False, fold).counts[:, 0]
        every.add_counts(counts, labels := folds.cohort.labels[fold.test_rows])
        if len(np.unique(labels)) > 1:
            each.append(Tally().add_counts(counts, labels).mean(metric))
    errors = np.std(each, axis=0, ddof=1) / np.sqrt(len(each)) if len(each) > 1 else np.full(len(fits), np.nan)
    return Path(np.array([fit.state["weights"] for fit in fits]), whole.picked[:width], every.mean(metric), errors)
