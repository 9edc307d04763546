"""A progress bar, weighted by the planner's estimates and paced by the clock."""

import os
import sys
import threading
import time
from collections.abc import Iterable

from lesionflow.jobs.job import Job
from lesionflow.pipeline.layout import spec_of
from lesionflow.pipeline.messages import duration

BAR_WIDTH = 30
LOG_INTERVAL = 5.0  # seconds between lines at first, when there is no terminal to redraw


class Progress(threading.Thread):
    def __init__(self, jobs: Iterable[Job]) -> None:
        super().__init__(daemon=True)
        self.waiting = {str(spec_of(job.output).with_suffix(".progress")): job for job in jobs}
        self.total = sum(job.seconds for job in self.waiting.values())
        self.stopped, self.live = threading.Event(), sys.stderr.isatty()

    def run(self) -> None:
        start = time.monotonic()
        pause = 0.5 + len(self.waiting) / 500
        while not self.stopped.wait(pause if self.live else max(LOG_INTERVAL, (time.monotonic() - start) / 10)):
            line = self.line(time.monotonic() - start)
            print(f"{line}\x1b[K\r" if self.live else f"{line}\n", end="", file=sys.stderr, flush=True)

    def stop(self) -> None:
        self.stopped.set()
        self.join()
        if self.live:
            print("\x1b[K", end="", file=sys.stderr)

    def line(self, elapsed: float) -> str:
        left, stage = 0.0, "waiting"
        for path, job in list(self.waiting.items()):
            if os.path.exists(job.output):
                del self.waiting[path]
            elif os.path.exists(path):
                stage = job.stage
                left += job.seconds * max(1 - _size(path) / len(job.covers.get("splits", [None])), 0)
            else:
                left += job.seconds
        share = 1 - left / self.total
        estimate = (
            f"about {duration(elapsed * (1 - share) / share)} left" if share > 0.03 else "estimating the time left"
        )
        return f"[{'#' * round(BAR_WIDTH * share):.<{BAR_WIDTH}}] {share:4.0%} {stage}, {estimate}"


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
