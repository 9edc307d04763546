"""The jobs behind packs that are already there, so that Snakemake can be shown the whole study."""

import os
from collections.abc import Iterable
from contextlib import suppress

from lesionflow.cache.job import Job
from lesionflow.cache.layout import CACHE_LOCK


def earlier_jobs(packs: Iterable[str]) -> dict[str, Job]:
    """By output: those that made these packs, and those that made their inputs, as far as their specs are left."""
    jobs, waiting, seen = {}, list(packs), set[str]()
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            with suppress(OSError, ValueError, TypeError):
                jobs[path] = Job.of(path)
                waiting += jobs[path].needs
    return jobs


def put_dates_in_order(packs: Iterable[str], jobs: dict[str, Job]) -> None:
    """Dates mean nothing in the cache, but Snakemake runs a job again if an input is newer than its output.

    No pack is left dated in the future either, by the file system's own clock, or Snakemake would refuse new outputs.
    """
    with suppress(OSError):  # a dry run may look at a folder that is not its own
        CACHE_LOCK.touch()
        now, dates = CACHE_LOCK.stat().st_mtime_ns, dict[str, int]()

        def date_of(path: str) -> int:
            if path not in dates:
                dates[path] = max(map(date_of, jobs[path].needs if path in jobs else ()), default=0)
                with suppress(OSError):
                    written = os.stat(path).st_mtime_ns
                    dates[path] = max(dates[path], min(written, now))
                    if dates[path] != written:
                        os.utime(path, ns=(dates[path], dates[path]))
            return dates[path]

        for pack in packs:
            date_of(pack)
