"""A progress bar, weighted by the planner's estimates and paced by the clock."""

import os
import sys
import threading
import time
from collections.abc import Iterable

from lesionflow.cache.job import Job
from lesionflow.cache.layout import progress_of

BAR_WIDTH = 30
LOG_INTERVAL = 5.0  # seconds between lines at first, when there is no terminal to redraw


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress(threading.Thread):
    def __init__(self, jobs: Iterable[Job], run: str) -> None:
        super().__init__(daemon=True)
        self.waiting = {str(progress_of(job.output, run)): job for job in jobs}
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
            steps = _size(path)
            if steps is None:
                left += job.seconds
            elif steps >= job.steps:
                del self.waiting[path]
            else:
                stage, left = job.stage, left + job.seconds * (1 - steps / job.steps)
        share = 1 - left / self.total
        estimate = (
            f"about {duration(elapsed * (1 - share) / share)} left" if share > 0.03 else "estimating the time left"
        )
        return f"[{'#' * round(BAR_WIDTH * share):.<{BAR_WIDTH}}] {share:4.0%} {stage}, {estimate}"


def _size(path: str) -> int | None:
    try:
        return os.path.getsize(path)
    except OSError:
        return None
