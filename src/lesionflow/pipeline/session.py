"""The life of a run: announcing it, taking the study's lock, freezing the specs, and reporting the end."""

import fcntl
import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import IO

from lesionflow.errors import InputError
from lesionflow.files import replacing
from lesionflow.pipeline.layout import RUNS, STUDIES, spec_of
from lesionflow.pipeline.messages import closing, opening
from lesionflow.pipeline.plan import Plan
from lesionflow.pipeline.progress import Progress


def lock_study(study: str) -> IO[str]:
    """The system drops this lock with its process, so a crash leaves nothing to unlock."""
    STUDIES.mkdir(parents=True, exist_ok=True)
    lock = (STUDIES / f"{study}.lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise InputError(
            f"Study {study!r} is already running in {Path.cwd()}. Wait for that run, or stop it."
        ) from None
    return lock


class Session:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.progress = plan, Progress(plan.jobs.values())

    def announce(self) -> None:
        print(opening(self.plan), file=sys.stderr)
        if self.plan.publishes and not self.plan.jobs:
            print(closing(self.plan), file=sys.stderr)

    def start(self) -> None:
        self.lock = lock_study(self.plan.config.study)
        self._record_use()
        (RUNS / self.plan.run).mkdir(parents=True)
        for job in self.plan.jobs.values():
            spec_of(job.output).write_text(json.dumps(asdict(job)))
        self.progress.start()

    def succeed(self) -> None:
        self.progress.stop()
        shutil.rmtree(RUNS / self.plan.run, ignore_errors=True)
        self._record_use()
        if self.plan.publishes:
            print(closing(self.plan))

    def fail(self) -> None:
        self.progress.stop()
        logs = {path.read_text(errors="replace").strip(): path for path in sorted((RUNS / self.plan.run).glob("*.log"))}
        for message, path in logs.items():
            if message:
                print(f"lesionflow: {path.name.split('.')[0]} failed: {message}", file=sys.stderr)
        print("Earlier results are untouched and finished work is kept: the same command continues.", file=sys.stderr)

    def _record_use(self) -> None:
        """For `lesionflow clean`."""
        with replacing(STUDIES / f"{self.plan.config.study}.json") as file:
            file.write(json.dumps({"used": self.plan.used, "published": self.plan.folder.exists()}).encode())
