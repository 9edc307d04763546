"""Resample packs: a method fitted and scored on some splits, under both protocols."""

from collections.abc import Iterator

from lesionflow.features.folds import Folds
from lesionflow.jobs.job import Output
from lesionflow.model.array_json import encode
from lesionflow.model.fitting import keep_predictor
from lesionflow.recipe import Method
from lesionflow.search.resample import both_protocols
from lesionflow.search.selection import Pick
from lesionflow.splitting.design import WHOLE


def resample_splits(output: Output, method: Method, picks: dict[str, list[Pick]], splits: Iterator[Folds]) -> None:
    output.header |= {"outcomes": {}, "capped": {}}
    for folds in splits:
        name = folds.split.name
        resampler, outcomes = both_protocols(method, picks, folds)
        output.add(f"{name}/scores", [(outcome.scores, outcome.inner) for outcome in outcomes.values()])
        output.add(f"{name}/calls", [outcome.calls for outcome in outcomes.values()])
        output.header["outcomes"][name] = {
            key: (o.cv_score, o.features.tolist(), o.kept, o.inner_kept) for key, o in outcomes.items()
        }
        output.header["capped"][name] = resampler.capped
        if name == WHOLE:
            output.add_files({"predictor": encode(keep_predictor(resampler, picks[WHOLE]).to_values())})
        output.fits += resampler.fits
