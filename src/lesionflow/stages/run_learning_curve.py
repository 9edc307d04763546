"""The whole nested procedure on smaller and larger training sets."""

from typing import TYPE_CHECKING

from lesionflow.cache.cohorts import read_features
from lesionflow.cache.job import Output
from lesionflow.recipe import Method
from lesionflow.splitting.design import draw_tests
from lesionflow.splitting.learning_curve import SHARES, curve_design, curve_splits
from lesionflow.stages import refits
from lesionflow.stages.refits import Spec as Spec

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy


def test_sets_of(study: "PlannedStudy") -> list[str]:
    if not study.config.evaluation.learning_curve:
        return []
    return [str(number) for number, _ in enumerate(draw_tests(curve_design(study.design, study.cohort), study.cohort))]


def plan(study: "PlannedStudy", method: Method) -> list[str]:
    return refits.plan("run_learning_curve", study, method, test_sets_of(study), len(SHARES))


def run(spec: Spec, output: Output) -> None:
    cohort = read_features(spec.features)
    for number, splits in curve_splits(curve_design(spec.design, cohort), cohort):
        if str(number) in spec.cells.splits:
            refits.run_batch(spec, output, cohort, str(number), splits)
