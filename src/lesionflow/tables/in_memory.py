"""A whole study in one process with no cache, for simulations of many small cohorts."""

from lesionflow.cohort import Cohort
from lesionflow.features.binding import bind
from lesionflow.features.scaling import varies
from lesionflow.recipe import Method
from lesionflow.search.resample import both_protocols
from lesionflow.search.selection import cell_scores, select
from lesionflow.search.tuning import remembering_folds, search_method
from lesionflow.splitting.design import WHOLE, Design, Split, draw_splits
from lesionflow.tables.study import MethodResults, Study


def run_study(cohort: Cohort, design: Design, methods: dict[str, Method]) -> Study:
    splits, varying = list(draw_splits(design, cohort)), varies(cohort.features)
    bound = {name: bind(name, method, cohort.feature_names, varying) for name, method in methods.items()}
    return Study(cohort, design, splits, [_run_method(name, method, cohort, splits) for name, method in bound.items()])


def _run_method(name: str, method: Method, cohort: Cohort, splits: list[Split]) -> MethodResults:
    results = MethodResults(name, method, {}, {}, {})
    for split in splits:
        folds = remembering_folds(method, cohort, split)
        searched = search_method(method, folds)
        results.picks[split.name] = select(method, searched)
        if split.name == WHOLE:
            results.grid.update({i: cell_scores(method.searches[i], method.metric, s) for i, s in searched.items()})
        _, outcomes = both_protocols(method, results.picks, folds)
        results.outcomes.update({(split.name, protocol): outcome for protocol, outcome in outcomes.items()})
    return results
