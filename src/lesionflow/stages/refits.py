"""What the bootstrap and the learning curve share: whole nested refits, of which only the test results are kept."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lesionflow.cache.job import Output
from lesionflow.cache.packs import Pack
from lesionflow.cache.planner import Wanted
from lesionflow.cache.specs import Cells, Packs
from lesionflow.cohort import Cohort
from lesionflow.errors import InputError
from lesionflow.files import digest
from lesionflow.native.processor import processor
from lesionflow.recipe import Method
from lesionflow.sources import code_digest
from lesionflow.splitting.design import Design, Split
from lesionflow.stages import select_top_k
from lesionflow.statistics.tested import Tested, pool

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy


@dataclass(frozen=True)
class Spec:
    features: Packs
    compiled: Packs
    cells: Cells  # each of its "splits" is a batch of refits
    method: Method
    design: Design
    operating_point: Any


def key_of(stage: str, study: "PlannedStudy", method: Method) -> str:
    return digest(select_top_k.key_of(study, method), study.operating_point, code_digest(f"scripts/{stage}.py"))


def plan(stage: str, study: "PlannedStudy", method: Method, batches: list[str], refits: float) -> list[str]:
    """`refits` is the work of one batch, in ordinary splits."""
    if not batches:
        return []

    def spec(cells: Cells) -> Spec:
        return Spec(
            study.features, study.compiled(*method.searches), cells, method, study.design, study.operating_point
        )

    seconds = refits * study.nested_seconds(method)
    wanted = Wanted(
        batches,
        lambda _: seconds,
        memory_mb=study.fit_memory_mb(*method.searches),
        cell_bytes=refits * study.score_bytes,
    )
    return study.planner.cover(stage, key_of(stage, study, method), wanted, spec).of(batches)


def run_batch(spec: Spec, output: Output, cohort: Cohort, batch: str, splits: Iterable[Split]) -> None:
    from lesionflow.statistics.refitting import refit

    refits = []
    for split in splits:
        with suppress(InputError):  # an estimator may need more training rows than this split has
            refits.append(refit(spec.method, cohort, split, spec.operating_point))
    if refits:
        tested = pool([found.tested for found in refits])
        output.add(f"{batch}/rows", np.array([tested.rows, tested.sets, tested.calls], np.int32))
        output.add(f"{batch}/scores", np.column_stack([tested.cutoffs, tested.scores, tested.probabilities]))
    output.header.setdefault("refits", {})[batch] = len(refits)
    output.header.setdefault("capped", {})[batch] = sum(found.capped for found in refits)
    output.header["processor"] = processor()
    output.fits += sum(found.fits for found in refits)
    output.step()


def read_batches(packs: list[Pack], cohort: Cohort, batches: list[str]) -> Tested | None:
    holders, found = {batch: pack for pack in packs for batch, count in pack.header["refits"].items() if count}, []
    for batch in filter(holders.__contains__, batches):
        (rows, sets, calls), values = holders[batch][f"{batch}/rows"].astype(int), holders[batch][f"{batch}/scores"]
        scores, probabilities = np.hsplit(values[:, 1:], 2)
        tested = Tested.of(cohort, rows, scores, calls)
        found.append(tested._replace(probabilities=probabilities, cutoffs=values[:, 0], sets=sets))
    return pool(found) if found else None
