"""Who is trained on and who is tested, with the inner folds."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from lesionflow.cache.cohorts import read_cohort, write_splits
from lesionflow.cache.job import Output
from lesionflow.cache.packs import Pack
from lesionflow.cache.specs import Packs
from lesionflow.files import digest
from lesionflow.sources import code_digest
from lesionflow.splitting.design import Design, SplitSize, draw_splits, split_sizes

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy


@dataclass(frozen=True)
class Spec:
    features: Packs
    design: Design


def plan(study: "PlannedStudy") -> tuple[str, list[str], dict[str, SplitSize]]:
    """A key for what decides each split, the pack, and the splits' sizes. A class that is too small is refused here."""
    cohort, design = study.cohort, study.design
    sites = cohort.annotations.get(design.hold_out_by or "")
    drawn_from = digest(cohort.labels.tolist(), cohort.units.tolist(), sites, code_digest("scripts/make_splits.py"))
    key = digest(drawn_from, asdict(design))
    if pack := study.planner.reuse("make_splits", key):
        return drawn_from, [str(pack.path)], {name: SplitSize(*size) for name, size in pack.header["sizes"].items()}
    sizes, cost = split_sizes(design, cohort), {"seconds": 0.2, "memory_mb": study.memory_mb(0)}
    return (
        drawn_from,
        [study.planner.add("make_splits", key, Spec(study.features[:1], design), {"sizes": sizes}, **cost)],
        sizes,
    )


def run(spec: Spec, output: Output) -> None:
    write_splits(output, draw_splits(spec.design, read_cohort(Pack(spec.features[0]), features=False)))
