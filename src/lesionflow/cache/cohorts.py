"""The packs that hold the cohort and its splits."""

from collections.abc import Iterable, Sequence

import numpy as np

from lesionflow.cache.packs import Pack, PackWriter
from lesionflow.cohort import Cohort
from lesionflow.splitting.design import Split


def write_cohort(output: PackWriter, cohort: Cohort) -> None:
    output.header["cohort"], arrays = cohort.to_parts()
    for name, array in arrays.items():
        output.add(name, array)


def read_cohort(pack: Pack, features: bool = True) -> Cohort:
    arrays = {"labels": pack["labels"], "units": pack["units"], "retest": pack["retest"]}
    arrays["features"] = pack["features"] if features else np.empty((len(arrays["labels"]), 0))
    return Cohort.from_parts(pack.header["cohort"], arrays)


def read_features(paths: Sequence[str]) -> Cohort:
    """From the packs of `load_features`."""
    first, *others = map(Pack, paths)
    cohort = read_cohort(first)
    cohort.prepared.update({pack.header["view_steps"]: pack["features"] for pack in others})
    return cohort


def write_splits(output: PackWriter, splits: Iterable[Split]) -> None:
    folds = {split.name: split.folds for split in splits}
    output.header["names"] = list(folds)
    output.add("folds", np.array(list(folds.values())))


def read_splits(pack: Pack, names: Iterable[str] | None = None) -> list[Split]:
    folds = dict(zip(pack.header["names"], pack["folds"], strict=True))
    return [Split(name, folds[name]) for name in (folds if names is None else names)]
