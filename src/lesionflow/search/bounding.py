"""Finding a grid's best cell with fewer fits, where the other cells' scores are not wanted.

A point that has lost more in some folds than the best known cell has in all of them cannot win, or tie.
"""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.features.folds import Folds
from lesionflow.recipe import Search
from lesionflow.search.grid import count_fold
from lesionflow.search.selection import ROUNDING, Searched
from lesionflow.search.tally import Tally

FIRST_FOLDS = 2  # all points are tried on these
LEADERS = 12  # the best points so far are then tried on the rest, which sets the bound
LEAST_POINTS = 5 * LEADERS  # with fewer, it does not pay


def search_for_best(search: Search, metric: str, folds: Folds) -> tuple[Searched, int]:
    """And how many fits that took. The best cell is `search_grid`'s. Those that dropped out have too low a mean."""
    points, labels = search.points, folds.cohort.labels
    inner = list(folds.inner(search.view, search.k[-1]))
    counts: dict[int, Array] = {}
    capped, fits = np.zeros((len(points), search.fits_per_point), np.int16), 0

    def losses_of(number: int, places: Array) -> Array:
        nonlocal fits
        fold = inner[number]
        found = count_fold(search, [points[place] for place in places], labels, False, fold)
        counts.setdefault(number, np.zeros((len(found.counts), *capped.shape), np.int64))[:, places] = found.counts
        capped[places] += found.capped
        fits += found.capped.size
        alone = Tally().add_counts(found.counts, labels[fold.test_rows])
        return 1 - alone.mean(metric) if alone.folds[metric] else np.zeros(found.capped.shape)

    alive, later = np.arange(len(points)), range(FIRST_FOLDS, len(inner))
    lost = np.sum([losses_of(number, alive) for number in range(FIRST_FOLDS)], axis=0)
    leaders = np.sort(np.argsort(lost.min(axis=1), kind="stable")[:LEADERS])
    ahead = {number: losses_of(number, leaders) for number in later}
    bound, alive = (lost[leaders] + sum(ahead.values())).min() + ROUNDING, np.setdiff1d(alive, leaders)
    for number in sorted(later, key=lambda number: -ahead[number].mean()):  # the hardest fold rules out the most
        if len(alive := alive[lost[alive].min(axis=1) <= bound]):
            lost[alive] += losses_of(number, alive)
    tally = Tally()
    for number, fold in enumerate(inner):
        tally.add_counts(counts[number], labels[fold.test_rows])
    deepest = max(fold.kept(search.k[-1]) for fold in inner)
    return Searched(tally.means(), capped, np.minimum([point[0] for point in points], deepest)), fits
