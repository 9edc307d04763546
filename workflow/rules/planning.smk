"""Where Snakemake meets the planner. Only the main process plans; a cluster job reads its own frozen spec.

This is the one file that leans on Snakemake's internals.
"""

import gc
import logging
import os
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from snakemake.persistence import MetadataRecord

from lesionflow.commands.run import CONFIG_VARIABLE
from lesionflow.errors import InputError
from lesionflow.pipeline.layout import STAGES, new_run

RUN = new_run()
TARGETS = []
SPARE_CHOICES = 32  # ready jobs that the scheduler weighs, beyond one for each worker


@contextmanager
def plain_errors():
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"lesionflow: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


@cache
def read_study():
    """The files are read again, since Snakemake's YAML turns the class NO into false. The example is no base layer."""
    from lesionflow.config.loading import load_config

    files = [*filter(None, [os.environ.get(CONFIG_VARIABLE)]), *workflow.config_settings.configfiles]
    workflow.config_settings.configfiles = []  # or cluster jobs would open them, by then perhaps edited or gone
    return load_config([*map(Path, files)] or [ROOT / "config/config.yaml"], workflow.config_settings.config)


def on_cluster():
    """In a dry run, `use_threads` is the one trace of the executor that was asked for."""
    settings = workflow.execution_settings
    return bool(workflow.resource_settings.nodes and settings and settings.use_threads)


def pacing():
    from lesionflow.pipeline.ledger import Pacing

    cores, nodes = workflow.resource_settings.cores or 1, workflow.resource_settings.nodes
    return Pacing.on_cluster(nodes) if on_cluster() else Pacing.on_cores(min(cores, nodes or cores))


def take_stages():
    """Snakemake cannot take a rule with wildcards as a target, nor force what is cached, so the planner does both."""
    asked, stages = workflow.dag_settings, set(STAGES)
    until = max(stages & {*asked.targets, *asked.until}, key=STAGES.index, default="publish")
    forced = stages if asked.forceall else stages & {*asked.forcerun, *([until] if asked.forcetargets else [])}
    for option in "targets", "until", "forcerun":
        setattr(asked, option, {*getattr(asked, option)} - stages)
    return until, min(forced, key=STAGES.index, default=None)


def tune_scheduler(workers):
    """By default it weighs every ready job whenever one ends, which is quadratic."""
    scheduling = workflow.scheduling_settings
    scheduling.subsample = scheduling.subsample or workers + SPARE_CHOICES
    if not on_cluster():  # beside the profile's `cores: all`, --jobs N would limit nothing
        workflow.global_resources["_cores"], workflow.global_resources["_nodes"] = workers, None


def plan_execution(study):
    from lesionflow.pipeline.messages import closing, opening
    from lesionflow.pipeline.plan import plan_study
    from lesionflow.pipeline.session import Session

    global session
    session = None if workflow.dryrun or workflow.touch else Session(study.study)
    plan = plan_study(study, pacing(), RUN, *take_stages())
    print(opening(plan), file=sys.stderr)
    if session:
        session.adopt(plan)
        if plan.jobs:
            hush_terminal()
        elif plan.publishes:
            print(closing(plan))
    tune_scheduler(pacing().workers)
    return plan.jobs, [] if plan.jobs else [plan.survey.path]  # without an input, `all` would count as a job


def plan_drawing(study):
    """--dag, --rulegraph and the like show the whole study, whatever is cached."""
    from lesionflow.pipeline.plan import plan_study

    return plan_study(study, pacing(), RUN, take_stages()[0], redo_from=STAGES[0]).jobs, []


def plan_history(study):
    """--report describes the jobs behind the published results, whichever runs made them, and attaches the results."""
    from lesionflow.pipeline.history import history

    jobs, files = history(study)
    return jobs, [report(str(path), category=study.study, labels={"file": name}) for name, path in files.items()]


def metadata(path):
    from lesionflow.pipeline.history import timing

    return MetadataRecord(rule=JOBS[path].stage, job_hash=hash(path), **timing(path))


def producers(path):
    """Packs of earlier runs come from no rule: to Snakemake they are source files."""
    return {workflow.get_rule(JOBS[path].stage)} if path in JOBS else set()


async def ignore_clocks(job, outputs):
    """Snakemake refuses an output that is older than an input, as it is when two hosts disagree about the time."""


def set_jobs(jobs, other_targets):
    needed = {path for job in jobs.values() for paths in job.inputs.values() for path in paths}
    find_job.cache_clear()
    JOBS.clear()
    JOBS.update(jobs)
    TARGETS[:] = [output for output in jobs if output not in needed] + other_targets


def plan_then_prepare_dag(prepare_dag=workflow._prepare_dag, **options):
    """The command line's targets are not yet known while this file is read, so planning waits until they are."""
    # Whatever the profile says: a crash would leave Snakemake's own lock and marks behind.
    options |= {"nolock": True, "ignore_incomplete": True}
    if workflow.is_main_process:
        gc.disable()  # imports make much that lasts and no garbage
        with plain_errors():
            set_jobs(*planner(read_study()))
        gc.freeze()
        gc.enable()
    prepare_dag(**options)
    workflow.dag.check_output_mtime = ignore_clocks
    if workflow.is_main_process:
        workflow.dag.output_index.match_producers = producers
    if planner is plan_history:
        workflow.persistence.metadata = metadata


def report_from_history(*arguments, create_report=workflow.create_report, **options):
    global planner
    planner = plan_history
    return create_report(*arguments, **options)


def plan_then_execute(*arguments, execute=workflow.execute, **options):
    global planner
    planner = plan_execution
    workflow.execution_settings.keep_metadata = False  # the planner decides what is stale
    # The default limit never bites, but its timers wake the scheduler once a second for each job that has ended.
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and limit.max_jobs >= 100 * limit.timespan:
        workflow.scheduling_settings.max_jobs_per_timespan = None
    return execute(*arguments, **options)


def worth_showing(record):
    """On a cluster that includes the executor's own lines, with their job ids."""
    routine = hasattr(record, "event") or record.getMessage().startswith(("Select jobs", "Using shell", "Conda"))
    return record.levelno >= logging.WARNING or (on_cluster() and not routine)


def hush_terminal():
    """The progress bar takes the place of Snakemake's lines for each job. Its log file keeps them, as does -p."""
    if not (workflow.output_settings.verbose or workflow.output_settings.printshellcmds):
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(worth_showing)


def targets(wildcards):
    return TARGETS


planner, session = plan_drawing, None
workflow._prepare_dag = plan_then_prepare_dag
workflow.execute = plan_then_execute
workflow.create_report = report_from_history


onstart:
    if session:
        with plain_errors():
            session.start()


onsuccess:
    if session:
        session.succeed()


onerror:
    if session:
        session.fail()
