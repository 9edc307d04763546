"""Where Snakemake meets the planner. Only the main process plans; a cluster job reads its own frozen spec."""

import logging
import math
import os
import shlex
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from snakemake.utils import min_version

from lesionflow.commands.run import CONFIG_VARIABLE
from lesionflow.errors import InputError
from lesionflow.jobs.job import Job
from lesionflow.pipeline.layout import STAGES, new_run, pack_path, spec_path

min_version("9.27")

ROOT = Path(workflow.basedir)
RUN = new_run()
WILDCARDS = {"key": "{key}", "job": "{job}", "run": "{run}"}
# One BLAS thread, so that no result depends on the number of cores.
ONE_THREAD = " ".join(f"{name}_NUM_THREADS=1" for name in ("OMP", "OPENBLAS", "MKL"))
RUN_SCRIPT = "{params.command} 2> {log:q}"


@contextmanager
def plain_errors():
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"lesionflow: {error}")


def plan_run():
    from lesionflow.config.loading import load_config
    from lesionflow.pipeline.ledger import Pacing
    from lesionflow.pipeline.plan import plan_study

    # The files are read again, since Snakemake's YAML turns the class NO into false. The example is no base layer.
    files = [*filter(None, [os.environ.get(CONFIG_VARIABLE)]), *workflow.config_settings.configfiles]
    study = load_config([*map(Path, files)] or [ROOT / "config/config.yaml"], workflow.config_settings.config)
    cores, nodes = workflow.resource_settings.cores, workflow.resource_settings.nodes
    pacing = Pacing(min(nodes, 10_000), shortest=60, longest=600) if nodes else Pacing(cores or 1)

    # Snakemake cannot take a rule with wildcards as a target, nor force what is cached, so the planner does both.
    asked, stages = workflow.dag_settings, set(STAGES)
    until = max(stages & {*asked.targets, *asked.until}, key=STAGES.index, default="publish")
    redo = min(stages if asked.forceall else stages & {*asked.forcerun}, key=STAGES.index, default=None)
    asked.targets, asked.until, asked.forcerun = ({*names} - stages for names in (asked.targets, asked.until, asked.forcerun))
    return plan_study(study, pacing, RUN, until, redo)


def plan_then_prepare_dag(*arguments, prepare_dag=workflow._prepare_dag, **options):
    """The command line's targets are not yet known while this file is read, so planning waits until they are."""
    from lesionflow.pipeline.session import Session

    global plan, session
    with plain_errors():
        plan = plan_run()
    session = Session(plan)
    session.announce()
    return prepare_dag(*arguments, **options)


def hush_terminal():
    """The progress bar takes the place of Snakemake's lines for each job. Its log file keeps them, as does -p."""
    if not (workflow.output_settings.verbose or workflow.output_settings.printshellcmds):
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.setLevel(logging.WARNING)


def targets(wildcards):
    return [*plan.jobs] or [plan.survey.path]


def pack(stage):
    return str(pack_path(stage, **WILDCARDS))


def log_file(stage):
    return str(spec_path(stage, **WILDCARDS).with_suffix(".log"))


@cache
def find_job(stage, key, job, run):
    if plan is None:
        return Job.read(spec_path(stage, key, job, run))
    return plan.jobs[str(pack_path(stage, key, job, run))]


def needs(stage, name):
    return lambda wildcards: find_job(stage, **wildcards).inputs[name]


def command(stage):
    def words(wildcards):
        return [sys.executable, "-P", str(ROOT / "scripts" / f"{stage}.py"), str(spec_path(stage, **wildcards))]

    return lambda wildcards: f"{ONE_THREAD} {shlex.join(words(wildcards))}"


def memory(stage):
    return lambda wildcards, attempt: find_job(stage, **wildcards).memory_mb * 2 ** (attempt - 1)


def minutes(stage):
    """Six times the estimate, and time to compile on a new kind of node."""
    return lambda wildcards, attempt: (5 + math.ceil(find_job(stage, **wildcards).seconds / 10)) * 3 ** (attempt - 1)


plan = None
if workflow.is_main_process:
    workflow._prepare_dag = plan_then_prepare_dag


# Packs of earlier runs match no rule: to Snakemake they are source files.
wildcard_constraints:
    key="[0-9a-f]+",
    job="[0-9a-f]+",
    run=RUN if workflow.is_main_process else "[0-9a-f]+",


onstart:
    with plain_errors():
        session.start()
    hush_terminal()


onsuccess:
    session.succeed()


onerror:
    session.fail()
