"""How much held-out AUC falls when a group of like features is given other cases' values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers import classifier_of
from lesionflow.classifiers.base import Swap
from lesionflow.explaining.bands import are_swamped, in_windows, with_donors_bands
from lesionflow.features.folds import OUTER
from lesionflow.features.groups import feature_groups, standard_ranks
from lesionflow.features.transform import fit_transform, named_columns
from lesionflow.recipe import View
from lesionflow.search.selection import Pick
from lesionflow.splitting.design import Design

if TYPE_CHECKING:
    from lesionflow.search.resample import Resampler

SPLITS = 30  # by then the cohort limits the precision, and further splits of it add little
LEAST_DRAWS = 60  # on a split: a small test set is given donors several times over
MOST_TESTED = 150  # rows of a class on a split: each costs a score for every group, and the splits draw other rows
MOST_DONORS = 5  # for a row
DONORS = 100  # the random stream, apart from those that draw splits


class Measured(NamedTuple):
    """On one split."""

    features: Array  # those that the method may use
    groups: Array  # of each of them
    slopes: Array  # (features, outputs): above 0 where the score rose and fell with the feature
    falls: Array  # by group; NaN if the test set has one class
    scores: (
        Array  # (groups + 1, draws, outputs), the last with nothing swapped. No draws, unless they are to be pooled.
    )
    labels: Array  # of those draws


def measured_splits(design: Design, names: Sequence[str]) -> list[str]:
    """Whole rounds, so that every case is tested as often as any other."""
    outer = [name for name in names if name.isdigit()]
    counts = {"holdout": SPLITS, "kfold": -(-SPLITS // design.folds) * design.folds}
    return outer[: counts.get(design.scheme)]


def measure(resampler: "Resampler", picks: Sequence[Pick], design: Design) -> Measured:
    """Groups and donors are from the training rows, so a test set of one row will do."""
    searches, (cohort, split, _) = resampler.method.searches, resampler.folds
    features = np.unique(
        np.concatenate([part for s in searches for part in named_columns(s.view, cohort.feature_names)])
    )
    ranks = standard_ranks(cohort, split.train, features)
    group_of = np.full(len(cohort.feature_names), -1)
    groups = group_of[features] = feature_groups(cohort, ranks, features)

    pooled = design.scheme == "leave_one_out"
    random = design.random(DONORS, int(split.name))
    donors, tested = random.permutation(len(split.train)), _some_of_each_class(cohort.labels[split.test], random)
    tested = np.tile(tested, MOST_DONORS if pooled else min(-(-LEAST_DRAWS // len(tested)), MOST_DONORS))
    donors = np.resize(donors, len(tested))
    matched = None
    if are_swamped(cohort, features, groups):
        matched = with_donors_bands(cohort, split.train, split.test[tested], split.train[donors])
        groups = group_of[features] = in_windows(cohort, features, groups, int(split.name))
    blend = resampler.blend(picks)
    scores = np.zeros((groups.max() + 2, len(tested), len(blend.offsets))) + blend.offsets
    for view in dict.fromkeys(searches[pick.search].view for pick in picks):
        own = {
            pick: weight
            for pick, weight in zip(picks, blend.weights, strict=True)
            if searches[pick.search].view == view
        }
        swaps = _swaps(resampler, view, list(own), group_of, tested, donors, matched)
        for (pick, weight), (swapped, swap) in zip(own.items(), swaps, strict=True):
            found = weight * classifier_of(searches[pick.search]).score_swaps(resampler.members[pick].state, swap)
            places = np.full(len(scores), -1)
            places[swapped] = np.arange(len(swapped))
            scores += found[places]

    held, given = (cohort.features[np.ix_(rows, features)] for rows in (split.test[tested], split.train[donors]))
    given = given if matched is None else matched[:, features]
    rises = (given > held).astype(np.float32) - (given < held)
    slopes = np.einsum("df,fdo->fo", rises, (scores[:-1] - scores[-1]).astype(np.float32)[groups])
    labels, kept = cohort.labels[split.test[tested]], slice(None if pooled else 0)
    return Measured(features, groups, slopes, falls_in_auc(scores, labels), scores[:, kept], labels[kept])


def _some_of_each_class(labels: Array, random: np.random.Generator) -> Array:
    members = (random.permutation(np.flatnonzero(labels == label))[:MOST_TESTED] for label in np.unique(labels))
    return np.sort(np.concatenate(list(members)))


def falls_in_auc(scores: Array, labels: Array) -> Array:
    """From the last of `scores`, (groups + 1, rows, outputs), to each of the others."""
    from lesionflow.search.tally import Tally  # slow to import, and the tables mostly do without

    if len(np.unique(labels)) < 2:
        return np.full(len(scores) - 1, np.nan)
    aucs = Tally().add(scores, np.zeros(scores.shape[:2]), labels).mean("auc")
    return np.asarray(aucs[-1] - aucs[:-1])


def _swaps(
    resampler: "Resampler",
    view: View,
    picks: list[Pick],
    group_of: Array,
    tested: Array,
    donors: Array,
    matched: Array | None,
) -> Iterator[tuple[Array, Swap]]:
    """For each cell on this view, the groups that reach it and what each does to its columns.

    `matched` are rows to take the values from in place of the donors' own.
    """
    cohort, split, _ = resampler.folds
    depth, widths = max(pick.cell.k for pick in picks), [resampler.members[pick].width for pick in picks]
    fold = resampler.folds.get(view, OUTER, depth)
    rows = fold.test[tested]
    fitted = cache(lambda: fit_transform(view, cohort, split.train, depth, True))

    def scaled(cases: Array, values: Array | None = None) -> Array:
        sites, values = cohort.annotation(view.harmonise_by), cohort.features[cases] if values is None else values
        return replace(fitted(), axes=None).apply(values, None if sites is None else sites[cases])

    if len(fold.picked) == rows.shape[1]:  # each column is one feature
        given = fold.train[donors] if matched is None else scaled(split.test[tested], matched)
        for width in widths:
            swapped, columns = _by_group(group_of[fold.picked[:width]])
            yield swapped, Swap(rows[:, :width], [(part, given[:, part]) for part in columns])
        return

    transform, own = fitted(), scaled(split.test[tested])
    given = scaled(split.train[donors]) if matched is None else scaled(split.test[tested], matched)
    axes = np.zeros((len(transform.columns), max(widths)), np.float32)
    axes[: fold.bypassed, : fold.bypassed] = np.eye(fold.bypassed)
    axes[fold.bypassed :, fold.bypassed :] = np.asarray(transform.axes)[:, : max(widths) - fold.bypassed]
    swapped, columns = _by_group(group_of[transform.columns])
    moved = [rows[:, : max(widths)] + (given[:, part] - own[:, part]) @ axes[part] for part in columns]
    for width in widths:
        yield swapped, Swap(rows[:, :width], [(np.arange(width), values[:, :width]) for values in moved])


def _by_group(groups: Array) -> tuple[Array, list[Array]]:
    """The groups among these, and the places of each."""
    order = np.argsort(groups, kind="stable")
    present, starts = np.unique(groups[order], return_index=True)
    return present, np.split(order, starts[1:]) if len(order) else []
