"""What a run will take, and whether this computer has it."""

import math
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from lesionflow.cache.job import Job
from lesionflow.errors import InputError
from lesionflow.pipeline.progress import duration

START_SECONDS = 2.0  # Snakemake's own
JOB_SECONDS = 0.3  # to start Python for a job
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
SMALLER = (
    "Use fewer cases (for spectra, the mean of each sample's), fewer features, or a method without an SVM, such as "
    "`methods: [logistic]`. Or run it on a cluster."
)


def machine_mb() -> float:
    total = float(psutil.virtual_memory().total)
    with suppress(OSError, ValueError):
        total = min(total, int(CONTAINER_LIMIT.read_text()))
    return total / 2**20


def fitted_to_machine(jobs: dict[str, Job], cores: int) -> dict[str, Job]:
    """A job claims the same share of the cores as of the memory, so that those that run together fit."""
    memory, free = machine_mb(), shutil.disk_usage(".").free / 2**20
    if (most := max((job.memory_mb for job in jobs.values()), default=0)) > memory:
        raise InputError(
            f"This study needs {size(most)} of memory for one job, and this computer has {size(memory)}. {SMALLER}"
        )
    if (cache := sum(job.cache_mb for job in jobs.values())) > max(free, 100):
        raise InputError(
            f"This study needs about {size(cache)} for its cache, and the disk has {size(free)} free. Make room, "
            "perhaps with `lesionflow clean`, run it in a folder on another disk, or lower evaluation.repeats."
        )
    return {output: replace(job, cores=math.ceil(cores * job.memory_mb / memory)) for output, job in jobs.items()}


def needs(jobs: Collection[Job], cores: int | None) -> str:
    """In words. On a cluster the number of cores is not known."""
    seconds = [job.seconds + JOB_SECONDS for job in jobs]
    time = f"{duration(sum(seconds))} of processor time"
    if cores:
        shared = sum(each * job.cores for each, job in zip(seconds, jobs, strict=True)) / cores
        time = f"{duration(START_SECONDS + max([shared, *seconds]))} on {cores} core{'s' * (cores > 1)}"
    memory, cache = max((job.memory_mb for job in jobs), default=0), sum(job.cache_mb for job in jobs)
    return f"roughly {time}, up to {size(memory)} of memory a job, and {size(cache)} of disk for the cache"


def size(megabytes: float) -> str:
    return f"{max(megabytes, 1):.0f} MB" if megabytes < 1000 else f"{megabytes / 1024:.1f} GB"
