"""The cohort that was read for planning, loaded for the fits, with the steps for each spectrum applied."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from lesionflow.cache.cohorts import read_cohort, write_cohort
from lesionflow.cache.job import Output
from lesionflow.cache.layout import stage_of
from lesionflow.cache.packs import Pack
from lesionflow.cache.specs import Packs
from lesionflow.files import digest
from lesionflow.sources import code_digest
from lesionflow.spectra.steps import apply_steps, prepared_features

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy


@dataclass(frozen=True)
class Spec:
    cohort: Packs
    extracted: Packs  # the cohort has their features already
    steps: dict[str, Any]  # the study's
    view_steps: str = ""  # if given, the pack has just the features after these too


def plan(study: "PlannedStudy") -> tuple[str, list[str]]:
    """A key for the values that fits see, without ids. The cohort's pack, then one for each view's own steps."""
    steps = study.config.spectra.steps_for(study.cohort)
    code = code_digest("scripts/load_features.py")
    cost = {
        "memory_mb": study.memory_mb(0),
        "seconds": 0.2 + study.data_bytes / 3e8,
        "cache_mb": study.data_bytes / 2**20,
    }
    extracted = [path for path in study.planner.reused if stage_of(path) == "extract_features"]
    own = {search.view.steps for method in study.methods.values() for search in method.searches}
    packs = [
        study.planner.single(
            "load_features",
            digest(study.data.key, steps, view, code),
            Spec([study.data.path], extracted, steps, view),
            **cost,
        )
        for view in sorted(own | {""})
    ]
    return digest(study.data.fitting_digest, steps, code), packs


def run(spec: Spec, output: Output) -> None:
    read = read_cohort(Pack(spec.cohort[0]))
    features, retest = (
        apply_steps(part, read.wavenumbers, spec.steps) if part.size else part for part in (read.features, read.retest)
    )
    cohort = replace(read, features=features, retest=retest)
    if spec.view_steps:
        output.header["view_steps"] = spec.view_steps
        output.add("features", prepared_features(cohort, spec.view_steps))
    else:
        write_cohort(output, cohort)
        output.add("examples", read.features[read.example_rows])  # as read, for the report
