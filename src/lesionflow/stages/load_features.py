"""The cohort that was read for planning, loaded for the fits, with the steps for each spectrum applied."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from lesionflow.cache.cohorts import read_cohort, write_cohort
from lesionflow.cache.job import Output
from lesionflow.cache.packs import Pack
from lesionflow.cache.specs import Packs
from lesionflow.files import digest
from lesionflow.sources import code_digest

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy


@dataclass(frozen=True)
class Spec:
    cohort: Packs
    steps: dict[str, Any]


def plan(study: "PlannedStudy") -> tuple[str, list[str]]:
    """A key for the values that fits see, which ids are no part of, and the pack."""
    steps = study.config.spectra.model_dump(mode="json", exclude_none=True)
    code = code_digest("scripts/load_features.py", without=() if steps else ("lesionflow.spectra.steps",))
    cost = {"memory_mb": study.memory_mb(0), "seconds": 0.2 + study.data_bytes / 3e8}
    pack = study.planner.single(
        "load_features", digest(study.data.key, steps, code), Spec([study.data.path], steps), **cost
    )
    return digest(study.data.fitting_digest, steps, code), [pack]


def run(spec: Spec, output: Output) -> None:
    cohort = read_cohort(Pack(spec.cohort[0]))
    if spec.steps:
        from lesionflow.spectra.steps import apply_steps as prepared

        features, retest = (prepared(part, cohort.wavenumbers, spec.steps) for part in (cohort.features, cohort.retest))
        cohort = replace(cohort, features=features, retest=retest)
    write_cohort(output, cohort)
