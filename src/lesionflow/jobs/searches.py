"""Search packs: the cross-validated scores of some points of a grid, on some splits."""

from collections.abc import Iterator

from lesionflow.features.folds import Folds
from lesionflow.jobs.job import Output
from lesionflow.recipe import Point, Search
from lesionflow.search.grid import search_grid


def search_splits(output: Output, search: Search, points: list[Point], splits: Iterator[Folds]) -> None:
    for folds in splits:
        means, capped, kept = search_grid(search, points, folds)
        output.add(f"{folds.split.name}/means", means)
        output.add(f"{folds.split.name}/capped", capped)
        output.add(f"{folds.split.name}/kept", kept)
        output.fits += capped.size * len(folds.split.inner)
