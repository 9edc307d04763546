"""The whole nested procedure on bootstrap samples of the patients, for the confidence intervals."""

from typing import TYPE_CHECKING

from lesionflow.cache.cohorts import read_features
from lesionflow.cache.job import Output
from lesionflow.recipe import Method
from lesionflow.splitting.bootstrap import BOOTSTRAPS, SPLITS_A_BOOTSTRAP, bootstrap_splits
from lesionflow.stages import refits
from lesionflow.stages.refits import Spec as Spec

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy

COST = 0.5  # of a refit, beside an ordinary split's: copies are merged


def bootstraps_of(study: "PlannedStudy") -> list[str]:
    """None for a single split, whose interval is that of its one model."""
    wanted = study.config.evaluation.intervals == "bootstrap" and len(study.split_names) > 2
    return [str(number) for number in range(BOOTSTRAPS) if wanted]


def plan(study: "PlannedStudy", method: Method) -> list[str]:
    sites = len(study.split_names) - 1 if study.design.hold_out_by else SPLITS_A_BOOTSTRAP
    return refits.plan("run_bootstrap", study, method, bootstraps_of(study), COST * min(sites, SPLITS_A_BOOTSTRAP))


def run(spec: Spec, output: Output) -> None:
    cohort = read_features(spec.features)
    for number in spec.cells.splits:
        refits.run_batch(spec, output, cohort, number, bootstrap_splits(spec.design, cohort, int(number)))
