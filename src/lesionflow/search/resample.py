"""Fitting a method's chosen cells on a split's training rows, and scoring with them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers import calls_of, classifier_of
from lesionflow.classifiers.base import GridScores, State
from lesionflow.features.folds import OUTER, Fold, Folds
from lesionflow.recipe import NESTED, TUNED_ONCE, Method, Point, Search
from lesionflow.search.blending import Blend, fit_blend
from lesionflow.search.grid import FoldMap, score_points
from lesionflow.search.outcome import Outcome
from lesionflow.search.selection import Pick, Searched
from lesionflow.search.tally import Tally
from lesionflow.splitting.design import WHOLE


class Member(NamedTuple):
    """One fitted cell."""

    state: State
    width: int
    scores: Array
    inner: Array
    features: Array
    kept: int
    inner_kept: int


class Resampler:
    """Fits each of `picks` once, however many protocols chose it."""

    def __init__(
        self,
        method: Method,
        picks: Sequence[Pick],
        folds: Folds,
        searched: Mapping[int, Searched] | None = None,
        map_folds: FoldMap = map,
    ) -> None:
        """Inner scores that are not in `searched` are computed."""
        self.method, self.folds, self.map_folds, self.searched = method, folds, map_folds, searched or {}
        self.members: dict[Pick, Member] = {}
        self.fits = self.capped = 0
        for index in sorted({pick.search for pick in picks}):
            self._fit_search(index, sorted({pick for pick in picks if pick.search == index}))

    def blend(self, picks: Sequence[Pick]) -> Blend:
        train = self.folds.split.train
        inner = [self.members[pick].inner[train] for pick in picks]
        return fit_blend(self.method, picks, inner, self.folds.cohort.labels[train])

    def outcome(self, picks: Sequence[Pick]) -> Outcome:
        members, blend = [self.members[pick] for pick in picks], self.blend(picks)
        scores, inner = blend.scores([m.scores for m in members]), blend.scores([m.inner for m in members])
        classifiers, tally = [classifier_of(self.method.searches[pick.search]) for pick in picks], Tally()
        for _, rows in self.folds.split.inner:
            tally.add(inner[None, rows], calls_of(classifiers, inner[None, rows]), self.folds.cohort.labels[rows])
        cv_score = float(tally.mean(self.method.metric)[0])
        return Outcome(
            scores,
            calls_of(classifiers, scores),
            inner,
            cv_score,
            np.unique(np.concatenate([m.features for m in members])),
            [m.kept for m in members],
            [m.inner_kept for m in members],
        )

    def _fit_search(self, index: int, picks: list[Pick]) -> None:
        search, (cohort, split, _) = self.method.searches[index], self.folds
        classifier, depth = classifier_of(search), max(pick.cell.k for pick in picks)
        shape = len(picks), len(cohort.labels), 1 if len(cohort.classes) == 2 else len(cohort.classes)
        scores, inner = np.full(shape, np.nan), np.full(shape, np.nan)
        inner[:, np.concatenate([rows for _, rows in split.inner])], deepest = self._inner_scores(index, picks)

        fold = self.folds.get(search.view, OUTER, depth)
        for place, pick in enumerate(picks):
            width = fold.width(pick.cell.k)
            fitted = classifier.keeping(fold.bypassed).fit(
                fold.train[:, :width], fold.labels, search.setting(pick.cell)
            )
            scores[place, split.train] = classifier.score(fitted.state, fold.train[:, :width])
            scores[place, split.test] = classifier.score(fitted.state, fold.test[:, :width])
            features = fold.picked[: 0 if search.view.ranking == "none" else width]
            if classifier.SPARSE and len(fold.picked):
                features = fold.picked[classifier.pruned(fitted.state)[0]]
            kept = fold.kept(pick.cell.k), min(pick.cell.k, deepest)
            self.members[pick] = Member(fitted.state, width, scores[place], inner[place], features, *kept)
            self.fits, self.capped = self.fits + 1, self.capped + fitted.capped

    def _inner_scores(self, index: int, picks: list[Pick]) -> tuple[Array, int]:
        """Of each fold's rows in turn, and the largest k that a fold used."""
        search, searched = self.method.searches[index], self.searched.get(index)
        wanted, rungs = zip(*(search.locate(pick.cell) for pick in picks), strict=True)
        if searched and searched.held_out.size:
            return searched.held_out[[*map(search.points.index, wanted)], rungs], int(searched.kept.max())
        points = sorted(set(wanted))
        # The ladder is climbed from its foot, so these are the very scores that the search saw.
        score_fold = partial(_score_fold, search, points, search.rungs[: max(rungs) + 1])
        found, used = zip(*self.map_folds(score_fold, self.folds.inner(search.view, points[-1][0])), strict=True)
        places = [*map(points.index, wanted)], rungs
        self.fits += len(picks) * len(found)
        if index not in self.method.tuned:  # or the search has counted them
            self.capped += sum(int(fold.capped[places].sum()) for fold in found)
        return np.concatenate([fold.scores[places] for fold in found], axis=1), max(used)


def _score_fold(search: Search, points: list[Point], rungs: Sequence[Any], fold: Fold) -> tuple[GridScores, int]:
    return score_points(search, fold, points, rungs), fold.kept(points[-1][0])


def both_protocols(
    method: Method, picks: dict[str, list[Pick]], folds: Folds, searched: Mapping[int, Searched] | None = None
) -> tuple[Resampler, dict[str, Outcome]]:
    """`picks` has the choices of this split's own search, and of the whole cohort's."""
    chosen = {NESTED: picks[folds.split.name], TUNED_ONCE: picks[WHOLE]}
    resampler = Resampler(method, chosen[NESTED] + chosen[TUNED_ONCE], folds, searched)
    return resampler, {protocol: resampler.outcome(cells) for protocol, cells in chosen.items()}
