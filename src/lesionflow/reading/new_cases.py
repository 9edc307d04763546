"""Finding a trained model's columns among those of new cases."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Schema
from lesionflow.config.data import DataConfig, TableConfig, listed
from lesionflow.errors import InputError, counted, listing
from lesionflow.reading import gaps
from lesionflow.reading.account import Account
from lesionflow.reading.encoding import Feature, levels_of, refuse_words
from lesionflow.reading.records import Records
from lesionflow.reading.spelling import is_blank, level_key


def needed_columns(schema: Schema) -> list[str]:
    """The column behind each feature."""
    return [schema.categories.get(name, [name])[0] for name in schema.feature_names]


def with_studys_names(data: DataConfig, schema: Schema) -> DataConfig:
    """A further table without a name takes the study's one that is in its file's name.

    Its place in the list tells only if one table had a name: sequences have the same columns, so a wrong order
    would pass unseen.
    """
    studys = [table["name"] for table in schema.tables]
    free = [name for name in studys if name and name not in [table.name for table in data.tables]]
    in_files = [
        [name for name in free if re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", file, re.IGNORECASE)]
        for file in (PurePath(table.where).name for table in data.tables)
    ]
    by_place = len(set(studys) - {None}) == 1 and not any(in_files)
    tables = []
    for place, (table, told) in enumerate(zip(data.tables, in_files, strict=True)):
        names = [name for name in studys[place : place + 1] if name in free] if by_place else told
        tables.append(table.model_copy(update={"name": names[0]}) if len(names) == 1 and not table.name else table)
    return data.model_copy(update={"tables": tables})


def with_studys_key(config: TableConfig, records: Records, schema: Schema | None) -> TableConfig:
    """Where its entry names no key, a table that has the key of the study's table is joined as that one was."""
    tables = schema.tables if schema and not config.key else []
    for table in sorted(tables, key=lambda table: table["name"] != config.name):
        if "key" in table and all(name in records for name in listed(table.get("key"))):
            return config.model_copy(update={"key": table.get("key"), "join": config.join or table.get("join")})
    return config


def schema_features(
    records: Records, schema: Schema, rows: Array, ids: Sequence[str], account: Account
) -> list[Feature]:
    """Those beside any wavenumbers. A column such as `sex=F`, as `check --export` writes it, stands for itself."""
    table, start = records.table, len(schema.wavenumbers or ())
    if records.spectra and not start:
        raise InputError(f"{table.header.source} holds spectra, and the model was trained on a table of features.")
    if start and not records.spectra:
        raise InputError(f"{table.header.source} holds no spectra, and the model was trained on spectra.")
    wanted = [
        (column, schema.categories[name][1] if name != column else None)
        if column in table.header or name not in table.header
        else (name, None)
        for name, column in zip(schema.feature_names[start:], needed_columns(schema)[start:], strict=True)
    ]
    if missing := [name for name in dict.fromkeys(name for name, _ in wanted) if name not in table.header]:
        names = [own["name"] or "one without a name" for own in schema.tables]
        joined = f" The study joined further tables ({', '.join(names)}): give those too, by name." if names else ""
        lacks = f"{table.header.source} lacks {counted(len(missing), 'column')} of the model"
        raise InputError(f"{lacks}: {listing(missing, 20)}.{joined}")
    features = [Feature(name, records.place(name), level) for name, level in wanted]
    for feature in features:
        if feature.level is None:
            refuse_words(table, feature.column, rows, ids)
    for name, column in {feature.column_name: feature.column for feature in features if feature.level}.items():
        seen = {level_key(level) for other, level in schema.categories.values() if other == name}
        if unseen := [level for level in levels_of(table, column, rows) if level_key(level) not in seen]:
            account.note(f"Column {name!r} has values unseen in training: read as none of its levels.", listing(unseen))
    return features


def measured_gaps(records: Records, schema: Schema, values: Array, rows: Array) -> Iterator[Array]:
    """For each of the study's tables, the cases whose measurement failed.

    Columns that the model does not use still show that a case's extraction failed, if the file has them.
    """
    table, places = records.table, {name: place for place, name in enumerate(schema.feature_names)}
    missing = np.isnan(values)
    yield np.asarray(missing.all(axis=1))
    for names in [schema.feature_names] if schema.measured is None else schema.measured:
        own = missing[:, [places[name] for name in names if name in places]]
        if own.any():
            others = [name for name in names if name not in places and name in table.header]
            blank = [[is_blank(cells[row]) for row in rows] for cells in map(records.column, others)]
            every = np.hstack([own, np.array(blank, bool).reshape(len(others), len(rows)).T])
            yield own.any(axis=1) & (own.all(axis=1) | gaps.unmeasured(every, schema.most_missing))
