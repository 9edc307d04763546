"""Cross-validating a grid in the inner folds. A pack has the scores of some of its points, on some splits."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from lesionflow.cache.job import Output
from lesionflow.cache.planner import PacksBySplit, Wanted
from lesionflow.cache.specs import Cells, Packs
from lesionflow.classifiers import libraries_of, module_of
from lesionflow.files import digest
from lesionflow.recipe import Search
from lesionflow.sources import code_digest, version_of
from lesionflow.stages import rank_features

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy

MOST_STORED = 32  # cells. A pack of so few has their held-out scores too, which `run_resamples` would compute again.


@dataclass(frozen=True)
class Spec:
    features: Packs
    splits: Packs
    rankings: Packs
    compiled: Packs
    cells: Cells
    search: Search  # what all its points have in common


def key_of(study: "PlannedStudy", search: Search) -> str:
    code = code_digest("scripts/search_grid.py", module_of(search.classifier))
    libraries = {name: version_of(name) for name in libraries_of(search)}
    return digest(rank_features.key_of(study, search.view), asdict(search.shared()), code, libraries)


def keeps_scores(search: Search) -> bool:
    return search.size <= MOST_STORED


def plan(study: "PlannedStudy", search: Search, rankings: PacksBySplit) -> PacksBySplit:
    def spec(cells: Cells) -> Spec:
        return Spec(
            study.features, study.splits, rankings.of(cells.splits), study.compiled(search), cells, search.shared()
        )

    seconds = {k: study.point_seconds(search, (k,)) for k in search.k}
    wanted = Wanted(
        study.split_names,
        lambda point: seconds[point[0]],
        search.points,
        memory_mb=study.fit_memory_mb(search),
        cell_bytes=search.fits_per_point * (26 + study.score_bytes * keeps_scores(search)),  # 26: its tallies
        fits=lambda cells: study.search_fits(search, cells.splits, len(cells.points)),
    )
    return study.planner.cover("search_grid", key_of(study, search), wanted, spec)


def run(spec: Spec, output: Output) -> None:
    from lesionflow.search.grid import search_grid

    points = [tuple(point) for point in spec.cells.points]
    for folds in rank_features.folds_of(spec.features, spec.splits, spec.rankings, spec.cells, output):
        searched = search_grid(spec.search, points, folds, MOST_STORED)
        for name, values in searched._asdict().items():
            output.add(f"{folds.split.name}/{name}", values)
        output.fits += searched.capped.size * len(folds.split.inner)
