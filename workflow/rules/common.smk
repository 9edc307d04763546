"""What the rules have in common. Each takes its files and resources from its job's spec."""

import math
import shlex
import sys
from functools import cache
from pathlib import Path

from snakemake.utils import min_version

from lesionflow.jobs.job import Job
from lesionflow.jobs.launch import ENVIRONMENT
from lesionflow.pipeline.layout import pack_path, spec_path

min_version("9.27")

ROOT = Path(workflow.basedir)
WILDCARDS = {"key": "{key}", "job": "{job}", "run": "{run}"}
RUN_SCRIPT = "{params.command} 2> {log:q}"
JOBS = {}  # by output; empty on a cluster's nodes, which do not plan


def pack(stage):
    return str(pack_path(stage, **WILDCARDS))


def log_file(stage):
    return str(spec_path(stage, **WILDCARDS).with_suffix(".log"))


@cache
def find_job(stage, key, job, run):
    return JOBS.get(str(pack_path(stage, key, job, run))) or Job.read(spec_path(stage, key, job, run))


def needs(stage, name):
    return lambda wildcards: find_job(stage, **wildcards).inputs.get(name, [])


def command(stage):
    settings = [f"{name}={value}" for name, value in ENVIRONMENT.items()]
    script = [sys.executable, "-P", "-m", "lesionflow.jobs.launch", str(ROOT / "scripts" / f"{stage}.py")]
    return lambda wildcards: shlex.join([*settings, *script, str(spec_path(stage, **wildcards))])


def memory(stage):
    return lambda wildcards, attempt: find_job(stage, **wildcards).memory_mb * 2 ** (attempt - 1)


def minutes(stage):
    """Six times the estimate, and time to compile on a new kind of node."""
    return lambda wildcards, attempt: (5 + math.ceil(find_job(stage, **wildcards).seconds / 10)) * 3 ** (attempt - 1)


wildcard_constraints:
    key="[0-9a-f]+",
    job="[0-9a-f]+",
    run="[0-9a-f]+",
