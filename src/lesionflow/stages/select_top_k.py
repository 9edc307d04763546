"""The best cells of a method's searches on each split, and on the whole cohort."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cache.job import Output
from lesionflow.cache.packs import Pack
from lesionflow.cache.planner import PacksBySplit, Wanted
from lesionflow.cache.specs import Cells, Packs
from lesionflow.files import digest
from lesionflow.recipe import TUNING_METRICS, Method, Search
from lesionflow.search.selection import NO_SCORES, Pick, Searched, cell_scores, deepest_of, rising_axes, select
from lesionflow.sources import code_digest
from lesionflow.splitting.design import WHOLE

if TYPE_CHECKING:
    from lesionflow.stages.study import PlannedStudy


@dataclass(frozen=True)
class Spec:
    searches: Packs
    by_search: dict[int, list[str]]  # the same packs: for each search that was run, those that hold all its points
    cells: Cells
    method: Method


def key_of(study: "PlannedStudy", method: Method) -> str:
    searches = [study.search_key(search) for search in method.searches]
    return digest(searches, asdict(method), code_digest("scripts/select_top_k.py"))


def plan(study: "PlannedStudy", method: Method, searches: dict[int, PacksBySplit]) -> PacksBySplit:
    def spec(cells: Cells) -> Spec:
        by_search = {index: packs.of(cells.splits) for index, packs in searches.items()}
        return Spec([path for paths in by_search.values() for path in paths], by_search, cells, method)

    seconds = 1e-3 + 1e-7 * sum(search.size for search in method.searches)
    return study.planner.cover(
        "select_top_k", key_of(study, method), Wanted(study.split_names, lambda _: seconds), spec
    )


def run(spec: Spec, output: Output) -> None:
    method = spec.method
    read = searches_reader(method, spec.by_search)
    output.header |= {"picks": {}, "capped": {}, "deepest": {}, "rising": {}}
    for split in spec.cells.splits:
        searched = read(split)
        output.header["picks"][split] = picks = select(method, searched)
        output.header["rising"][split] = rising_axes(method, searched, picks)
        output.header["capped"][split] = sum(int(found.capped.sum()) for found in searched.values())
        output.header["deepest"][split] = deepest_of(searched)
        if split == WHOLE:
            for index, found in searched.items():
                output.add(f"grid/{index}", cell_scores(method.searches[index], method.metric, found))


def read_picks(packs: list[Pack]) -> dict[str, list[Pick]]:
    return {split: list(map(Pick.from_json, picks)) for pack in packs for split, picks in pack.header["picks"].items()}


def read_deepest(packs: list[Pack]) -> dict[str, dict[int, int]]:
    by_split = {split: found for pack in packs for split, found in pack.header["deepest"].items()}
    return {split: {int(index): k for index, k in found.items()} for split, found in by_split.items()}


def read_rising(packs: list[Pack]) -> dict[str, list[list[str]]]:
    return {split: axes for pack in packs for split, axes in pack.header["rising"].items()}


def read_grid(method: Method, packs: list[Pack]) -> dict[int, Array]:
    pack = next(pack for pack in packs if WHOLE in pack.header["splits"])
    return {index: pack[f"grid/{index}"] for index in method.tuned}


def searches_reader(method: Method, by_search: dict[int, list[str]]) -> Callable[[str], dict[int, Searched]]:
    """Gives what these search packs hold of a split."""
    readers = {index: _reader(method.searches[index], list(map(Pack, paths))) for index, paths in by_search.items()}
    return lambda split: {index: read(split) for index, read in readers.items()}


def _reader(search: Search, packs: list[Pack]) -> Callable[[str], Searched]:
    places = {point: place for place, point in enumerate(search.points)}
    sources = defaultdict(list)
    for pack in packs:
        targets = np.array([places.get(tuple(point), -1) for point in pack.header["points"]])
        for split in pack.header["splits"]:
            sources[split].append((pack, targets))

    def read(split: str) -> Searched:
        shape = len(places), search.fits_per_point
        means, capped = np.full((len(TUNING_METRICS), *shape), np.nan), np.zeros(shape, int)
        kept, scores = np.zeros(len(places), int), dict[int, Array]()
        for pack, targets in sources[split]:
            wanted = targets >= 0
            means[:, targets[wanted]] = pack[f"{split}/means"][:, wanted]
            capped[targets[wanted]] = pack[f"{split}/capped"][wanted]
            kept[targets[wanted]] = pack[f"{split}/kept"][wanted]
            scores |= dict(zip(targets.tolist(), pack[f"{split}/held_out"], strict=False))
        if np.isnan(means).any():
            raise RuntimeError(f"the search packs lack cells of split {split}")
        found = [scores[place] for place in places.values() if place in scores]
        return Searched(means, capped, kept, np.array(found) if len(found) == len(places) else NO_SCORES)

    return read
