"""The packs that hold the cohort and its splits."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lesionflow.cohort import Cohort
from lesionflow.jobs.packs import Pack, PackWriter
from lesionflow.splitting.design import Split


def write_cohort(output: PackWriter, cohort: Cohort) -> None:
    output.header["cohort"], arrays = cohort.to_parts()
    for name, array in arrays.items():
        output.add(name, array)


def read_cohort(pack: Pack, features: bool = True) -> Cohort:
    arrays = {"labels": pack["labels"], "units": pack["units"]}
    arrays["features"] = pack["features"] if features else np.empty((len(arrays["labels"]), 0))
    return Cohort.from_parts(pack.header["cohort"], arrays)


def describe_splits(splits: Iterable[Split]) -> dict[str, Any]:
    sizes = [(split.name, len(split.train), int(split.folds.max()) + 1) for split in splits]
    return dict(zip(("splits", "train_rows", "inner_folds"), map(list, zip(*sizes, strict=True)), strict=True))


def write_splits(output: PackWriter, splits: Iterable[Split]) -> None:
    output.add("folds", np.array([split.folds for split in splits]))


def read_splits(pack: Pack, names: Iterable[str] | None = None) -> list[Split]:
    folds = dict(zip(pack.header["splits"], pack["folds"], strict=True))
    return [Split(name, folds[name]) for name in (folds if names is None else names)]
