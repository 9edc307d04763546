"""Adding to the cohort a second measurement of some of its cases."""

import re
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.config.data import DataConfig
from lesionflow.config.reproducibility import ReproducibilityConfig
from lesionflow.errors import InputError, counted, listing, suggestion
from lesionflow.features.agreement import unreliable
from lesionflow.features.transform import matching_columns
from lesionflow.images import SIZE
from lesionflow.images.cases import feature_table
from lesionflow.notes import note

if TYPE_CHECKING:
    from lesionflow.stages.read_images import ImagesRead

FEWEST_CASES = 10
ADVISED_CASES = 30


def with_retest(cohort: Cohort, config: ReproducibilityConfig, data: DataConfig) -> Cohort:
    """`data` is how to read it."""
    from lesionflow.reading.assemble import read_cases  # slow to import

    _refuse_row_numbers(cohort, "data.id")
    screened = _screened(cohort, config)
    columns = np.union1d(screened, np.arange(len(cohort.wavenumbers or ())))  # a spectrum's steps need all of it
    schema = replace(cohort.schema(), feature_names=[cohort.feature_names[column] for column in columns])
    try:
        second = read_cases(data, schema)
    except InputError as error:
        partly = " If only some features were measured twice, name those in reproducibility.features."
        raise InputError(
            f"{error}{partly * ('of the model' in str(error))}".replace("the model", "the study")
        ) from None
    _refuse_row_numbers(second, "reproducibility.id")

    rows = _rows_of(second.ids, cohort.ids)
    if repeated := [cohort.ids[row] for row, count in Counter(rows[rows >= 0].tolist()).items() if count > 1]:
        raise InputError(f"{data.where} has several rows for {listing(repeated)}. Give one second measurement a case.")
    usable = (rows >= 0) & ~np.isnan(second.features).all(axis=1)
    if (count := int(usable.sum())) < FEWEST_CASES:
        raise InputError(
            f"{data.where} has values for {count} of the study's cases, and an ICC needs {FEWEST_CASES}. Its ids are "
            f"{listing(second.ids, 3)}, and the study's are {listing(cohort.ids, 3)}."
        )
    if np.array_equal(second.features[usable], cohort.features[np.ix_(rows[usable], columns)], equal_nan=True):
        raise InputError(f"{data.where} has the very values of the study's data. Give the second measurement.")
    retest = np.full((count, len(cohort.feature_names)), np.nan)
    retest[:, columns] = second.features[usable]

    notes = [f"Second measurement: {text}" for text in second.notes]
    if unused := [name for name, used in zip(second.ids, usable, strict=True) if not used]:
        said = f"The second measurement has {counted(len(unused), 'case')} that the study lacks, or with no values."
        notes.append(note(said, listing(unused)))
    if count < ADVISED_CASES:
        notes.append(
            f"Only {count} cases were measured twice, so the ICCs are rough. {ADVISED_CASES} or more are better."
        )
    retested = [cohort.ids[row] for row in rows[usable]]
    cohort = replace(
        cohort,
        retest=retest,
        retested=retested,
        screened=screened.tolist(),
        min_icc=config.min_icc,
        notes=cohort.notes + notes,
    )
    # Spectra cannot be judged yet: their steps may undo a difference in brightness or baseline.
    if not cohort.wavenumbers and unreliable(cohort, np.arange(len(cohort.ids)), screened).all():
        raise InputError(
            f"no feature reaches an ICC of {config.min_icc:g}. Check that {data.where} has the same cases under the "
            "same ids, in the same units, or lower `min_icc`."
        )
    return cohort


def with_second_masks(cohort: Cohort, images: "ImagesRead") -> Cohort:
    """The second measurement that `min_icc` under `images` asks for. Size is not screened: the baseline needs it."""
    if not (sets := [one for one in images.sets if one.entry.min_icc]):
        return cohort
    listed, second = {name: row for row, name in enumerate(images.listed.cohort.ids)}, dict[str, Array]()
    for one in sets:
        found = [one.measurement(one.cases[listed[name]]).perturbed for name in cohort.ids]
        names, values = feature_table(found, one.entry.name)
        second |= {name: column for name, column in zip(names, values.T, strict=True) if not name.endswith(SIZE)}
    retest = np.column_stack([second.get(name, np.full(len(cohort.ids), np.nan)) for name in cohort.feature_names])
    retest[np.isinf(retest)] = np.nan
    screened = [column for column, name in enumerate(cohort.feature_names) if name in second]
    return replace(cohort, retest=retest, retested=cohort.ids, screened=screened, min_icc=sets[0].entry.min_icc or 0)


def _screened(cohort: Cohort, config: ReproducibilityConfig) -> Array:
    names = cohort.feature_names
    for pattern in config.features or ():
        if not len(matching_columns([pattern], names)):
            raise InputError(f"{pattern!r} in `features` names no feature. {suggestion(pattern, names)}")
    named = matching_columns(config.features or ["*"], names)
    exempt = {*cohort.categories, *(() if config.features else cohort.clinical)}
    if not (columns := [column for column in named if names[column] not in exempt]):
        raise InputError(
            "no feature is left to check: an ICC is for measurements, not categories or clinical variables."
        )
    return np.array(columns)


def _refuse_row_numbers(cohort: Cohort, key: str) -> None:
    if any(re.fullmatch(r"row\d+", name) for name in cohort.ids):
        raise InputError(f"the two measurements are matched by id, so every case needs one. Name its column in {key}.")


def _rows_of(names: list[str], ids: list[str]) -> Array:
    """The row of each name, or -1. Letter case and a number's form do not matter, unless they tell two ids apart."""
    from lesionflow.reading.spelling import level_key

    exact, alike = {name: row for row, name in enumerate(ids)}, Counter(map(level_key, ids))
    loose = {level_key(name): row for name, row in exact.items() if alike[level_key(name)] == 1}
    return np.array([exact.get(name, loose.get(level_key(name), -1)) for name in names], int)
