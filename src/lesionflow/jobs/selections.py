"""Selection packs: the cells that a method's searches chose on some splits."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from lesionflow.arrays import Array
from lesionflow.jobs.job import Output
from lesionflow.jobs.packs import Pack
from lesionflow.recipe import TUNING_METRICS, Method, Search
from lesionflow.search.selection import Pick, Searched, cell_scores, deepest_of, select
from lesionflow.splitting.design import WHOLE


def select_splits(output: Output, method: Method, splits: list[str], searches: dict[int, list[Pack]]) -> None:
    """`searches` has, for each tuned search, packs that between them hold all its points."""
    readers = {index: _reader(method.searches[index], packs) for index, packs in searches.items()}
    output.header |= {"picks": {}, "capped": {}, "deepest": {}}
    for split in splits:
        searched = {index: read(split) for index, read in readers.items()}
        output.header["picks"][split] = select(method, searched)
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


def read_grid(method: Method, packs: list[Pack]) -> dict[int, Array]:
    pack = next(pack for pack in packs if WHOLE in pack.header["splits"])
    return {index: pack[f"grid/{index}"] for index in method.tuned}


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
        kept = np.zeros(len(places), int)
        for pack, targets in sources[split]:
            wanted = targets >= 0
            means[:, targets[wanted]] = pack[f"{split}/means"][:, wanted]
            capped[targets[wanted]] = pack[f"{split}/capped"][wanted]
            kept[targets[wanted]] = pack[f"{split}/kept"][wanted]
        if np.isnan(means).any():
            raise RuntimeError(f"the search packs lack cells of split {split}")
        return Searched(means, capped, kept)

    return read
