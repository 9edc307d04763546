"""The whole nested procedure on shuffled labels. Each shuffle is a small study, of which only the statistic is kept."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from lesionflow.cache.cohorts import read_features
from lesionflow.cache.job import Output
from lesionflow.cache.packs import Pack
from lesionflow.cache.planner import Wanted
from lesionflow.cache.specs import Cells, Packs
from lesionflow.files import digest
from lesionflow.native.processor import processor
from lesionflow.recipe import Method
from lesionflow.sources import code_digest
from lesionflow.splitting.design import Design
from lesionflow.splitting.shuffling import null_design
from lesionflow.stages import select_top_k

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy


@dataclass(frozen=True)
class Spec:
    features: Packs
    compiled: Packs
    cells: Cells  # its splits are the shuffles' numbers
    method: Method
    design: Design


def shuffles_of(study: "PlannedStudy") -> list[str]:
    """Number 0 is the real labels."""
    count = study.config.evaluation.permutations
    return [str(number) for number in range(count + 1) if count]


def key_of(study: "PlannedStudy", method: Method) -> str:
    return digest(
        select_top_k.key_of(study, method), asdict(_design(study)), code_digest("scripts/run_permutations.py")
    )


def plan(study: "PlannedStudy", method: Method) -> list[str]:
    if not (shuffles := shuffles_of(study)):
        return []
    design = _design(study)
    splits = design.repeats * (design.folds if design.scheme == "kfold" else 1)
    seconds = study.nested_seconds(method) * (len(study.split_names) - 1 if design.hold_out_by else splits)
    wanted = Wanted(shuffles, lambda _: seconds, memory_mb=study.fit_memory_mb(*method.searches))
    packs = study.planner.cover(
        "run_permutations",
        key_of(study, method),
        wanted,
        lambda cells: Spec(study.features, study.compiled(*method.searches), cells, method, design),
    )
    return packs.of(shuffles)


def run(spec: Spec, output: Output) -> None:
    from lesionflow.statistics.permutation import nested_auc

    cohort = read_features(spec.features)
    output.header |= {"statistics": {}, "capped": {}, "processor": processor()}
    for shuffle in spec.cells.splits:
        statistic = nested_auc(spec.method, cohort, spec.design, int(shuffle))
        output.header["statistics"][shuffle] = statistic.auc, statistic.splits
        output.header["capped"][shuffle] = statistic.capped
        output.fits += statistic.fits
        output.step()


def read_statistics(packs: list[Pack], shuffles: list[str]) -> list[tuple[float, int]]:
    statistics = {shuffle: value for pack in packs for shuffle, value in pack.header["statistics"].items()}
    return [statistics[shuffle] for shuffle in shuffles]


def _design(study: "PlannedStudy") -> Design:
    return null_design(study.design, study.config.evaluation.permutation_splits)
