"""The tables pack: every method's packs, gathered into the files of the study's folder."""

import numpy as np

from lesionflow.jobs.cohorts import read_cohort, read_splits
from lesionflow.jobs.job import Job, Output
from lesionflow.jobs.packs import Pack
from lesionflow.jobs.selections import read_grid, read_picks
from lesionflow.recipe import Method
from lesionflow.search.outcome import Outcome
from lesionflow.splitting.design import Design
from lesionflow.tables.catalogue import result_files
from lesionflow.tables.study import MethodResults, Study


def read_study(job: Job) -> Study:
    splits = read_splits(job.pack("splits"))
    methods = []
    for entry in job.settings["methods"]:
        method, selections = Method.from_json(entry["method"]), list(map(Pack, entry["selections"]))
        outcomes = _read_outcomes(list(map(Pack, entry["resamples"])))
        methods.append(
            MethodResults(entry["name"], method, read_picks(selections), outcomes, read_grid(method, selections))
        )
    return Study(read_cohort(job.pack("features")), Design(**job.settings["design"]), splits, methods)


def write_results(output: Output, study: Study, job: Job) -> None:
    output.add_files(result_files(study))
    output.header["capped"] = {entry["name"]: _capped(entry, study) for entry in job.settings["methods"]}


def _read_outcomes(packs: list[Pack]) -> dict[tuple[str, str], Outcome]:
    outcomes = {}
    for pack in packs:
        for split, by_protocol in pack.header["outcomes"].items():
            parts = zip(by_protocol.items(), pack[f"{split}/scores"], pack[f"{split}/calls"], strict=True)
            for (protocol, (cv_score, features)), (scores, inner), calls in parts:
                outcomes[split, protocol] = Outcome(scores, calls, inner, cv_score, np.array(features, int))
    return outcomes


def _capped(entry: dict[str, list[str]], study: Study) -> int:
    """A pack may hold splits that the study no longer has."""
    total = 0
    for stage in "selections", "resamples":
        counts = {split: count for path in entry[stage] for split, count in Pack(path).header["capped"].items()}
        total += sum(counts[split.name] for split in study.splits)
    return total
