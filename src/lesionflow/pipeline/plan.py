"""The whole plan of a run: the jobs that stand between the cache and a published study."""

import platform
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lesionflow.cache.ancestry import earlier_jobs
from lesionflow.cache.job import Job
from lesionflow.cache.layout import RESULTS
from lesionflow.cache.packs import Pack
from lesionflow.cache.planner import Pacing, Planner
from lesionflow.cohort import Cohort
from lesionflow.config.clinical import clinical_methods
from lesionflow.config.methods import MethodConfig, size_baseline
from lesionflow.config.preparing import method_for
from lesionflow.config.presets import default_presets
from lesionflow.config.study import StudyConfig
from lesionflow.features.binding import bind
from lesionflow.pipeline.capacity import fitted_to_machine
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
from lesionflow.stages.read_external import read_others, title_of
from lesionflow.stages.study import PlannedStudy

if TYPE_CHECKING:
    from lesionflow.stages.read_images import ImagesRead

RECORDED_WITH_IMAGES = ("z-rad", "SimpleITK", "scikit-image", "pydicom", "pillow")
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
    images: "dict[str, ImagesRead]" = field(default_factory=dict)  # by external cohort, and the study's under ""
    others: dict[str, Cohort] = field(default_factory=dict)  # the test set and the external cohorts

    @property
    def folder(self) -> Path:
        return RESULTS / self.config.study

    @property
    def extracting(self) -> bool:
        """Then its jobs only measure images and its cohort has no features. The rest is planned after them."""
        return any(job.stage == "extract_features" for job in self.jobs.values())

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
    config, images, measuring = plan_images(config, pacing, run)
    if measuring.jobs:
        listed = images[""].listed
        known = config if "methods" in config.model_fields_set else config.model_copy(update={"primary": None})
        check_study(known, listed.cohort)  # the default methods wait for the features
        notes = [*listed.cohort.cautions, *(note for read in images.values() for note in read.notes())]
        reused = [*(read.listed.path for read in images.values()), *measuring.reused]
        return Plan(config, listed, run, _fitted(config, measuring.jobs, pacing), reused, None, notes, 0, 0, images)
    pacing, data = _paced(config, pacing), read_data(config, images.get(""))
    if "methods" not in config.model_fields_set:
        config = config.model_copy(update={"methods": _default_methods(data.cohort)})
    check_study(config, data.cohort)
    methods = {entry.name: method_for(entry, data.cohort, config.spectra) for entry in config.methods}
    methods = {name: bind(name, method, data.cohort.feature_names, data.varying) for name, method in methods.items()}
    while True:
        plan = _plan(PlannedStudy(config, data, methods, Planner(pacing, run, reused=dict(measuring.reused))), images)
        needed = {path for job in plan.jobs.values() for path in job.needs}
        damaged = [path for path in needed - plan.jobs.keys() - {data.path} if not Pack(path).intact(thoroughly=True)]
        if not damaged:
            return replace(plan, jobs=_fitted(config, plan.jobs, pacing))
        for path in damaged:
            Path(path).unlink(missing_ok=True)


def _default_methods(cohort: Cohort) -> list[MethodConfig]:
    usual = [MethodConfig.model_validate(name) for name in default_presets(spectra=bool(cohort.wavenumbers))]
    return [*(clinical_methods(cohort) or usual), *size_baseline(cohort.feature_names)]


def plan_images(config: StudyConfig, pacing: Pacing, run: str) -> tuple[StudyConfig, "dict[str, ImagesRead]", Planner]:
    """The config with the images' defaults, the images, and a planner with the jobs that measure them."""
    if not config.data.images:
        return config, {}, Planner(pacing, run)
    from lesionflow.stages.extract_features import JOB_SECONDS
    from lesionflow.stages.read_images import read_images

    planner = Planner(_paced(config, Pacing(pacing.workers, *JOB_SECONDS)), run)
    return *read_images(config, planner), planner


def _fitted(config: StudyConfig, jobs: dict[str, Job], pacing: Pacing) -> dict[str, Job]:
    return jobs if config.execution.cluster_jobs else fitted_to_machine(jobs, pacing.workers)


def _paced(config: StudyConfig, pacing: Pacing) -> Pacing:
    if jobs := config.execution.cluster_jobs:
        pacing = Pacing.on_cluster(jobs)
    if seconds := config.execution.pack_seconds:
        pacing = pacing._replace(shortest=seconds, longest=seconds)
    return pacing


def _shown(images: "dict[str, ImagesRead]") -> list[str]:
    if not images:
        return []
    from lesionflow.stages.show_images import show_images

    return [str(show_images(images).path)]


def _plan(study: PlannedStudy, images: "dict[str, ImagesRead]") -> Plan:
    config, planner = study.config, study.planner
    external = read_others(config, study.data, images)
    fitted = {name: _plan_method(study, method) for name, method in study.methods.items()}
    tables_key, tables = aggregate.plan(study, fitted, external)
    if any(job.stage == "run_resamples" for job in planner.jobs.values()):
        for name, method in study.methods.items():
            try_method(name, method, study.cohort)
    notes = study.cohort.notes + study_notes(config, [size.inner_folds for size in study.sizes.values()])
    notes += [f"{title_of(name)}: {note}" for name, other in external.items() for note in other.cohort.notes]
    cohorts, shown = [study.data, *external.values()], _shown(images)
    libraries = RECORDED + RECORDED_WITH_IMAGES * bool(images)
    record = {
        "config": _resolved(study),
        "notes": notes,
        "cautions": study.cohort.cautions,
        "versions": {name: version_of(name) for name in libraries} | {"python": platform.python_version()},
        "inputs": {path: sha256 for read in cohorts for path, sha256 in read.inputs.items()},
    }
    report_key, page = report.plan(study, record, tables_key, tables)
    last = publish.plan(study, record, (tables_key, report_key, shown), tables, page, shown)
    searches = [method.searches[index] for method in study.methods.values() for index in method.tuned]
    return Plan(
        config,
        study.data,
        planner.run,
        _leading_to(last, planner.jobs),
        [*(read.path for read in cohorts), *(read.listed.path for read in images.values()), *shown, *planner.reused],
        last,
        [*study.cohort.cautions, *notes],
        len(study.split_names) - 1,
        sum(study.search_fits(search, study.split_names, len(search.points)) for search in searches),
        images,
        {name: read.cohort for name, read in external.items()},
    )


def _plan_method(study: PlannedStudy, method: Method) -> aggregate.MethodPacks:
    rankings = [rank_features.plan(study, search) for search in method.searches]
    searches = {index: search_grid.plan(study, method.searches[index], rankings[index]) for index in method.tuned}
    selections = select_top_k.plan(study, method, searches)
    stored = {index: packs for index, packs in searches.items() if search_grid.keeps_scores(method.searches[index])}
    resamples = run_resamples.plan(study, method, rankings, stored, selections)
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
