"""The one way from a config's `data` section to a cohort, for training, for external cohorts and for new cases."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.cohort import SPECTRUM_FAULT, Cohort, Schema, number_by_first_appearance
from lesionflow.config.data import DataConfig, PredictorConfig
from lesionflow.config.external import SetAsideConfig
from lesionflow.config.spectra import ScreeningConfig
from lesionflow.errors import InputError, counted, listing
from lesionflow.reading import gaps, groupings, leaks, limits, screening
from lesionflow.reading.account import Account
from lesionflow.reading.averaging import averaged, averaging_rule
from lesionflow.reading.classes import assign_classes, model_classes, ordered_classes
from lesionflow.reading.encoding import Feature, encode, ticked_columns
from lesionflow.reading.extractors import FEATURE
from lesionflow.reading.gathering import gather, patients_of, role_columns
from lesionflow.reading.grid import Spectra, common_grid, count_axes, cropped, noise_kept, on_grid, refuse_axes_by_class
from lesionflow.reading.identity import case_ids, distinct_ids, labels_of, patient_codes
from lesionflow.reading.images import Measure, add_features, image_columns
from lesionflow.reading.new_cases import measured_gaps, needed_columns, schema_features, with_studys_names
from lesionflow.reading.records import Records, Source
from lesionflow.reading.roles import NOT_CHOSEN, Roles, check_patterns, is_chosen
from lesionflow.reading.setting_aside import column_of, set_aside, training_spectra
from lesionflow.reading.spelling import is_blank, unify
from lesionflow.recipe import matches
from lesionflow.spectra.axis import find_gaps, wavenumber_names

UNMEASURED = "no imaging value, or too few"


def read_cohort(
    data: DataConfig,
    subgroups: Sequence[str] = (),
    sites: Sequence[str] = (),
    spectra: ScreeningConfig | None = None,
    measure: Measure | None = None,
    test_set: SetAsideConfig | None = None,
) -> Cohort:
    """A cohort to train on. The columns `subgroups` and `sites` are kept as text, and a site is no feature.

    `measure` gives the features of `data.images`. The rows of `test_set` have no say in anything.
    """
    account, spectra = Account(), spectra or ScreeningConfig()
    records, written, patients, ids, assigned, rows = _labelled(data, subgroups, sites, test_set, account)
    in_tables = len(records.kinds)
    if measure:
        rows = rows[add_features(records, data, measure, rows, ids, assigned, account)]

    used = [*role_columns(data), *sites, *column_of(test_set)]
    grid, rules = _training_grid(records, training_spectra(records, test_set), data, used, spectra, account)
    roles = Roles(records, rows, [patients[row] for row in rows] if patients else rows.tolist(), data, used, subgroups)
    features = roles.features(ids, account)
    if not features and not len(grid):
        raise InputError(" ".join([f"{data.where} has no feature column left.", *account.notes]))
    limits.check_cohort(data.where, 0 if records.in_file else len(rows), len(grid) + len(features))
    categories = {feature.name: [feature.column_name, feature.level] for feature in features if feature.level}
    values = _values(records, grid, features, categories, rows, account)
    names = wavenumber_names(grid) + [feature.name for feature in features]
    columns = wavenumber_names(grid) + [feature.column_name for feature in features]

    measured, enough = _measured(records, len(grid), features, values, rows, ids, data, account)
    if len(grid):
        rules |= screening.quality_rule(values[:, : len(grid)], grid, spectra)
        faults = screening.faults_of(values[:, : len(grid)], grid, rules)
        screening.leave_out_faulty(faults[enough], [ids[row] for row in rows[enough]], account)
        enough &= faults == ""
    cases = _cases(records, ids, patients, rows[enough], [*subgroups, *sites], account)
    records.table.numbers = np.empty((len(ids), 0))  # lets go of the first copy before a third is made
    rows, values = rows[enough], values if enough.all() else values[enough]
    gaps.describe(values, account)
    _describe_categories(categories, account)

    classes = ordered_classes({str(assigned[row]) for row in rows}, data, account)
    labels = np.array([classes.index(str(assigned[row])) for row in rows])
    kept = {name for name in columns if matches(name, data.keep)} if data.keep else set()
    if features:
        codings = [labels, number_by_first_appearance(unify(written))[rows]] if data.classes else [labels]
        leaks.refuse_recoded_labels(values[:, len(grid) :], features, codings, kept)
    leaks.refuse_telling_gaps(values, columns, labels, classes, cases.units, kept)
    cases = replace(cases, features=values, labels=labels, wavenumbers=grid.tolist() or None)
    if len(grid):
        if "axes" in rules:
            kept_noise = noise_kept(records.spectra, grid)[rows]
            refuse_axes_by_class(kept_noise, labels, cases.units, bool(spectra.allow_axes_by_class), account)
        rules |= screening.spike_rule(values[:, : len(grid)], grid, rules["gaps"], cases.units, spectra)
        rules["spikes"] = screening.remove_spikes(values[:, : len(grid)], grid, rules, cases.ids, account)
        rules |= averaging_rule(cases.patients, spectra) | {"spectra": len(rows)}
    if not data.split_identical_rows:  # before averaging, which would hide a copy
        cases = replace(cases, units=_with_identical_rows(cases, values, account))
    cases = averaged(cases, cases.patients or [], rules, account)
    limits.check_cohort(data.where, len(cases.ids), len(names))
    return replace(
        cases,
        feature_names=names,
        classes=classes,
        categories=categories,
        clinical=[feature.name for feature in features if feature.clinical],
        for_new_cases={
            "tables": [s.join for s in records.sources[1:] if s.join and any(f.column in s.columns for f in features)],
            "measured": [[names[place] for place in places] for places in measured],
            "most_missing": data.most_missing,
            "screening": rules,
            "images": [entry.model_dump(mode="json", exclude_none=True) for entry in data.images],
            "extracted": records.table.header.names[in_tables:],
        },
    )


def list_cohort(
    data: DataConfig, subgroups: Sequence[str] = (), sites: Sequence[str] = (), test_set: SetAsideConfig | None = None
) -> Cohort:
    """A cohort to train on, before its images are measured: with no features, and their paths as annotations.

    It asks all that can be asked by then, so that nobody waits for the features to hear of a mistake in the config.
    The rows of `test_set` follow the others, with the label -1, since their images have to be measured too.
    """
    account = Account()
    records, _, patients, ids, assigned, rows = _labelled(data, subgroups, sites, test_set, account)
    every = np.append(rows, np.flatnonzero(set_aside(records, test_set)))
    paths, used = image_columns(records, data, every), [*role_columns(data), *sites, *column_of(test_set)]
    check_patterns(records.table.header.names, PredictorConfig(clinical=data.clinical), used, account)
    cases = _cases(records, ids, patients, every, [*subgroups, *sites], account)
    Roles(records, rows, cases.units[: len(rows)].tolist(), data, used, subgroups).features(ids, account)
    classes = ordered_classes({str(assigned[row]) for row in rows}, data, account)
    labels = np.array([-1 if assigned[row] is None else classes.index(str(assigned[row])) for row in every])
    return replace(cases, labels=labels, classes=classes, annotations=cases.annotations | paths)


def list_cases(data: DataConfig) -> Cohort:
    """The same for an external cohort, whose labels are read once the study's are known."""
    records = gather(data, (), account := Account())
    labels_of(records, data)
    rows = np.arange(len(records))
    cases = _cases(records, distinct_ids(records, data), None, rows, (), account)
    return replace(cases, annotations=image_columns(records, data, rows))


