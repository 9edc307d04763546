"""Swapping the finished files into results/<study>/, all together. Its pack only marks that this was done."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lesionflow.cache.job import Output
from lesionflow.cache.layout import RESULTS, stage_of
from lesionflow.cache.packs import Pack
from lesionflow.cache.publishing import is_published, publish
from lesionflow.cache.specs import Packs
from lesionflow.files import digest

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy


@dataclass(frozen=True)
class Spec:
    tables: Packs
    report: Packs
    images: Packs
    folder: str
    record: dict[str, Any]  # the planner's part of run.json
    behind: list[str]  # every pack that the study rests on, for the rest of it


def plan(
    study: "PlannedStudy", record: dict[str, Any], keys: object, tables: list[str], report: list[str], images: list[str]
) -> str | None:
    """Its pack. There is none if the results are current, but the cache has lost all trace of that."""
    key, folder, planner = digest(keys, record), RESULTS / study.config.study, study.planner
    if is_published(folder, key):
        marks = sorted(planner.cached("publish", key), key=lambda pack: pack.path.stat().st_mtime_ns)
        planner.reused |= dict.fromkeys(str(pack.path) for pack in marks[-1:])
        return str(marks[-1].path) if marks else None
    spec = Spec(tables, report, images, str(folder), record | {"digest": key}, [*planner.reused, *planner.jobs])
    return planner.add("publish", key, spec, seconds=0.2)


def run(spec: Spec, output: Output) -> None:
    packs = list(map(Pack, [*spec.tables, *spec.report, *spec.images]))
    files = {name: content for pack in packs for name, content in pack.files().items()}
    publish(Path(spec.folder), files, spec.record | packs[0].header["record"] | _measured(spec.behind, output.run))


def _measured(paths: list[str], run: str) -> dict[str, Any]:
    """What this run's own jobs took, and on which processors the whole study was fitted."""
    headers = {pack.path: pack.header for pack in map(Pack, paths) if pack.intact()}
    seconds, fits = Counter[str](), Counter[str]()
    for path, header in headers.items():
        if header["run"] == run:
            seconds[stage_of(path)] += header["seconds"]
            fits[stage_of(path)] += header["fits"]
    return {
        "seconds": {stage: round(value, 2) for stage, value in seconds.items()},
        "fits_made": fits.total(),
        "fits_by_stage": dict(+fits),
        "processors": sorted({header["processor"] for header in headers.values() if "processor" in header}),
    }
