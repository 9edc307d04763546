"""A whole study in one process with no cache, for simulations of many small cohorts."""

from dataclasses import replace

from lesionflow.cohort import Cohort
from lesionflow.features.binding import bind
from lesionflow.features.scaling import varies
from lesionflow.model.fitting import keep_predictor
from lesionflow.recipe import Method
from lesionflow.search.outcome import Outcome
from lesionflow.search.resample import both_protocols
from lesionflow.search.selection import Pick, cell_scores, deepest_of, rising_axes, select
from lesionflow.search.tuning import remembering_folds, search_method
from lesionflow.splitting.bootstrap import BOOTSTRAPS, bootstrap_splits
from lesionflow.splitting.design import WHOLE, Design, Split, draw_splits
from lesionflow.statistics.refitting import refit
from lesionflow.statistics.tested import pool
from lesionflow.tables.study import MethodResults, Study


def run_study(cohort: Cohort, design: Design, methods: dict[str, Method], bootstrap: bool = False) -> Study:
    splits, varying = list(draw_splits(design, cohort)), varies(cohort.features)
    bound = {name: bind(name, method, cohort.feature_names, varying) for name, method in methods.items()}
    results = [_run_method(name, method, cohort, splits) for name, method in bound.items()]
    if bootstrap:
        drawn = [split for number in range(BOOTSTRAPS) for split in bootstrap_splits(design, cohort, number)]
        results = [replace(r, bootstrap=pool([refit(r.method, cohort, s).tested for s in drawn])) for r in results]
    return Study(cohort, design, splits, results)


def _run_method(name: str, method: Method, cohort: Cohort, splits: list[Split]) -> MethodResults:
    picks: dict[str, list[Pick]] = {}
    deepest: dict[str, dict[int, int]] = {}
    rising: dict[str, list[list[str]]] = {}
    outcomes: dict[tuple[str, str], Outcome] = {}
    for split in splits:
        folds = remembering_folds(method, cohort, split)
        searched = search_method(method, folds)
        picks[split.name], deepest[split.name] = select(method, searched), deepest_of(searched)
        rising[split.name] = rising_axes(method, searched, picks[split.name])
        resampler, by_protocol = both_protocols(method, picks, folds, searched)
        outcomes |= {(split.name, protocol): outcome for protocol, outcome in by_protocol.items()}
        if split.name == WHOLE:
            grid = {i: cell_scores(method.searches[i], method.metric, found) for i, found in searched.items()}
            predictor = keep_predictor(resampler, picks[WHOLE])
    return MethodResults(name, method, picks, deepest, outcomes, grid, predictor, [], rising=rising)
