"""The jobs behind a published study, whichever runs made them, as their packs tell it."""

from pathlib import Path

from lesionflow.config.study import StudyConfig
from lesionflow.errors import InputError
from lesionflow.jobs.job import Job
from lesionflow.jobs.packs import Pack
from lesionflow.jobs.publishing import RECORD, published_files, read_record
from lesionflow.pipeline.layout import STAGES, new_run, stage_of
from lesionflow.pipeline.ledger import Ledger, Pacing
from lesionflow.pipeline.plan import plan_study


def history(config: StudyConfig) -> tuple[dict[str, Job], dict[str, Path]]:
    """The jobs by output, and the result files by name. Packs that have left the cache are left out."""
    plan = plan_study(config, Pacing(), new_run())
    if plan.jobs:
        raise InputError(f"The results of study {config.study!r} are not up to date. Run it first.")
    markers = Ledger(Pacing(), plan.run).cached("publish", read_record(plan.folder)["digest"])
    packs = {path for path in [*plan.used, *(str(pack.path) for pack in markers[:1])] if stage_of(path) in STAGES}
    jobs = {}
    for path in sorted(packs):
        inputs = {name: [p for p in paths if p in packs] for name, paths in Pack(path).header["made_from"].items()}
        jobs[path] = Job(stage_of(path), path, {}, inputs=inputs)
    return jobs, {name: plan.folder / name for name in [*published_files(plan.folder), RECORD]}


def timing(pack: str) -> dict[str, float]:
    end = Path(pack).stat().st_mtime
    return {"starttime": end - Pack(pack).header["seconds"], "endtime": end}
