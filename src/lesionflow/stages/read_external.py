"""Reading the test set and the external cohorts, and making sure that the models have not seen them."""

import re
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cache.cohorts import read_cohort
from lesionflow.cache.packs import Pack
from lesionflow.cohort import MOST_SUBGROUPS, TEST_SET, Cohort
from lesionflow.config.data import DataConfig
from lesionflow.config.external import ExternalConfig, SetAsideConfig
from lesionflow.errors import InputError, listing
from lesionflow.features import scaling
from lesionflow.stages.read_data import DataRead, read_files

if TYPE_CHECKING:
    from lesionflow.config.study import StudyConfig
    from lesionflow.stages.read_images import ImagesRead

CHANCE = 0.01  # of a false alarm, at most
LOOSEST_COPY = 0.05  # of the usual distance to the nearest training row: a copy saved with fewer digits is still a copy
ROWS_AT_ONCE = 500


def read_others(config: "StudyConfig", training: DataRead, images: "dict[str, ImagesRead]") -> dict[str, DataRead]:
    """By name, any test set first. `images` are by external cohort, and the study's own under ""."""
    found = {}
    if test_set := config.evaluation.test_set:
        found[TEST_SET] = _read(config, TEST_SET, config.data, test_set, training, images.get(""))
    for entry in config.external:
        found[entry.name] = _read(config, entry.name, entry, entry, training, images.get(entry.name))
    return found


def title_of(name: str) -> str:
    return "Test set" if name == TEST_SET else f"External cohort {name!r}"


def _read(
    config: "StudyConfig",
    name: str,
    data: DataConfig,
    entry: ExternalConfig | SetAsideConfig,
    training: DataRead,
    images: "ImagesRead | None",
) -> DataRead:
    sites = [method.harmonise_by for method in config.methods if method.harmonise_by]
    test_set = entry if isinstance(entry, SetAsideConfig) else None

    def read() -> Cohort:
        from lesionflow.reading.assemble import read_cases  # slow to import
        from lesionflow.reading.records import ORIGINS

        measure, trained = images.measure if images else None, training.cohort
        subgroups = [column for column in config.subgroups() if test_set or column not in ORIGINS]
        cohort = read_cases(data, trained.schema(), sites, trained.classes, measure, subgroups, test_set)
        if test_set:  # what is said of the files has been said once
            cohort.notes[:] = [note for note in cohort.notes if note not in trained.notes]
            cohort.left_out[:] = [line for line in cohort.left_out if line not in trained.left_out]
            _refuse_divided_patients(cohort, trained, test_set.column)
        if not entry.allow_identical_rows:
            _refuse_shared_rows(cohort, read_cohort(Pack(training.path)))
        for column in dict.fromkeys(sites):
            seen = {site for site, rows in Counter(trained.annotations[column]).items() if rows > 1}
            if unseen := sorted(set(cohort.annotations[column]) - seen):
                cohort.notes.append(
                    f"ComBat has not seen {column} {listing(unseen)}, so those cases are not harmonised."
                )
        for column in subgroups:
            if column not in sites and not 0 < len(set(cohort.annotations.get(column, ()))) <= MOST_SUBGROUPS:
                cohort.annotations.pop(column, None)
                cohort.notes.append(
                    f"There are no results by {column!r}: that column is missing or has over {MOST_SUBGROUPS} values."
                )
        return cohort

    try:
        found = read_files(data, (training.key, sites, images and images.key, bool(test_set)), read)
        if isinstance(entry, ExternalConfig) and not entry.separate_patient_ids:
            _refuse_shared_patients(found.cohort, training.cohort)
    except InputError as error:
        raise InputError(f"{title_of(name)}: {error}") from None
    return found


def _refuse_divided_patients(test: Cohort, training: Cohort, column: str) -> None:
    if shared := sorted({*(test.patients or ())} & {*(training.patients or ())}):
        raise InputError(
            f"the patients {listing(shared)} have rows both in it and in the training set, so its results would be "
            f"too good. Give all the rows of a patient the same value in the column {column!r}."
        )


def _refuse_shared_patients(external: Cohort, training: Cohort) -> None:
    def names(cohort: Cohort) -> dict[str, str]:
        given = cohort.patients or [name for name in cohort.ids if not re.fullmatch(r"row\d+", name)]
        return {name.casefold(): name for name in given}

    known = names(training)
    if shared := [name for folded, name in names(external).items() if folded in known]:
        raise InputError(
            f"the patients {listing(shared)} are in the training cohort too. Remove them or, if the cohorts "
            "number their patients separately, set `separate_patient_ids: true`."
        )


def _refuse_shared_rows(external: Cohort, training: Cohort) -> None:
    columns = scaling.varies(training.features)
    train = training.features[:, columns]
    learnt = {"median": scaling.fit_filling(train, every_column=True)}
    learnt["standard"] = scaling.fit_standard(scaling.fill(train, learnt["median"]))
    train, rows = (scaling.prepare(values, learnt, None) for values in (train, external.features[:, columns]))
    if not columns.any() or _tie_chance(train) * len(train) * len(rows) > CHANCE:
        external.notes.append(
            "The features are so few that strangers can share them, so rows were not checked for copies."
        )
        return
    _, usual = _nearest(train[:ROWS_AT_ONCE], train, among_them=True)
    tolerance = min(LOOSEST_COPY, (CHANCE / len(rows)) ** (1 / min(train.shape[1], 3))) * np.median(usual)
    nearest, distances = _nearest(rows, train)
    if shared := [
        f"{external.ids[row]} = {training.ids[nearest[row]]}"
        for row in np.flatnonzero(
            (distances <= tolerance) & (np.isnan(external.features[:, columns]).mean(axis=1) <= 0.5)
        )
    ]:
        raise InputError(
            f"some rows have the features of a training row: {listing(shared)}. "
            "Remove them or, if they really are other patients, set `allow_identical_rows: true`."
        )


def _tie_chance(train: Array) -> float:
    """That two patients agree in every column, if the columns are independent."""
    counts = (np.unique(column, return_counts=True)[1] for column in train.T)
    return float(np.prod([count @ (count - 1) / (len(train) * (len(train) - 1)) for count in counts]))


def _nearest(rows: Array, train: Array, among_them: bool = False) -> tuple[Array, Array]:
    """Each row's nearest training row, and how far it is. `among_them`: the rows are the first training rows."""
    lengths, nearest = np.einsum("ij,ij->i", train, train), []
    for start in range(0, len(rows), ROWS_AT_ONCE):
        farness = lengths - 2 * rows[start : start + ROWS_AT_ONCE] @ train.T
        if among_them:
            np.fill_diagonal(farness, np.inf)
        nearest += farness.argmin(axis=1).tolist()
    return np.array(nearest), np.linalg.norm(rows - train[nearest], axis=1)
