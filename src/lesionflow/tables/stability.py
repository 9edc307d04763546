"""Is it stable? What the nested searches chose from split to split, and whom they got wrong."""

from collections import Counter

import numpy as np
import pandas as pd

from lesionflow.recipe import are_numbers, in_order
from lesionflow.statistics.tested import pool
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import Run, Study


def stability(study: Study) -> Rows:
    """How often each value was among those chosen."""
    for run in study.nested:
        method = run.results.method
        picks = [(method.searches[i], cell) for split in study.outer for i, cell in run.results.chosen(split.name)]
        chosen = [{"classifier": s.label, "ranking": s.view.ranking} | s.setting(cell) for s, cell in picks]
        several = ("classifier", "ranking") if len(method.searches) > 1 else ()
        for name in (*several, *method.grid):
            counts = Counter(setting[name] for setting in chosen if name in setting)
            for value in in_order(sorted(counts)):
                line = {"method": run.results.name, "setting": name, "value": str(value), "count": counts[value]}
                yield line | {"share": counts[value] / counts.total()}


def times_selected(run: Run) -> Counter[int]:
    return Counter(feature for split in run.study.outer for feature in run.outcome(split).features.tolist())


def selected_features(study: Study) -> Rows:
    for run in study.nested:
        for feature, count in sorted(times_selected(run).items(), key=lambda item: (-item[1], item[0])):
            name = study.cohort.feature_names[feature]
            yield {"method": run.results.name, "feature": name, "count": count, "share": count / len(study.outer)}


def grid_edges(study: Study) -> Rows:
    """The share of choices at each end of each axis, where the axis could go further.

    A k that is cut could not, nor one in a family that also tries all the features.
    `rising` counts only those that beat the next value, since ties go to the low end.
    """
    for results in study.methods:
        searches = results.method.searches
        picks = [
            (searches[index].setting(cell), searches[index].grid, results.searched(split.name, index).grid, rising)
            for split in study.outer
            for (index, cell), rising in zip(results.picks[split.name], results.rising[split.name], strict=True)
        ]
        unranked = {search.family for search in searches if search.view.ranking == "none"}
        below_all = {search.k[-1] for search in searches if search.family in unranked}
        for axis in (axis for axis, values in results.method.grid.items() if are_numbers(values)):
            choices = [
                (setting[axis], asked[axis], run[axis], axis in rising)
                for setting, asked, run, rising in picks
                if axis in setting
            ]
            at_limit = {1, len(study.cohort.feature_names), *below_all} if axis == "k" else set()
            for edge, end in ("low", 0), ("high", -1):
                if hits := [
                    (value == asked[end], value == asked[end] and rising)
                    for value, asked, run, rising in choices
                    if len(run) > 1 and run[end] == asked[end] and asked[end] not in at_limit
                ]:
                    shares = dict(zip(("share", "rising"), np.mean(hits, axis=0), strict=True))
                    yield {"method": results.name, "setting": axis, "edge": edge} | shares


def hard_cases(study: Study) -> pd.DataFrame:
    """The cases that were ever called wrongly, the most often wrong first."""
    cohort, tables = study.cohort, []
    for run in study.nested:
        tested = pool(run.tests)
        times = np.bincount(tested.rows, minlength=len(cohort.ids))
        wrong = np.bincount(tested.rows[tested.calls != tested.labels], minlength=len(cohort.ids))
        cases = {"method": run.results.name, "id": cohort.ids, "label": np.array(cohort.classes, object)[cohort.labels]}
        table = pd.DataFrame(cases | {"tested": times, "wrong": wrong, "share": wrong / np.maximum(times, 1)})
        tables.append(table[wrong > 0].sort_values(["share", "wrong"], ascending=False, kind="stable"))
    return pd.concat(tables)