def read_cases(
    data: DataConfig,
    schema: Schema,
    annotations: Sequence[str] = (),
    classes: list[str] | None = None,
    measure: Measure | None = None,
    subgroups: Sequence[str] = (),
    test_set: SetAsideConfig | None = None,
) -> Cohort:
    """New cases in a model's columns, in the file's order.

    With `classes` they are an external cohort, which leaves out those that were not measured. Without, no label is
    read and each is -1, and a case that was not measured stays, with nothing but gaps.
    Any of the `subgroups` that they have join their annotations. With `test_set`, only its rows are cases.
    """
    account, grid = Account(), np.array(schema.wavenumbers or [])
    data = with_studys_names(data.model_copy(update={"spectra": bool(len(grid))}), schema)
    records = gather(data, [*annotations, *subgroups, *column_of(test_set)], account, schema)
    ids, patients = case_ids(records), None
    rows, labels, assigned = np.arange(len(records)), np.full(len(records), -1), None
    if classes is not None:
        written = labels_of(records, data)
        patients, ids = patients_of(records, data, written, annotations, account), distinct_ids(records, data)
        patients = patients or (records.names if records.in_file and not data.independent_rows else None)
        part = set_aside(records, test_set) if test_set else np.ones(len(records), bool)
        assigned = _assign(part, written, ids, data, account, classes)
        places = model_classes({name for name in assigned if name is not None}, classes, data.positive, account)
        rows = np.flatnonzero([name is not None for name in assigned])
        labels = np.array([places[name] for name in assigned if name is not None])
    if measure and not all(name in records for name in needed_columns(schema)):  # or it has the features already
        measured = add_features(records, data, measure, rows, ids, assigned, account, schema.extracted)
        if classes is not None:
            rows, labels = rows[measured], labels[measured]
    features = schema_features(records, schema, rows, ids, account)
    values = _values(records, grid, features, schema.categories, rows, account)
    for source in records.sources[1:]:
        _note_absent(source, [ids[row] for row in rows[~source.present[rows]]], account)
    failed = np.zeros(len(rows), bool)
    for lacking in measured_gaps(records, schema, values, rows):
        failed |= lacking
    gaps.check_empty_columns(values[~failed], needed_columns(schema), records.table.header.source, account)
    gaps.describe(values[~failed], account)
    faults = screening.faults_of(values[:, : len(grid)], grid, schema.screening)
    if classes is None:
        values[failed | (faults != "")] = np.nan
    else:
        account.leave_out("row", [ids[row] for row in rows[failed]], UNMEASURED)
        if len(grid) and not failed.all():
            screening.leave_out_faulty(faults[~failed], [ids[row] for row in rows[~failed]], account)
        failed |= faults != ""
        rows, labels, values = rows[~failed], labels[~failed], values[~failed]
        if not len(rows):
            raise InputError(f"{data.where} has no case with imaging values.")
    screening.remove_spikes(values[:, : len(grid)], grid, schema.screening, [ids[row] for row in rows], account)
    cases = replace(
        _cases(records, ids, patients, rows, [*annotations, *filter(records.__contains__, subgroups)], account),
        features=values,
        feature_names=schema.feature_names,
        labels=labels,
        classes=classes or [],
        wavenumbers=schema.wavenumbers,
        categories={name: schema.categories[name] for name in schema.feature_names if name in schema.categories},
    )
    if classes is None and "noise_limit" in schema.screening:
        cases.annotations[SPECTRUM_FAULT] = faults.tolist()
    if "blocks" not in schema.screening:
        return cases
    owners = patients or patient_codes(records, data) or (records.names if records.in_file else [""] * len(records))
    if not any(owners):
        account.note("The model was trained on averaged spectra. These name no patient, so each is scored alone.")
    return averaged(cases, [owners[row] for row in rows], schema.screening, account)


