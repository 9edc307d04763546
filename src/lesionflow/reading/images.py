"""The images that a table names, and their features as further columns of it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from lesionflow.arrays import Array
from lesionflow.config.data import DataConfig
from lesionflow.config.images import ImagesConfig
from lesionflow.errors import counted
from lesionflow.images import failures
from lesionflow.images.cases import NOT_GIVEN, Case, Measurement, feature_table
from lesionflow.reading.account import Account
from lesionflow.reading.extractors import FEATURE
from lesionflow.reading.records import Records, Source
from lesionflow.reading.sources import distinct_names
from lesionflow.reading.spelling import Header, is_blank, name_key
from lesionflow.reading.table import Table, beside

Measure = Callable[[ImagesConfig, list[Case]], list[Measurement]]


def locate_files(records: Records, data: DataConfig, files: Sequence[Path], prefix: str = "") -> None:
    """Makes the paths in one table start where that table's own does."""
    wanted = {name_key(name) for entry in data.images for name in (entry.image, entry.mask)}
    if not (wanted and files):
        return
    folders = dict(zip(distinct_names(files), (file.parent for file in files), strict=True))
    for column, name in enumerate(records.table.header.names):
        if name_key(prefix + name) in wanted:
            cells = zip(records.table.cells(column), records.origins["file"], strict=True)
            records.table.text[column] = [located(cell, folders[file]) for cell, file in cells]


def located(cell: str, folder: Path) -> str:
    """Tables are often written on Windows."""
    return "" if is_blank(cell) else str(folder / os.path.expanduser(cell.replace("\\", "/")))


def image_columns(records: Records, data: DataConfig, rows: Array) -> dict[str, list[str]]:
    cells = {name: records.column(name, "data.images") for name in data.image_columns}
    return {name: [column[row] for row in rows] for name, column in cells.items()}


def add_features(
    records: Records,
    data: DataConfig,
    measure: Measure,
    rows: Array,
    ids: Sequence[str],
    classes: Sequence[str | None] | None,
    account: Account,
    trained_on: Sequence[str] = (),
) -> Array:
    """Returns which of the `rows` were measured. `ids` and `classes` are those of every record.

    Without `classes` the cases are to be scored one by one, so failures stop nothing and leave nobody out.
    `trained_on` are a model's features, which get a column even if no new case has them.
    """
    columns, names, kept = image_columns(records, data, rows), [ids[row] for row in rows], np.ones(len(rows), bool)
    for entry in data.images:
        found = measure(entry, entry.cases(columns))
        failed = failures.among(names, found, entry.optional)
        if classes is not None:
            failures.refuse_many(failed, len(rows), entry.title)
            by_id = {ids[row]: str(classes[row]) for row in rows}
            failures.refuse_following_class(failed, by_id, entry.title)
        _tell(failed, entry, account, leave_out=classes is not None and not entry.optional)
        if absent := sum(one.cause == NOT_GIVEN for one in found) * entry.optional:
            account.note(f"{counted(absent, 'case')} had none of {entry.title}, so those features count as missing.")
        kept &= [entry.optional or not one.cause for one in found]
        features, values = feature_table([one.features for one in found], entry.name)
        _append(records, entry, features, values, rows)
    if lacking := [name for name in trained_on if name not in records]:
        _append(records, data.images[-1], lacking, np.full((len(rows), len(lacking)), np.nan), rows)
    return kept


def _tell(failed: dict[str, Measurement], entry: ImagesConfig, account: Account, leave_out: bool) -> None:
    for cause, names in failures.by_cause(failed).items():
        why, which = f"{entry.name}: " * bool(entry.name) + cause, failures.naming(names, failed)
        if leave_out:
            account.leave_out("row", names, why, naming=which)
        else:
            account.note(f"Could not measure {counted(len(names), 'case')} ({why}).", which)


def _append(records: Records, entry: ImagesConfig, names: list[str], values: Array, rows: Array) -> None:
    numbers, old = np.full((len(records), len(names)), np.nan), records.table.header
    numbers[rows] = values
    header = Header(old.source, [*old.names, *names])
    records.table = beside([records.table, Table(Header(old.source, names), numbers)], header)
    records.kinds = [*records.kinds, *[FEATURE] * len(names)]
    places, everyone = range(len(old.names), len(header.names)), np.ones(len(records), bool)
    records.sources = [*records.sources, Source(entry.title, "", places, everyone, optional=entry.optional)]
