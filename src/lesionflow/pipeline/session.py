"""The life of a run: taking the study's lock, freezing the specs, and tidying up."""

import json
import os
import shutil
import sys
from pathlib import Path

from lesionflow.cache.job import RUN_VARIABLE, SOURCES
from lesionflow.cache.layout import CACHE, CACHE_LOCK, RESULTS, RUNS, STUDIES, log_of, spec_of, stage_of
from lesionflow.cache.publishing import recover
from lesionflow.cache.usage import Usage
from lesionflow.errors import InputError
from lesionflow.files import lock
from lesionflow.pipeline.plan import RECORDED_WITH_IMAGES, Plan
from lesionflow.pipeline.slurm import mend_sacct
from lesionflow.sources import file_digests, imported_by, version_of

NEARLY_FULL = 20e6  # bytes left on a disk


class AlreadyRunning(InputError):
    pass


class Session:
    """Made before planning, so that no other process changes what the plan counts on."""

    def __init__(self, study: str) -> None:
        self.study, self.locks = study, [lock(CACHE_LOCK, shared=True)]
        try:
            self.locks.append(lock(STUDIES / f"{study}.lock", wait=False))
        except BlockingIOError:
            self.close()
            raise AlreadyRunning(
                f"Study {study!r} is already running in {Path.cwd()}. Wait for that run, or stop it."
            ) from None
        if last := Usage.read(study):
            _tidy(last.run, last.packs)
        recover(RESULTS / study)

    def freeze(self, plan: Plan) -> None:
        """From here on no job needs the config, the data or the planner."""
        self.plan, folder = plan, RUNS / plan.run
        Usage(plan.run, plan.used, plan.folder.exists()).write(self.study)
        folder.mkdir(parents=True, exist_ok=True)
        libraries = imported_by(*(name for name in file_digests() if name.startswith("scripts/")))[1]
        libraries -= set() if plan.images else set(RECORDED_WITH_IMAGES)  # a job's environment may do without
        code = {"files": file_digests(), "libraries": {name: version_of(name) for name in libraries}}
        (folder / SOURCES).write_text(json.dumps(code | {"python": sys.executable}))
        for job in plan.jobs.values():
            job.freeze()
        os.environ[RUN_VARIABLE] = plan.run
        mend_sacct(folder)

    def succeed(self) -> None:
        _tidy(self.plan.run, self.plan.used)

    def failure(self) -> str:
        """What the jobs that failed said."""
        logs = {path: log_of(path) for path in self.plan.used if not Path(path).exists()}
        said = {log.read_text(errors="replace").strip(): stage_of(path) for path, log in logs.items() if log.exists()}
        lines = [f"lesionflow: {stage} failed: {text}" for text, stage in said.items() if text]
        if shutil.disk_usage(CACHE).free < NEARLY_FULL:  # then the logs may be empty
            lines.append(f"lesionflow: the disk that holds {CACHE} is full. `lesionflow clean` may free some of it.")
        return "\n".join(
            [*lines, "Earlier results are untouched and finished work is kept: the same command continues."]
        )

    def close(self) -> None:
        for file in self.locks:
            file.close()


def _tidy(run: str, packs: list[str]) -> None:
    """Jobs that outlived that run stop when they miss its folder."""
    shutil.rmtree(RUNS / run, ignore_errors=True)
    for path in packs:
        log_of(path).unlink(missing_ok=True)
        if path.endswith(f"-{run}.zip") and not Path(path).exists():
            spec_of(path).unlink(missing_ok=True)