def _labelled(
    data: DataConfig, subgroups: Sequence[str], sites: Sequence[str], test_set: SetAsideConfig | None, account: Account
) -> tuple[Records, list[str], list[str] | None, list[str], list[str | None], Array]:
    """The records; each one's label as written, patient, id and class; and the training rows that have a class."""
    described = [*subgroups, *sites, *column_of(test_set)]
    records = gather(data, described, account)
    written = labels_of(records, data)
    patients = patients_of(records, data, written, sites, account)
    ids = distinct_ids(records, data)
    assigned = _assign(~set_aside(records, test_set), written, ids, data, account)
    rows = np.flatnonzero([name is not None for name in assigned])
    patients = _declared_patients(records, data, rows, assigned, patients, described, account)
    return records, written, patients, ids, assigned, rows


def _assign(
    part: Array, labels: list[str], ids: list[str], data: DataConfig, account: Account, known: Sequence[str] = ()
) -> list[str | None]:
    """The class of each record in the `part`. The others have none, and are not said to be left out."""
    found = iter(assign_classes([*compress(labels, part)], [*compress(ids, part)], data, account, known))
    return [next(found) if inside else None for inside in part]


def _declared_patients(
    records: Records,
    data: DataConfig,
    rows: Array,
    assigned: Sequence[str | None],
    patients: list[str] | None,
    described: Sequence[str],
    account: Account,
) -> list[str] | None:
    """`described` columns are said by the config to be something else, such as sites. An example knows its answer."""
    if data.example and not data.grouped:
        return None
    labels = None if patients else [str(assigned[row]) for row in rows]
    found = groupings.groupings(records, rows, labels, data, described)
    if not patients and not data.independent_rows:
        files = len({records.names[row] for row in rows})
        if not records.in_file or any(grouping.evidence and grouping.size < files for grouping in found):
            raise groupings.question(found)
        account.note("The spectra of a file count as one patient's. If a patient has several files, set data.group.")
        patients = records.names
    if caution := groupings.doubt(found, patients and [patients[row] for row in rows]):
        account.cautions.append(caution)
    elif records.in_file and not patients:
        account.cautions.append(
            "Files hold several spectra, and the config says that each is another patient (independent_rows). "
            "If a file is one patient's, these results are too good: set `group: file`."
        )
    return patients


