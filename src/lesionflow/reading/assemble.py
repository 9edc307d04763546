"""The one reader: from a config's `data` section to a cohort."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort, Schema, number_by_first_appearance
from lesionflow.config.data import DataConfig
from lesionflow.errors import InputError, listing
from lesionflow.reading import guards, limits
from lesionflow.reading.account import Account, counted
from lesionflow.reading.classes import assign_classes, model_classes, ordered_classes
from lesionflow.reading.encoding import Feature, encode, levels_of, refuse_words
from lesionflow.reading.grid import common_grid, on_grid
from lesionflow.reading.identity import Identities
from lesionflow.reading.layouts import Records, Request, is_chosen, read_records
from lesionflow.reading.selection import check_patterns, select_features
from lesionflow.reading.spelling import level_key, unify
from lesionflow.recipe import matches


def read_cohort(
    data: DataConfig,
    annotations: Sequence[str] = (),
    not_features: Sequence[str] = (),
    crop: tuple[float, float] | None = None,
) -> Cohort:
    """A cohort to train on. `annotations` name columns to keep as text, such as the site."""
    account = Account()
    records = read_records(data, Request(annotations), account)
    who = Identities(records, data, account)
    written = who.labels()
    assigned = assign_classes(written, who.ids, data, account)
    rows = np.flatnonzero([name is not None for name in assigned])
    header = records.table.header
    roles = {header.find(name) for name in (data.label, data.id, data.group, *not_features) if name and name in header}
    if not data.independent_rows:
        _ask_about_patients(who, rows, assigned, [*annotations, *not_features])

    features: list[Feature] = []
    grid = None
    if records.spectra:
        grid = _training_grid(records, roles, data, crop, account)
        values, names = on_grid(records.spectra, grid), _wavenumber_names(grid)
        values = values if len(rows) == len(values) else values[rows]
    else:
        features = select_features(records.table, rows, who.ids, roles, data, account)
        if not features:
            raise InputError(" ".join([f"{data.path} has no feature column left.", *account.notes]))
        limits.check_cohort(data.path, len(rows), len(features))
        values, names = encode(records.table, features, rows), [feature.name for feature in features]
    empty = _tidy_gaps(values, account)
    account.leave_out("row", [who.ids[row] for row in rows[empty]], "no feature has a value")
    cases = _cases(who, rows[~empty], annotations)
    records.table.numbers = np.empty((len(who.ids), 0))  # lets go of the first copy before a third is made
    rows, values = rows[~empty], values[~empty] if empty.any() else values

    classes = ordered_classes({str(assigned[row]) for row in rows}, data, account)
    labels = np.array([classes.index(str(assigned[row])) for row in rows])
    categories = {feature.name: [feature.column_name, feature.level] for feature in features if feature.level}
    if features:
        kept = {feature.column_name for feature in features if matches(feature.column_name, data.keep)}
        codings = [labels, number_by_first_appearance(unify(written))[rows]] if data.classes else [labels]
        guards.refuse_recoded_labels(values, features, codings, kept)
    if categories:
        columns = dict.fromkeys(column for column, _ in categories.values())
        account.note(f"Read {listing(columns)} as categories, with one indicator feature a level.")
    return replace(
        cases,
        features=values,
        feature_names=names,
        labels=labels,
        classes=classes,
        units=cases.units if data.split_identical_rows else _with_identical_rows(cases, values, account),
        wavenumbers=None if grid is None else grid.tolist(),
        categories=categories,
    )


def read_cases(
    data: DataConfig, schema: Schema, annotations: Sequence[str] = (), classes: list[str] | None = None
) -> Cohort:
    """New cases in a model's columns, in the file's order. Without `classes`, no label is read and each is -1."""
    account = Account()
    wanted = [schema.categories.get(name, [name])[0] for name in schema.feature_names]
    as_text = [*annotations, *dict.fromkeys(column for column, _ in schema.categories.values())]
    numeric = [] if schema.wavenumbers else [name for name in schema.feature_names if name not in schema.categories]
    is_table = schema.wavenumbers is None
    records = read_records(data.model_copy(update={"spectra": not is_table}), Request(as_text, numeric), account)
    who = Identities(records, data, account, repeats_allowed=classes is None)
    rows, labels = np.arange(len(who.ids)), np.full(len(who.ids), -1)
    if classes is not None:
        assigned = assign_classes(who.labels(), who.ids, data, account, classes)
        places = model_classes({name for name in assigned if name is not None}, classes, data.positive, account)
        rows = np.flatnonzero([name is not None for name in assigned])
        labels = np.array([places[name] for name in assigned if name is not None])
    if is_table:
        values = encode(records.table, _schema_features(who, rows, schema, wanted), rows)
    else:
        values = on_grid(records.spectra, np.array(schema.wavenumbers))[rows]
    if (empty := _tidy_gaps(values, account)).any():
        account.note(f"No feature has a value in {listing(who.ids[row] for row in rows[empty])}.")
    return replace(
        _cases(who, rows, annotations),
        features=values,
        feature_names=schema.feature_names,
        labels=labels,
        classes=classes or [],
        wavenumbers=schema.wavenumbers,
        categories={name: schema.categories[name] for name in schema.feature_names if name in schema.categories},
    )


def _cases(who: Identities, rows: Array, annotations: Sequence[str]) -> Cohort:
    """A cohort that has as yet no features and no labels."""
    ids, patients = [who.ids[row] for row in rows], who.patients()
    if patients is not None:
        patients = [patients[row] for row in rows]
        if unknown := [name for name, patient in zip(ids, patients, strict=True) if not patient]:
            cause = "data.group_pattern finds no patient" if who.data.group_pattern else f"{who.data.group!r} is blank"
            raise InputError(f"{cause} in {listing(unknown)}. With data.group, every row needs its patient.")
    columns = {name: who.annotation(name) for name in annotations}
    return Cohort(
        features=np.empty((len(rows), 0)),
        feature_names=[],
        labels=np.full(len(rows), -1),
        classes=[],
        ids=ids,
        units=number_by_first_appearance(patients or rows),
        patients=patients,
        annotations={name: [cells[row] for row in rows] for name, cells in columns.items()},
        notes=who.account.notes,
        left_out=who.account.left_out,
    )


def _ask_about_patients(who: Identities, rows: Array, assigned: list[str | None], described: Sequence[str]) -> None:
    """`described` columns are said by the config to be something else, such as sites."""
    table, data = who.table, who.data
    columns = {table.header.names[column]: table.cells(column) for column in sorted({*table.text, *table.words})}
    columns |= who.second.unambiguous_columns() if who.second else {}
    other = [*described, *data.keep, *data.categorical, *filter(None, [data.label])]
    columns = {name: [cells[row] for row in rows] for name, cells in columns.items() if not matches(name, other)}
    if (patients := who.patients()) is not None:
        for name in guards.wider_groups(columns, [patients[row] for row in rows]):
            who.account.note(
                f"Some values of {name!r} span several groups. If it names the patient, set `group: {name}`."
            )
        return
    labels = [assigned[row] for row in rows]
    guards.refuse_ungrouped_patients(columns, labels)
    if guards.ids_hold_patients([who.ids[row] for row in rows], labels):
        who.account.note(
            f"Ids such as {who.ids[rows[0]]!r} may hold the patient. If so, these results are too good: "
            f"set `group_pattern: '{guards.STEM}'`."
        )


def _training_grid(
    records: Records, roles: set[int], data: DataConfig, crop: tuple[float, float] | None, account: Account
) -> Array:
    grid = common_grid(records.spectra, crop, account)
    names, beside = _wavenumber_names(grid), records.table.header.names
    check_patterns([*names, *beside], data, account)
    others = [name for column, name in enumerate(beside) if column not in roles and any(records.table.cells(column))]
    account.leave_out("column", others, "not a wavenumber", "`spectra: false` under data reads a plain table.")
    chosen = np.array([is_chosen(name, data) for name in names])
    if not chosen.any():
        raise InputError("data.features and data.exclude leave no wavenumber.")
    account.leave_out("column", np.array(names)[~chosen].tolist(), "not chosen by data.features or data.exclude")
    limits.check_cohort(data.path, len(records.table), len(grid))
    return grid.compress(chosen)


def _wavenumber_names(grid: Array) -> list[str]:
    return [f"{wavenumber:.12g}" for wavenumber in grid]


def _schema_features(who: Identities, rows: Array, schema: Schema, wanted: list[str]) -> list[Feature]:
    table = who.table
    if who.records.spectra:
        raise InputError(f"{who.data.path} holds spectra, and the model was trained on a table of features.")
    if missing := [name for name in dict.fromkeys(wanted) if name not in table.header]:
        raise InputError(
            f"{table.header.source} lacks {counted(len(missing), 'column')} of the model: {listing(missing, 20)}."
        )
    features = [
        Feature(column, table.header.find(column), schema.categories[name][1] if name in schema.categories else None)
        for name, column in zip(schema.feature_names, wanted, strict=True)
    ]
    for feature in features:
        if feature.level is None:
            refuse_words(table, feature.column, rows, who.ids)
    for name, column in {feature.column_name: feature.column for feature in features if feature.level}.items():
        seen = {level_key(level) for other, level in schema.categories.values() if other == name}
        if unseen := [level for level in levels_of(table, column, rows) if level_key(level) not in seen]:
            who.account.note(f"Column {name!r} has {listing(unseen)}, unseen in training: read as none of its levels.")
    return features


def _tidy_gaps(values: Array, account: Account) -> Array:
    """Turn infinities into gaps, in place. Returns which rows are nothing but gaps."""
    if infinite := int(np.isinf(values).sum()):
        values[np.isinf(values)] = np.nan
        account.note(f"Treated {counted(infinite, 'infinite value')} as missing.")
    gaps = np.isnan(values)
    if gaps.any():
        where = f"{counted(int(gaps.sum()), 'missing value')} in {counted(int(gaps.any(axis=0).sum()), 'feature')}"
        account.note(f"Found {where}. Each fit fills them with its training rows' median.")
    return np.asarray(gaps.all(axis=1))


def _with_identical_rows(cases: Cohort, values: Array, account: Account) -> Array:
    identical = guards.identical_rows(values)
    if across := [rows for rows in identical if len(set(cases.units[rows])) > 1]:
        sets = listing((" = ".join(cases.ids[row] for row in rows[:3]) for rows in across), 3)
        account.note(
            f"Rows with identical features stay on one side of every split ({counted(len(across), 'set')}: {sets}). "
            "data.split_identical_rows overrules."
        )
    return guards.joined_units(cases.units.tolist(), across)
