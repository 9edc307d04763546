"""Fitting a method's chosen cells on a split's training rows, and scoring with them."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers import calls_of, classifier_of
from lesionflow.classifiers.base import State
from lesionflow.features.folds import OUTER, Fold, Folds
from lesionflow.recipe import NESTED, TUNED_ONCE, TUNING_METRICS, Method, Point, Search
from lesionflow.search.blending import Blend, fit_blend
from lesionflow.search.grid import FoldMap, Scored, score_points
from lesionflow.search.outcome import Outcome
from lesionflow.search.selection import Pick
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
        map_folds: FoldMap = map,
        scored: dict[int, list[Scored]] | None = None,
    ) -> None:
        """`scored` has the inner scores of any searches that were just run. Those of the others are computed."""
        self.method, self.folds, self.map_folds, self.scored = method, folds, map_folds, scored or {}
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
        cv_score = float(tally.means()[TUNING_METRICS.index(self.method.metric), 0])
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

        # The ladder is climbed from its foot, so these are the very scores that the search saw.
        cells = [search.locate(pick.cell) for pick in picks]
        points, rungs = sorted({point for point, _ in cells}), search.rungs[: max(rung for _, rung in cells) + 1]
        if known := self.scored.get(index):
            points, scored = search.points, iter(known)
        else:
            scored = iter(
                self.map_folds(partial(_score_fold, search, points, rungs), self.folds.inner(search.view, depth))
            )
        places, deepest = ([points.index(point) for point, _ in cells], [rung for _, rung in cells]), 0
        for rows, found, used in scored:
            deepest = max(deepest, used)
            inner[:, rows] = found.scores[places]
            if not known:
                self.fits, self.capped = self.fits + len(picks), self.capped + int(found.capped[places].sum())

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


def _score_fold(search: Search, points: list[Point], rungs: Sequence[Any], fold: Fold) -> Scored:
    return fold.test_rows, score_points(search, fold, points, rungs), fold.kept(points[-1][0])


def both_protocols(method: Method, picks: dict[str, list[Pick]], folds: Folds) -> tuple[Resampler, dict[str, Outcome]]:
    """`picks` has the choices of this split's own search, and of the whole cohort's."""
    chosen = {NESTED: picks[folds.split.name], TUNED_ONCE: picks[WHOLE]}
    resampler = Resampler(method, chosen[NESTED] + chosen[TUNED_ONCE], folds)
    return resampler, {protocol: resampler.outcome(cells) for protocol, cells in chosen.items()}