def _training_grid(
    records: Records,
    parts: list[Spectra],
    data: DataConfig,
    used: Sequence[str],
    spectra: ScreeningConfig,
    account: Account,
) -> tuple[Array, dict[str, Any]]:
    """The chosen wavenumbers, with their gaps and the number of axes if several; nothing for a plain table."""
    measured = common_grid(parts, account) if parts else np.empty(0)
    grid = cropped(measured, spectra.crop) if parts else measured
    names = wavenumber_names(grid)
    check_patterns([*names, *records.table.header.names], data, used, account)
    if not names:
        return grid, {}
    chosen = np.array([is_chosen(name, data) for name in names], bool)
    if not chosen.any():
        raise InputError("data.features and data.exclude leave no wavenumber.")
    account.leave_out("column", np.array(names)[~chosen].tolist(), NOT_CHOSEN)
    axes = len(count_axes(parts))
    return grid[chosen], {"gaps": find_gaps(grid[chosen], measured)} | ({"axes": axes} if axes > 1 else {})


def _values(
    records: Records,
    grid: Array,
    features: Sequence[Feature],
    categories: dict[str, list[str]],
    rows: Array,
    account: Account,
) -> Array:
    values = encode(records.table, features, rows, ticked_columns(categories))
    if len(grid):
        spectra = on_grid(records.spectra, grid)
        spectra = spectra if len(rows) == len(spectra) else spectra[rows]
        values = np.hstack([spectra, values]) if features else spectra
    gaps.clear_infinities(values, account)
    return values


