"""What the terminal shows of a run. Snakemake's log reaches it through the logger plugin, `--logger lesionflow`."""

import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

from lesionflow.cache.job import Job
from lesionflow.pipeline.progress import Progress

INTERRUPTED = "lesionflow: stopped by Ctrl-C. Finished work is kept: the same command continues."
ROUTINE = ("Select jobs", "Using shell", "Conda", "Building DAG", "Elapsed", "Complete log")


class Console:
    """There is one while the plugin is in use. The workflow sets the callbacks once it has planned."""

    current: "Console | None" = None

    def __init__(self, dry_run: bool, detailed: bool) -> None:
        Console.current, self.dry_run, self.detailed = self, dry_run, detailed
        self.announce: Callable[[dict[str, int]], list[Job]] | None = None  # takes the number of jobs of each rule
        self.run = ""
        self.explained = False  # a message of ours has said why the run stops
        self.on_cluster = False
        self.progress: Progress | None = None
        self.interrupted = threading.Event()
        with suppress(ValueError):  # not the main thread
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                signal.signal(signal.SIGINT, self._interrupt)

    def shows(self, event: str | None, message: str, is_warning: bool, details: dict[str, Any]) -> bool:
        """Whether one of Snakemake's lines is printed. The progress bar takes the place of those for each job."""
        if self.announce and (event == "run_info" or message.startswith("Nothing to be done")):
            announce, self.announce = self.announce, None
            self.start_progress(jobs := announce(details.get("stats", {})))
            if not jobs:
                return False
        self.on_cluster |= "nodes" in details
        if self.explained or (is_warning and self.interrupted.wait(0.2)) or self.interrupted.is_set():
            return False  # Ctrl-C kills the jobs too, which Snakemake may notice first
        if self.progress is None or self.detailed or is_warning:
            return not (event == "resources_info" or message.startswith(ROUTINE)) or self.detailed
        return self.on_cluster and event is None and not message.startswith(ROUTINE)  # the executor's, with job ids

    def start_progress(self, jobs: list[Job]) -> None:
        if jobs and not self.dry_run:
            self.progress = Progress(jobs, self.run)
            self.progress.start()

    def stop_progress(self) -> None:
        if self.progress:
            self.progress.stop()

    def close(self) -> None:
        self.stop_progress()
        if self.interrupted.is_set() and Console.current is self:
            print(INTERRUPTED, file=sys.stderr)
        Console.current = None

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        self.interrupted.set()
        raise KeyboardInterrupt
