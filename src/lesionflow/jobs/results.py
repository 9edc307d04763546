"""The tables pack: every method's packs, gathered into the files of the study's folder."""

from dataclasses import asdict
from typing import Any

import numpy as np

from lesionflow.jobs.cohorts import read_cohort, read_splits
from lesionflow.jobs.job import Job, Output
from lesionflow.jobs.packs import Pack
from lesionflow.jobs.selections import read_deepest, read_grid, read_picks
from lesionflow.model.array_json import decode
from lesionflow.model.predictor import Predictor
from lesionflow.recipe import Method
from lesionflow.search.outcome import Outcome
from lesionflow.splitting.design import WHOLE, Design
from lesionflow.tables.catalogue import result_files
from lesionflow.tables.study import MethodResults, Study
from lesionflow.tables.tuning import method_as_run

PACK_KINDS = ("selections", "resamples", "nulls")


def read_study(job: Job) -> Study:
    cohort, splits, settings = read_cohort(job.pack("features")), read_splits(job.pack("splits")), job.settings
    methods = [_read_method(entry) for entry in settings["methods"]]
    external = dict(zip(settings["external"], map(read_cohort, job.packs("external")), strict=True))
    return Study(cohort, Design(**settings["design"]), splits, methods, external=external, **settings["study"])


def _read_method(entry: dict[str, Any]) -> MethodResults:
    method = Method.from_json(entry["method"])
    selections, resamples, nulls = ([Pack(path) for path in entry[kind]] for kind in PACK_KINDS)
    final = next(pack for pack in resamples if WHOLE in pack.header["splits"])
    statistics = {shuffle: value for pack in nulls for shuffle, value in pack.header["statistics"].items()}
    return MethodResults(
        name=entry["name"],
        method=method,
        picks=read_picks(selections),
        deepest=read_deepest(selections),
        outcomes=_read_outcomes(resamples),
        grid=read_grid(method, selections),
        predictor=Predictor.from_values(decode(final.files()["predictor"])),
        shuffles=[statistics[shuffle] for shuffle in entry["shuffles"]],
    )


def write_results(output: Output, study: Study, job: Job) -> None:
    output.add_files(result_files(study))
    output.header["record"] = {"methods": {found.name: asdict(method_as_run(study, found)) for found in study.methods}}
    output.header["capped"] = {entry["name"]: _capped(entry, study) for entry in job.settings["methods"]}


def _read_outcomes(packs: list[Pack]) -> dict[tuple[str, str], Outcome]:
    outcomes = {}
    for pack in packs:
        for split, by_protocol in pack.header["outcomes"].items():
            parts = zip(by_protocol.items(), pack[f"{split}/scores"], pack[f"{split}/calls"], strict=True)
            for (protocol, (cv_score, features, *kept)), (scores, inner), calls in parts:
                outcomes[split, protocol] = Outcome(scores, calls, inner, cv_score, np.array(features, int), *kept)
    return outcomes


def _capped(entry: dict[str, Any], study: Study) -> int:
    """A pack may hold splits that the study no longer has."""
    total = 0
    for kind in PACK_KINDS:
        counts = {split: count for path in entry[kind] for split, count in Pack(path).header["capped"].items()}
        names = entry["shuffles"] if kind == "nulls" else [split.name for split in study.splits]
        total += sum(counts[name] for name in names)
    return total
