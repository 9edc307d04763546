"""The whole plan of a run: the jobs that stand between the cache and a published study."""

import platform
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lesionflow.cache.ancestry import earlier_jobs
from lesionflow.cache.job import Job
from lesionflow.cache.layout import RESULTS
from lesionflow.cache.packs import Pack
from lesionflow.cache.planner import Pacing, Planner
from lesionflow.config.clinical import clinical_methods
from lesionflow.config.methods import MethodConfig
from lesionflow.config.preparing import method_for
from lesionflow.config.presets import METHODS_FOR_SPECTRA
from lesionflow.config.study import StudyConfig
from lesionflow.features.binding import bind
from lesionflow.pipeline.checks import check_study, study_notes
from lesionflow.recipe import Method
from lesionflow.search.trial import try_method
from lesionflow.sources import version_of
from lesionflow.stages import (
    aggregate,
    publish,
    rank_features,
    report,
    run_bootstrap,
    run_learning_curve,
    run_permutations,
    run_resamples,
    search_grid,
    select_top_k,
)
from lesionflow.stages.read_data import DataRead, read_data
from lesionflow.stages.read_external import read_external
from lesionflow.stages.study import PlannedStudy

RECORDED = ("lesionflow", "snakemake", "numpy", "numba", "scipy", "pandas", "scikit-learn", "pybaselines")


@dataclass(frozen=True)
class Plan:
    config: StudyConfig
    data: DataRead
    run: str
    jobs: dict[str, Job]  # by output, each after those that it needs
    reused: list[str]
    last: str | None  # the pack of `publish`
    notes: list[str]
    splits: int
    search_fits: int  # of the whole study, cached or not

    @property
    def folder(self) -> Path:
        return RESULTS / self.config.study

    @cached_property
    def earlier(self) -> dict[str, Job]:
        """The jobs of other runs that the study rests on."""
        return earlier_jobs(self.reused)

    @property
    def used(self) -> list[str]:
        """Every pack that the study rests on, once the jobs have run."""
        inputs = (path for job in self.earlier.values() for path in job.needs)
        return list(dict.fromkeys([*self.reused, *inputs, *self.jobs]))


def plan_study(config: StudyConfig, pacing: Pacing, run: str) -> Plan:
    if jobs := config.execution.cluster_jobs:
        pacing = Pacing.on_cluster(jobs)
    if seconds := config.execution.pack_seconds:
        pacing = pacing._replace(shortest=seconds, longest=seconds)
    data = read_data(config)
    if "methods" not in config.model_fields_set:
        usual = [MethodConfig.model_validate(name) for name in METHODS_FOR_SPECTRA] if data.cohort.wavenumbers else []
        config = config.model_copy(update={"methods": clinical_methods(data.cohort) or usual or config.methods})
    check_study(config, data.cohort)
    methods = {entry.name: method_for(entry, data.cohort, config.spectra) for entry in config.methods}
    methods = {name: bind(name, method, data.cohort.feature_names, data.varying) for name, method in methods.items()}
    while True:
        plan = _plan(PlannedStudy(config, data, methods, Planner(pacing, run)))
        needed = {path for job in plan.jobs.values() for path in job.needs}
        damaged = [path for path in needed - plan.jobs.keys() - {data.path} if not Pack(path).intact(thoroughly=True)]
        if not damaged:
            return plan
        for path in damaged:
            Path(path).unlink(missing_ok=True)


def _plan(study: PlannedStudy) -> Plan:
    config, planner = study.config, study.planner
    external = {entry.name: read_external(config, entry, study.data) for entry in config.external}
    fitted = {name: _plan_method(study, method) for name, method in study.methods.items()}
    tables_key, tables = aggregate.plan(study, fitted, external)
    if any(job.stage == "run_resamples" for job in planner.jobs.values()):
        for name, method in study.methods.items():
            try_method(name, method, study.cohort)
    notes = study.cohort.notes + study_notes(config, [size.inner_folds for size in study.sizes.values()])
    notes += [f"External cohort {name}: {note}" for name, other in external.items() for note in other.cohort.notes]
    cohorts = [study.data, *external.values()]
    record = {
        "config": _resolved(study),
        "notes": notes,
        "cautions": study.cohort.cautions,
        "versions": {name: version_of(name) for name in RECORDED} | {"python": platform.python_version()},
        "inputs": {path: sha256 for read in cohorts for path, sha256 in read.inputs.items()},
    }
    report_key, page = report.plan(study, record, tables_key, tables)
    last = publish.plan(study, record, (tables_key, report_key), tables, page)
    searches = [method.searches[index] for method in study.methods.values() for index in method.tuned]
    return Plan(
        config,
        study.data,
        planner.run,
        _leading_to(last, planner.jobs),
        [*(read.path for read in cohorts), *planner.reused],
        last,
        [*study.cohort.cautions, *notes],
        len(study.split_names) - 1,
        sum(study.search_fits(search, study.split_names, len(search.points)) for search in searches),
    )


def _plan_method(study: PlannedStudy, method: Method) -> aggregate.MethodPacks:
    rankings = [rank_features.plan(study, search) for search in method.searches]
    searches = {index: search_grid.plan(study, method.searches[index], rankings[index]) for index in method.tuned}
    selections = select_top_k.plan(study, method, searches)
    resamples = run_resamples.plan(study, method, rankings, selections)
    names = study.split_names
    return aggregate.MethodPacks(
        method,
        selections.of(names),
        resamples.of(names),
        run_bootstrap.plan(study, method),
        run_learning_curve.plan(study, method),
        run_permutations.plan(study, method),
    )


def _leading_to(last: str | None, jobs: dict[str, Job]) -> dict[str, Job]:
    """A pack that is missing is made again only if something that is missing needs it."""
    needed = {last}
    for output, job in reversed(jobs.items()):
        if output in needed:
            needed.update(job.needs)
    return {output: job for output, job in jobs.items() if output in needed}


def _resolved(study: PlannedStudy) -> dict[str, Any]:
    """The config with its defaults filled in. It can be run again as it is."""
    values = study.config.model_dump(mode="json", exclude={"execution"}, exclude_none=True)
    values["evaluation"]["repeats"] = study.design.repeats
    return values
