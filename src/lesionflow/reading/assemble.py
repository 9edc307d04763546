"""A table's columns as labels, ids, patients and features."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort, number_by_first_appearance
from lesionflow.config.data import DataConfig
from lesionflow.errors import InputError, listing, suggestion
from lesionflow.reading.examples import example_table
from lesionflow.reading.sources import EXAMPLE, input_files
from lesionflow.recipe import matches


def read_cohort(data: DataConfig, annotations: Sequence[str] = ()) -> Cohort:
    """`annotations` name columns to keep as text, such as the site."""
    roles = [name for name in (data.label, data.id, data.group, *annotations) if name is not None]
    table = _read_table(data, roles)
    for name in roles:
        if name not in table:
            raise InputError(f"{data.path} has no column {name!r}. {suggestion(name, table.columns)}")
    text = {name: [value.strip() for value in table[name]] for name in roles}
    ids = [name or f"row{row + 1}" for row, name in enumerate(text[data.id] if data.id else [""] * len(table))]
    if repeated := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(f"data.id: {listing(repeated)} name several rows. If they are patients, use data.group.")
    for name in filter(None, (data.label, data.group)):
        if "" in text[name]:
            raise InputError(
                f"Column {name!r} is blank in {listing(i for i, v in zip(ids, text[name], strict=True) if not v)}."
            )
    names = [name for name in table.columns if name not in roles and not matches(name, data.exclude)]
    if not names:
        raise InputError(f"{data.path} has no feature column left.")
    features = np.column_stack([_numbers(table[name], ids) for name in names])
    labels, classes = _classes(text[data.label], data.positive)
    patients = text[data.group] if data.group else None
    units = number_by_first_appearance(patients or ids)
    return Cohort(features, names, labels, classes, ids, units, patients, {name: text[name] for name in annotations})


def _read_table(data: DataConfig, text_columns: list[str]) -> pd.DataFrame:
    if data.path.startswith(EXAMPLE):
        return example_table(data.path.removeprefix(EXAMPLE))
    try:
        return pd.read_csv(input_files(data)[0], converters=dict.fromkeys(text_columns, str))
    except (ValueError, OSError) as error:
        raise InputError(f"Cannot read {data.path} as a CSV table: {error}") from None


def _numbers(column: pd.Series, ids: list[str]) -> Array:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float)
    for row in np.flatnonzero(np.isnan(numbers) & column.notna().to_numpy()):
        raise InputError(
            f"Feature {column.name!r} has the text {column.iloc[row]!r} in row {row + 1} ({ids[row]}). "
            "Correct it, or name the column in data.exclude."
        )
    return np.where(np.isinf(numbers), np.nan, numbers)


def _classes(labels: list[str], positive: str | None) -> tuple[Array, list[str]]:
    classes = sorted(set(labels))
    if len(classes) < 2:
        raise InputError(f"data.label: there is a single class, {listing(classes)}. A study needs two or more.")
    if len(classes) == 2:
        if positive not in classes:
            raise InputError(f"data.positive must say which of {listing(classes)} is the positive class.")
        classes.sort(key=lambda name: name == positive)
    return np.array([classes.index(label) for label in labels]), classes
