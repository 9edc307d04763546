"""What the searches found and chose."""

import json
from dataclasses import replace
from typing import Any

from lesionflow.recipe import NESTED, PROTOCOLS, Method
from lesionflow.search.selection import Pick, cell_at
from lesionflow.spectra import steps_title
from lesionflow.splitting.design import WHOLE
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import MethodResults, Study

# Every study has these, as people's scripts read them. Further axes follow.
FIXED_COLUMNS = ("k", "C", "gamma", "cv_score", "coef0", "ranking", "classifier")
UNSAVED = "lesionflow cannot store this kind of model in a file that is safe to open"


def choices(study: Study) -> Rows:
    """`cv_score` is from the folds that made the choice: the split's own, or the whole cohort's for `tuned_once`."""
    for run in study.runs:
        for number, split in enumerate(study.outer):
            tuned_on = split.name if run.protocol == NESTED else WHOLE
            cv_score = run.results.outcomes[tuned_on, NESTED].cv_score
            for pick in run.results.chosen(split.name, run.protocol):
                yield run.key | {"split": number} | cell_columns(run.results.method, pick, cv_score)


def grid(study: Study) -> Rows:
    """Cells that were cut to one k have one score. They come last, and the first of them stands for all."""
    for results in study.methods:
        for index in range(len(results.method.searches)):
            search = results.searched(WHOLE, index)
            alone = results.outcomes[WHOLE, NESTED].cv_score if len(results.picks[WHOLE]) == 1 else None
            for place, score in enumerate(results.grid.get(index, [alone] * search.size)[: search.size]):
                pick = Pick(index, cell_at(search, place))
                yield {"method": results.name} | cell_columns(results.method, pick, score)


def method_as_run(study: Study, results: MethodResults) -> Method:
    """With each k cut to the largest that any fit used, the final model's included."""
    chosen = [pick for split in study.splits for protocol in PROTOCOLS for pick in results.chosen(split.name, protocol)]

    def deepest(index: int) -> int:
        inner = [results.searched(split.name, index).k[-1] for split in study.splits]
        return max(inner + [pick.cell.k for pick in chosen if pick.search == index])

    searches = tuple(search.cut_to(deepest(index)) for index, search in enumerate(results.method.searches))
    return replace(results.method, searches=searches)


def unsaved_models(study: Study) -> Rows:
    """The final models that have no file, each with the setting that its file would have given."""
    for results in study.methods:
        if not results.predictor.can_be_saved:
            for pick in results.chosen(WHOLE):
                cv_score = results.outcomes[WHOLE, NESTED].cv_score
                yield {"method": results.name} | cell_columns(results.method, pick, cv_score) | {"reason": UNSAVED}


def cell_columns(method: Method, pick: Pick, cv_score: float | None) -> dict[str, Any]:
    """An axis that the classifier lacks is left blank."""
    search = method.searches[pick.search]
    setting = search.setting(pick.cell)
    # As text, since pandas would write 3 as 3.0 in a column with blanks.
    setting |= {axis: str(setting[axis]) for axis, _ in search.axes if isinstance(setting[axis], int)}
    named = {"cv_score": cv_score, "ranking": search.view.ranking, "classifier": search.label}
    if any(other.view.steps for other in method.searches):
        named["spectra"] = steps_title(json.loads(search.view.steps or "{}")) or "as read"
    return dict.fromkeys(FIXED_COLUMNS) | setting | named
