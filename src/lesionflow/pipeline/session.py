"""The life of a run: taking the study's lock, freezing the specs, and reporting the end."""

import json
import shutil
import sys
from pathlib import Path

from lesionflow.errors import InputError
from lesionflow.files import lock, module_digests
from lesionflow.jobs.job import SOURCES
from lesionflow.jobs.publishing import recover
from lesionflow.pipeline.layout import CACHE, CACHE_LOCK, RESULTS, RUNS, STUDIES, spec_of
from lesionflow.pipeline.messages import closing
from lesionflow.pipeline.plan import Plan
from lesionflow.pipeline.progress import Progress
from lesionflow.pipeline.usage import Usage

NEARLY_FULL = 20e6  # bytes left on a disk


class Session:
    """Made before planning, so that no other process changes what the plan counts on."""

    def __init__(self, study: str) -> None:
        self.study, self.locks = study, [lock(CACHE_LOCK, shared=True)]
        try:
            self.locks.append(lock(STUDIES / f"{study}.lock", wait=False))
        except BlockingIOError:
            self.close()
            raise InputError(
                f"Study {study!r} is already running in {Path.cwd()}. Wait for that run, or stop it."
            ) from None
        if last := Usage.read(study):  # jobs that outlived that run stop when they miss their folder
            shutil.rmtree(RUNS / last.run, ignore_errors=True)
        recover(RESULTS / study)

    def adopt(self, plan: Plan) -> None:
        self.plan, self.progress = plan, Progress(plan.jobs.values())
        self._record_use()

    def start(self) -> None:
        freeze_specs(self.plan)
        self.progress.start()

    def succeed(self) -> None:
        self.progress.stop()
        shutil.rmtree(RUNS / self.plan.run, ignore_errors=True)
        self._record_use()
        if any(job.stage == "publish" and Path(job.output).exists() for job in self.plan.jobs.values()):
            print(closing(self.plan))

    def fail(self) -> None:
        self.progress.stop()
        logs = {path.read_text(errors="replace").strip(): path for path in sorted((RUNS / self.plan.run).glob("*.log"))}
        failures = {text: path for text, path in logs.items() if text and "KeyboardInterrupt" not in text}
        lines = [f"lesionflow: {path.name.split('.')[0]} failed: {text}" for text, path in failures.items()]
        if shutil.disk_usage(CACHE).free < NEARLY_FULL:  # then the logs may be empty
            lines.append(f"lesionflow: the disk that holds {CACHE} is full. `lesionflow clean` may free some of it.")
        lines.append("Earlier results are untouched and finished work is kept: the same command continues.")
        print("\n".join(lines), file=sys.stderr)

    def close(self) -> None:
        for file in self.locks:
            file.close()

    def _record_use(self) -> None:
        Usage(self.plan.run, self.plan.used, self.plan.folder.exists()).write(self.study)


def freeze_specs(plan: Plan) -> None:
    """From here on no job needs the config, the data or the planner."""
    (RUNS / plan.run).mkdir(parents=True)
    (RUNS / plan.run / SOURCES).write_text(json.dumps(module_digests()))
    for job in plan.jobs.values():
        spec_of(job.output).write_text(json.dumps(vars(job)))
