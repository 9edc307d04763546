"""Whole runs in this process: the real session, planner, specs and scripts, without Snakemake's start-up time."""

import os
import runpy
import sys
from collections import Counter
from contextlib import chdir, closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from lesionflow import sources
from lesionflow.cache.layout import STAGES, new_run
from lesionflow.cache.planner import Pacing
from lesionflow.config.loading import load_config
from lesionflow.pipeline.plan import plan_study
from lesionflow.pipeline.session import Session
from tests.project import CHECKOUT, Project


def run_job(job):
    script = str(CHECKOUT / "scripts" / f"{job.stage}.py")
    with patch.object(sys, "argv", [script, job.output]):
        runpy.run_path(script, run_name="__main__")


def run_here(project, stop_after=None, until="publish"):
    """Returns the plan that was carried out. With `stop_after`, the run dies after that many jobs."""
    with chdir(project.folder), closing(Session(project.config["study"])) as session, patch.dict(os.environ):
        plan = plan_study(load_config([Path("study.yaml")]), Pacing(), new_run())
        session.freeze(plan)
        for job in [job for job in plan.jobs.values() if STAGES.index(job.stage) <= STAGES.index(until)][:stop_after]:
            run_job(job)
        if stop_after is None:
            session.succeed()
        return plan


def fresh_results(project, folders):
    """Of the same data and config with no cache. `folders` is pytest's tmp_path_factory."""
    other = Project(folders.mktemp("fresh"), project.table, **project.config | {"execution": {}})
    run_here(other)
    return other.result_bytes()


def cut_search(project, pieces):
    """Sets the pack size so that what is left to search makes this many jobs."""
    with chdir(project.folder):
        seconds = sum(job.seconds for job in project.plan().jobs.values() if job.stage == "search_grid")
    return project.set(execution={"pack_seconds": float(seconds / (pieces - 0.5))})


def stages(plan):
    return Counter(job.stage for job in plan.jobs.values())


def search_fits(project):
    return project.record()["fits_by_stage"].get("search_grid", 0)


@contextmanager
def edited(*names):
    """As if these source files had other content, or these libraries other versions."""
    digests, version_of = sources.file_digests() | dict.fromkeys(names, "edited"), sources.version_of
    sources.code_digest.cache_clear()
    try:
        with (
            patch.object(sources, "file_digests", lambda: digests),
            patch.object(sources, "version_of", lambda name: "edited" if name in names else version_of(name)),
        ):
            yield
    finally:
        sources.code_digest.cache_clear()


def packs(project, stage="*"):
    return sorted(project.folder.glob(f"results/.cache/{stage}/*/*.zip"))
