"""The `pca_svm` search beside the careful LIBSVM loop on simulated cohorts of many shapes, in CPU time.

    python benchmarks/shapes.py [NAME ...]

Each is timed on one inner fold of a 70/30 split, in a process set up as a job's is. Past 1,000 rows
both sides solve a sample of the (k, gamma) points, each with the whole C ladder, and that part is scaled to the grid.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import numpy as np
import peers
from speed import clear_calls, timed

from lesionflow.cache.launch import ENVIRONMENT
from lesionflow.classifiers import classifier_of
from lesionflow.cohort import Cohort
from lesionflow.config.data import DataConfig
from lesionflow.config.methods import MethodConfig
from lesionflow.features.binding import bind
from lesionflow.features.folds import Folds, fresh_projector
from lesionflow.features.scaling import varies
from lesionflow.reading.assemble import read_cohort
from lesionflow.recipe import Search
from lesionflow.search.grid import score_points
from lesionflow.splitting.design import Design, draw_splits
from lesionflow.stages.compile_solver import compile_classifiers


def simulate(rows: int, columns: int, signal: float = 1.0, shares: tuple[float, ...] = (0.5, 0.5)) -> Cohort:
    """Twelve hidden factors of falling weight, which the classes shift, plus noise in every column."""
    random = np.random.default_rng(rows + columns)
    labels = np.searchsorted(np.cumsum(shares), (np.arange(rows) + 0.5) / rows)
    factors = random.normal(size=(rows, 12)) + signal * random.normal(size=(len(shares), 12))[labels] / 3
    features = factors / np.arange(1, 13) ** 0.5 @ random.normal(size=(12, columns))
    features += random.normal(size=(rows, columns))
    names = partial(map, str)
    return Cohort(features, [*names(range(columns))], labels, [*names(shares)], [*names(range(rows))], np.arange(rows))


SHAPES = {
    "40 x 10": partial(simulate, 40, 10),
    "40 x 1,000": partial(simulate, 40, 1000),
    "40 x 20,000": partial(simulate, 40, 20_000),
    "400 x 10": partial(simulate, 400, 10),
    "400 x 300": partial(simulate, 400, 300),
    "400 x 20,000": partial(simulate, 400, 20_000),
    "400 x 300, separable": partial(simulate, 400, 300, 8),
    "400 x 300, pure noise": partial(simulate, 400, 300, 0),
    "400 x 300, 2% positive": partial(simulate, 400, 300, 1, (0.98, 0.02)),
    "400 x 300, six classes": partial(simulate, 400, 300, 2, (1 / 6,) * 6),
    "223 spectra, four classes": lambda: read_cohort(DataConfig(path="example:simulated_raman", label="tissue")),
    "4,000 x 10": partial(simulate, 4000, 10),
    "4,000 x 300": partial(simulate, 4000, 300),
}


def with_gammas(search: Search, gammas: tuple[float, ...]) -> Search:
    return replace(search, axes=(("C", search.rungs), ("gamma", gammas)))


def compare(name: str) -> str:
    cohort, method = SHAPES[name](), MethodConfig(preset="pca_svm").resolve()
    (whole,) = bind("", method, cohort.feature_names, varies(cohort.features)).searches
    search = (
        with_gammas(replace(whole, k=whole.k[2::8]), whole.grid["gamma"][1::3]) if len(cohort.ids) > 1000 else whole
    )
    split, scale = list(draw_splits(Design(repeats=1), cohort))[1], whole.size / search.size
    for number in 2, 1, 0:  # the first two load code and touch memory, which a study does once in 1,000 folds
        folds = Folds(cohort, split, fresh_projector(cohort))
        fold, ranking = timed(partial(folds.get, whole.view, number, whole.k[-1]))
        found, solving = timed(
            partial(score_points, search, fold, search.points[: 1 if number else None], search.rungs)
        )
    train, test = folds.split.inner[0]
    data = cohort.features[train], cohort.labels[train], cohort.features[test]
    preparing = min(timed(partial(peers.careful_loop, with_gammas(search, ()), *data))[1] for _ in range(2))
    expected, careful = timed(partial(peers.careful_loop, search, *data))
    ours, theirs = ranking + solving * scale, preparing + (careful - preparing) * scale
    differ, clear = clear_calls(classifier_of(search).call(found.scores), expected)
    costs = " | ".join(f"{seconds / whole.size * 1e6:,.1f}" for seconds in (ours, theirs))
    ratios = f"{(careful - preparing) / solving:.0f}x | {theirs / ours:.0f}x"
    return f"| {name} | {costs} | {ratios} | {differ[clear].mean():.3%} | {found.capped.sum()} |"


if __name__ == "__main__":
    compile_classifiers()
    os.environ.update(ENVIRONMENT)
    print("| rows x features | ours, us a fit | careful loop | search | with PCA | clear calls that differ | capped |")
    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        for line in worker.map(compare, sys.argv[1:] or SHAPES):
            print(line, flush=True)