def _measured(
    records: Records,
    wavenumbers: int,
    features: Sequence[Feature],
    values: Array,
    rows: Array,
    ids: Sequence[str],
    data: DataConfig,
    account: Account,
) -> tuple[list[Array], Array]:
    """For each table the imaging features that most cases have, and which cases have enough of them in every table."""
    missing, measured, enough = np.isnan(values), [], np.ones(len(rows), bool)
    for source in records.sources:
        own = {
            place: f for place, f in enumerate(features, wavenumbers) if f.column in source.columns and not f.clinical
        }
        imaging = np.arange(wavenumbers) if wavenumbers and source is records.sources[0] else _imaging(records, own)
        absent = enough & ~source.present[rows]
        if len(imaging) and not source.optional:
            measured.append(imaging[gaps.usually_present(missing[:, imaging])])
            failed = enough & ~absent & gaps.unmeasured(missing[:, measured[-1]], data.most_missing)
            where = "" if source is records.sources[0] else f" in {source.title}"
            for lost, why, remedy in (
                (absent, f"not in {source.title}", "`optional: true` in the table's entry keeps them."),
                (failed, UNMEASURED + where, "data.most_missing sets how many features a case may lack."),
            ):
                account.leave_out("row", [ids[row] for row in rows[lost]], why, remedy, source.file if where else "")
                enough &= ~lost
        else:
            _note_absent(source, [ids[row] for row in rows[absent]], account)
    empty = enough & missing.all(axis=1)
    account.leave_out("row", [ids[row] for row in rows[empty]], "no feature has a value")
    if not (enough := enough & ~empty).any():
        raise InputError(" ".join(["No case is left.", *account.notes]))
    return measured, enough


def _imaging(records: Records, features: dict[int, Feature]) -> Array:
    """Of a table's features by their places, those that a failed measurement would leave empty."""
    extracted = [place for place, feature in features.items() if records.kinds[feature.column] == FEATURE]
    numeric = [place for place, feature in features.items() if feature.level is None]
    one_a_column = list({feature.column: place for place, feature in features.items()}.values())
    return np.array(extracted or (numeric if len(numeric) >= gaps.FEWEST_LACKING else one_a_column), int)


def _note_absent(source: Source, ids: Sequence[str], account: Account) -> None:
    if ids:
        account.note(
            f"{counted(len(ids), 'case')} had no row in {source.title}, so its columns count as missing.",
            f"{source.file} lacks {listing(ids)}",
        )


def _cases(
    records: Records,
    ids: Sequence[str],
    patients: Sequence[str] | None,
    rows: Array,
    annotations: Sequence[str],
    account: Account,
) -> Cohort:
    """A cohort that has as yet no features and no labels."""
    ids, patients = [ids[row] for row in rows], None if patients is None else [patients[row] for row in rows]
    if patients and (unknown := [name for name, patient in zip(ids, patients, strict=True) if not patient]):
        raise InputError(
            f"data.group or data.group_pattern finds no patient in {listing(unknown)}. Every row needs its patient."
        )
    columns = {name: unify(records.column(name)) for name in annotations}
    return Cohort(
        features=np.empty((len(rows), 0)),
        feature_names=[],
        labels=np.full(len(rows), -1),
        classes=[],
        ids=list(ids),
        units=number_by_first_appearance(patients or rows),
        patients=None if patients is None else list(patients),
        annotations={
            name: ["" if is_blank(cells[row]) else cells[row] for row in rows] for name, cells in columns.items()
        },
        notes=account.notes,
        cautions=account.cautions,
        left_out=account.left_out,
    )


def _describe_categories(categories: dict[str, list[str]], account: Account) -> None:
    if ticked := ticked_columns(categories):
        account.note(f"Read {listing(ticked)} as ticked or not: an empty cell means no.")
    if columns := dict.fromkeys(column for column, _ in categories.values() if column not in ticked):
        account.note(f"Read {listing(columns)} as categories, with one indicator feature a level.")


def _with_identical_rows(cases: Cohort, values: Array, account: Account) -> Array:
    identical = leaks.identical_rows(values)
    if across := [rows for rows in identical if len(set(cases.units[rows])) > 1]:
        account.note(
            f"Rows with identical features stay on one side of every split ({counted(len(across), 'set')}). "
            "data.split_identical_rows overrules.",
            listing((" = ".join(cases.ids[row] for row in rows[:3]) for rows in across), 3),
        )
    return leaks.joined_units(cases.units.tolist(), across)
