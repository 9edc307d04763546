"""Imputing, scaling and ranking on the training rows of every fit. A pack has the ranked columns of some splits."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from lesionflow.arrays import Arrays
from lesionflow.cache.cohorts import read_features, read_splits
from lesionflow.cache.job import Output
from lesionflow.cache.packs import Pack
from lesionflow.cache.planner import PacksBySplit, Wanted
from lesionflow.cache.specs import Cells, Packs
from lesionflow.cohort import Cohort
from lesionflow.features.folds import OUTER, Folds, Projection, Projector, fresh_projector, rows_of
from lesionflow.features.transform import Transform
from lesionflow.files import digest
from lesionflow.linear_algebra import BLOCK
from lesionflow.native.processor import processor
from lesionflow.recipe import Search, View
from lesionflow.sources import code_digest
from lesionflow.splitting.design import Split

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy

LEAST_DEPTH = 3 * BLOCK  # ranking deeper than asked is nearly free, and lets k grow without ranking again


@dataclass(frozen=True)
class Spec:
    features: Packs
    splits: Packs
    cells: Cells
    view: View


def key_of(study: "PlannedStudy", view: View) -> str:
    sites = study.cohort.annotations.get(view.harmonise_by or "")
    harmonised = sites and (sites, list(study.cohort.categories))
    scaled_apart = study.cohort.clinical if view.scaling == "centre" else []
    return digest(study.fits_key, asdict(view), harmonised, scaled_apart, code_digest("scripts/rank_features.py"))


def plan(study: "PlannedStudy", search: Search) -> PacksBySplit:
    """Without a ranking there is nothing worth storing: each job scales the columns itself."""
    view = search.view
    if view.ranking == "none":
        return PacksBySplit()
    depth = max(LEAST_DEPTH, search.k[-1] + BLOCK)
    wanted = Wanted(
        study.split_names,
        lambda _: (study.folds + 1) * study.view_seconds(view),
        depth=depth,
        cell_bytes=(study.folds + 1)
        * (4 * study.rows if _stored_by_value(view, view.components) else 70)
        * min(depth, len(study.cohort.feature_names)),
        least_depth=search.k[-1],
        memory_mb=study.memory_mb(4 * study.data_bytes),
    )
    return study.planner.cover(
        "rank_features", key_of(study, view), wanted, lambda cells: Spec(study.features, study.splits, cells, view)
    )


def run(spec: Spec, output: Output) -> None:
    layouts = output.header["layouts"] = {}
    output.header["view"] = asdict(spec.view)
    for _, split, project in folds_of(spec.features, spec.splits, [], spec.cells, output):
        projections = [project(spec.view, split, fold, spec.cells.depth) for fold in _folds(split)]
        parts = [_stored_parts(spec.view, found) for found in projections]
        layouts[split.name] = [
            ([(name, part.shape) for name, part in each.items()], found.bypassed, found.picked.tolist())
            for each, found in zip(parts, projections, strict=True)
        ]
        output.add(split.name, np.concatenate([part.ravel() for each in parts for part in each.values()]))


def _stored_by_value(view: View, components: bool) -> bool:
    """Where features are only picked and scaled, their scaling is far smaller than their values."""
    return bool(components or view.steps or view.harmonise_by)


def _stored_parts(view: View, found: Projection) -> Arrays:
    if found.transform is None or _stored_by_value(view, found.transform.axes is not None):
        return {"values": found.values}
    return found.transform.learnt


def folds_of(features: Packs, splits: Packs, rankings: Packs, cells: Cells, output: Output) -> Iterator[Folds]:
    """The folds of each of a job's splits. Progress is reported as they are used up."""
    cohort = read_features(features)
    project = _stored_projector(cohort, list(map(Pack, rankings)))
    output.header["processor"] = processor()
    for split in read_splits(Pack(splits[0]), cells.splits):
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
            loaded[key] = list(_projections(holders[key], cohort, split))
        return loaded[key][fold]

    return project


def _projections(pack: Pack, cohort: Cohort, split: Split) -> Iterator[Projection]:
    stored, start = pack[split.name], 0
    for fold, (shapes, bypassed, picked) in zip(_folds(split), pack.header["layouts"][split.name], strict=True):
        parts, columns = {}, np.array(picked, int)
        for name, shape in shapes:
            parts[name], start = stored[start : start + math.prod(shape)].reshape(shape), start + math.prod(shape)
        if (values := parts.get("values")) is None:
            rows = np.concatenate(rows_of(split, fold))
            values = Transform(columns, bypassed, parts).apply_prepared(cohort.features[rows])
        yield Projection(np.asarray(values, np.float32), bypassed, columns)


def _folds(split: Split) -> list[int]:
    return [*range(len(split.inner)), OUTER]
