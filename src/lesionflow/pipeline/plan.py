"""The whole plan of a run: the jobs that stand between the cache and a published study."""

import platform
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lesionflow.config.study import StudyConfig
from lesionflow.features.binding import bind
from lesionflow.files import digest
from lesionflow.jobs.job import Job
from lesionflow.jobs.packs import Pack
from lesionflow.jobs.publishing import is_published
from lesionflow.pipeline.checks import check_study, study_notes
from lesionflow.pipeline.external import survey_external
from lesionflow.pipeline.fitting import FittingPlanner
from lesionflow.pipeline.layout import RESULTS, STAGES
from lesionflow.pipeline.ledger import Ledger, Pacing
from lesionflow.pipeline.report import plan_report
from lesionflow.pipeline.results import plan_tables
from lesionflow.pipeline.survey import Survey, survey, versions
from lesionflow.search.trial import try_method

FITTING_STAGES = ("rank_features", "search_grid", "run_resamples")


@dataclass(frozen=True)
class Plan:
    config: StudyConfig
    survey: Survey
    run: str
    publishes: bool  # or stops at an earlier stage
    jobs: dict[str, Job]  # by output, each after those that it needs
    used: list[str]  # every pack that the study rests on, once the jobs have run
    notes: list[str]
    splits: int
    search_fits: int  # of the whole study, cached or not

    @property
    def folder(self) -> Path:
        return RESULTS / self.config.study


def plan_study(
    config: StudyConfig, pacing: Pacing, run: str, until: str = "publish", redo_from: str | None = None
) -> Plan:
    """Stop after the stage `until`, and reuse nothing from the stage `redo_from` on."""
    if seconds := config.execution.pack_seconds:
        pacing = pacing._replace(shortest=seconds, longest=seconds)
    if until == "aggregate":  # tables are only of use where they can be seen
        config = config.model_copy(update={"report": False})
    until = "publish" if until in ("aggregate", "report") else until
    found = survey(config)
    check_study(config, found.cohort)
    redo = frozenset(STAGES[STAGES.index(redo_from) :] if redo_from else ())
    while True:
        plan = _plan(config, found, Ledger(pacing, run, redo), until)
        needed = {path for job in plan.jobs.values() for paths in job.inputs.values() for path in paths}
        damaged = [path for path in needed - plan.jobs.keys() - {found.path} if not Pack(path).intact(thoroughly=True)]
        if not damaged:
            return plan
        for path in damaged:
            Path(path).unlink(missing_ok=True)


def _plan(config: StudyConfig, found: Survey, ledger: Ledger, until: str) -> Plan:
    fitting = FittingPlanner(config, found, ledger)
    methods = {m.name: bind(m.name, m.resolve(), found.cohort.feature_names, found.varying) for m in config.methods}
    external = {entry.name: survey_external(config, entry, found) for entry in config.external}
    tables_key, tables = plan_tables(config, fitting, methods, external)
    if any(job.stage in FITTING_STAGES for job in ledger.jobs.values()):
        for name, method in methods.items():
            try_method(name, method, found.cohort)
    notes = found.cohort.notes + study_notes(config, fitting.shape["inner_folds"])
    notes += [f"External cohort {name}: {note}" for name, other in external.items() for note in other.cohort.notes]
    surveys = [found, *external.values()]
    record = {
        "config": _resolved(config, fitting),
        "notes": notes,
        "cautions": found.cohort.cautions,
        "versions": versions() | {"python": platform.python_version()},
        "inputs": {path: sha256 for read in surveys for path, sha256 in read.inputs.items()},
    }
    report_key, report = plan_report(config, fitting, record, tables_key, tables)
    key, folder = digest(tables_key, report_key, record), RESULTS / config.study
    jobs: dict[str, Job] = {}
    if ledger.redo or not is_published(folder, key):
        last = ledger.add("publish", key, {}, inputs={"tables": [tables], "report": report}, seconds=0.2)
        jobs = _leading_to(last, ledger.jobs)
        settings = {
            "folder": str(folder),
            "record": record | {"digest": key},
            "made": [(job.stage, job.output) for job in jobs.values() if job.output != last],
            "fitted": [path for path, stage in ledger.reused.items() if stage in FITTING_STAGES]
            + [job.output for job in jobs.values() if job.stage in FITTING_STAGES],
        }
        jobs[last] = replace(jobs[last], settings=settings)
    jobs = {output: job for output, job in jobs.items() if STAGES.index(job.stage) <= STAGES.index(until)}
    searches = [method.searches[index] for method in methods.values() for index in method.tuned]
    fits = sum(fitting.search_fits(search, fitting.names, len(search.points)) for search in searches)
    return Plan(
        config,
        found,
        ledger.run,
        until == "publish",
        jobs,
        [*(read.path for read in surveys), *ledger.reused, *jobs],
        [*found.cohort.cautions, *notes],
        len(fitting.names) - 1,
        fits,
    )


def _leading_to(last: str, jobs: dict[str, Job]) -> dict[str, Job]:
    """A pack that is missing is made again only if something that is missing needs it."""
    needed = {last}
    for output, job in reversed(jobs.items()):
        if output in needed:
            needed.update(path for paths in job.inputs.values() for path in paths)
    return {output: job for output, job in jobs.items() if output in needed}


def _resolved(config: StudyConfig, fitting: FittingPlanner) -> dict[str, Any]:
    """The config with its defaults filled in. It can be run again as it is."""
    values = config.model_dump(mode="json", exclude={"execution"}, exclude_none=True)
    values["evaluation"]["repeats"] = fitting.design.repeats
    return values
