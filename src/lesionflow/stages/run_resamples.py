"""Fitting the chosen settings on each training set and scoring its test set, nested and tuned once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lesionflow.cache.job import Output
from lesionflow.cache.packs import Pack
from lesionflow.cache.planner import PacksBySplit, Wanted
from lesionflow.cache.specs import Cells, Packs
from lesionflow.explaining.formula import Formula, formula_of
from lesionflow.explaining.importance import Measured, measure, measured_splits
from lesionflow.explaining.path import Path, path_of
from lesionflow.files import digest
from lesionflow.model.array_json import decode, encode
from lesionflow.model.predictor import Predictor
from lesionflow.recipe import PROTOCOLS, Method
from lesionflow.search.outcome import Outcome
from lesionflow.sources import code_digest
from lesionflow.splitting.design import WHOLE, Design
from lesionflow.stages import rank_features, select_top_k

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy


@dataclass(frozen=True)
class Spec:
    features: Packs
    splits: Packs
    rankings: Packs
    searches: Packs
    by_search: dict[int, list[str]]  # the same packs: those of the searches that keep their held-out scores
    selections: Packs
    compiled: Packs
    cells: Cells
    method: Method
    design: Design
    importance: list[str]  # the splits on which to measure it


def key_of(study: "PlannedStudy", method: Method) -> str:
    importance = study.config.evaluation.importance
    return digest(select_top_k.key_of(study, method), importance, code_digest("scripts/run_resamples.py"))


def plan(
    study: "PlannedStudy",
    method: Method,
    rankings: Sequence[PacksBySplit],
    searches: dict[int, PacksBySplit],
    selections: PacksBySplit,
) -> PacksBySplit:
    measured = measured_splits(study.design, study.split_names) if study.config.evaluation.importance else []

    def spec(cells: Cells) -> Spec:
        ranked = list(dict.fromkeys(path for packs in rankings for path in packs.of(cells.splits)))
        chosen = selections.of([WHOLE, *cells.splits])
        own = [name for name in cells.splits if name in measured]
        by_search = {index: packs.of(cells.splits) for index, packs in searches.items()}
        searched, compiled = [path for paths in by_search.values() for path in paths], study.compiled(*method.searches)
        packs = study.features, study.splits, ranked, searched, by_search, chosen, compiled
        return Spec(*packs, cells, method, study.design, own)

    seconds = study.resample_seconds(method, len(PROTOCOLS), searches)
    wanted = Wanted(
        study.split_names,
        lambda _: seconds,
        memory_mb=study.fit_memory_mb(*method.searches),
        cell_bytes=4 * study.score_bytes,
    )
    return study.planner.cover("run_resamples", key_of(study, method), wanted, spec)


def run(spec: Spec, output: Output) -> None:
    from lesionflow.model.fitting import keep_predictor
    from lesionflow.search.resample import both_protocols

    picks = select_top_k.read_picks(list(map(Pack, spec.selections)))
    searched = select_top_k.searches_reader(spec.method, spec.by_search)
    output.header |= {"outcomes": {}, "capped": {}, "importance": spec.importance}
    for folds in rank_features.folds_of(spec.features, spec.splits, spec.rankings, spec.cells, output):
        name = folds.split.name
        resampler, outcomes = both_protocols(spec.method, picks, folds, searched(name))
        output.add(f"{name}/scores", [(outcome.scores, outcome.inner) for outcome in outcomes.values()])
        output.add(f"{name}/calls", [outcome.calls for outcome in outcomes.values()])
        output.header["outcomes"][name] = {
            key: (o.cv_score, o.features.tolist(), o.kept, o.inner_kept) for key, o in outcomes.items()
        }
        output.header["capped"][name] = resampler.capped
        if name in spec.importance:
            for part, values in measure(resampler, picks[name], spec.design)._asdict().items():
                output.add(f"{name}/importance/{part}", values)
        if name == WHOLE:
            final = {
                "predictor": keep_predictor(resampler, picks[WHOLE]).to_values(),
                "formula": formula_of(resampler, picks[WHOLE]),
                "path": path_of(resampler, picks[WHOLE]),
            }
            output.add_files({part: encode(values) for part, values in final.items()})
        output.fits += resampler.fits


def read_predictor(packs: list[Pack]) -> Predictor:
    return Predictor.from_values(_read_final(packs, "predictor"))


def read_formula(packs: list[Pack]) -> Formula | None:
    return Formula(*values) if (values := _read_final(packs, "formula")) else None


def read_path(packs: list[Pack]) -> Path | None:
    return Path(*values) if (values := _read_final(packs, "path")) else None


def _read_final(packs: list[Pack], part: str) -> Any:
    return decode(next(pack for pack in packs if WHOLE in pack.header["splits"]).file(part))


def read_importance(packs: list[Pack], splits: list[str]) -> list[Measured]:
    """A pack may hold splits that the study no longer has."""
    holders = {name: pack for pack in packs for name in pack.header["importance"]}
    held = [name for name in splits if name in holders]
    return [Measured(*(holders[name][f"{name}/importance/{part}"] for part in Measured._fields)) for name in held]


def read_outcomes(packs: list[Pack]) -> dict[tuple[str, str], Outcome]:
    outcomes = {}
    for pack in packs:
        for split, by_protocol in pack.header["outcomes"].items():
            parts = zip(by_protocol.items(), pack[f"{split}/scores"], pack[f"{split}/calls"], strict=True)
            for (protocol, (cv_score, features, *kept)), (scores, inner), calls in parts:
                outcomes[split, protocol] = Outcome(scores, calls, inner, cv_score, np.array(features, int), *kept)
    return outcomes
