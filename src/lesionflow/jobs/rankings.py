"""Ranking packs: the ranked columns of every fit of some splits."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from lesionflow.cohort import Cohort
from lesionflow.features.folds import OUTER, Folds, Projection, Projector, fresh_projector
from lesionflow.jobs.cohorts import read_cohort, read_splits
from lesionflow.jobs.job import Job, Output
from lesionflow.jobs.packs import Pack
from lesionflow.native.processor import processor
from lesionflow.recipe import View
from lesionflow.splitting.design import Split


def rank_splits(output: Output, view: View, depth: int, splits: Iterator[Folds]) -> None:
    layouts = output.header["layouts"] = {}
    output.header["view"] = asdict(view)
    for _, split, project in splits:
        projections = [project(view, split, fold, depth) for fold in [*range(len(split.inner)), OUTER]]
        layouts[split.name] = [(found.values.shape, found.bypassed, found.picked.tolist()) for found in projections]
        output.add(split.name, np.concatenate([found.values.ravel() for found in projections]))


def job_folds(job: Job, output: Output) -> Iterator[Folds]:
    """The folds of each of the job's splits. Progress is reported as they are used up."""
    cohort = read_cohort(job.pack("features"))
    project = _stored_projector(cohort, job.packs("rankings") if "rankings" in job.inputs else [])
    output.header["processor"] = processor()
    for split in read_splits(job.pack("splits"), job.covers["splits"]):
        yield Folds(cohort, split, project)
        output.step()


def _stored_projector(cohort: Cohort, packs: list[Pack]) -> Projector:
    """Reads what the packs hold and computes the rest, which is what has no ranking to store."""
    fresh = fresh_projector(cohort)
    packs = sorted(packs, key=lambda pack: pack.header["depth"])  # the deepest one that holds a split wins
    holders = {(View.from_json(pack.header["view"]), name): pack for pack in packs for name in pack.header["splits"]}
    loaded: dict[tuple[View, str], list[Projection]] = {}

    def project(view: View, split: Split, fold: int, depth: int) -> Projection:
        key = view, split.name
        if key not in holders:
            return fresh(view, split, fold, depth)
        if key not in loaded:
            loaded.clear()
            loaded[key] = list(_projections(holders[key], split.name))
        return loaded[key][fold]

    return project


def _projections(pack: Pack, split: str) -> Iterator[Projection]:
    values, start = pack[split], 0
    for (rows, columns), bypassed, picked in pack.header["layouts"][split]:
        yield Projection(values[start : start + rows * columns].reshape(rows, columns), bypassed, np.array(picked, int))
        start += rows * columns
