"""All of a study's files as one table with a row a case: read, stacked and joined."""

from collections.abc import Sequence
from dataclasses import replace

from lesionflow.cohort import Schema
from lesionflow.config.data import DataConfig, listed
from lesionflow.config.writing import as_yaml
from lesionflow.errors import InputError, counted
from lesionflow.reading import stacking
from lesionflow.reading.account import Account
from lesionflow.reading.identity import kept_apart, name_rows, patient_codes, restart
from lesionflow.reading.images import locate_files
from lesionflow.reading.joining import Further, join
from lesionflow.reading.keys import Match, match_rows, spans_files
from lesionflow.reading.layouts import Request, read_records
from lesionflow.reading.new_cases import needed_columns, with_studys_key
from lesionflow.reading.records import ORIGINS, Records
from lesionflow.reading.roles import is_chosen
from lesionflow.reading.sources import files_of, further_key, main_files
from lesionflow.reading.spelling import name_key
from lesionflow.recipe import matches


def role_columns(data: DataConfig) -> list[str]:
    return [*listed(data.id), *listed(data.group), *listed(data.label)]


def gather(data: DataConfig, annotations: Sequence[str], account: Account, schema: Schema | None = None) -> Records:
    """`annotations` are further columns to keep as text. With a model's `schema`, only its columns matter."""
    main, further = read_main(data, annotations, account, schema), []
    for place, entry in enumerate(data.further):
        records = read_further(data, place, annotations, account, schema)
        config = with_studys_key(entry, records, schema)
        match = match_rows(main, records, config, data, further_key(data, place))
        if spans_files(main, match) and match.join[0] not in ORIGINS:
            _refuse_shared_rows(main, records, match, data)
        further.append(Further(config, records, match, holds_labels=place >= len(data.tables)))
    return join(main, further, [*role_columns(data), *annotations, *data.clinical], account)


def read_main(data: DataConfig, annotations: Sequence[str], account: Account, schema: Schema | None = None) -> Records:
    joins = [name for table in data.further for name in listed(table.join or table.key)]
    request = _request(data, [*annotations, *joins, *_studys_keys(schema)], schema)
    every_sheet = data.label_from == "sheet" or (not data.sheet and "sheet" in [data.group, *annotations])
    source = data.model_copy(update={"layout": "rows"}) if data.label_from == "sheet" and not data.layout else data
    records = read_records(source, main_files(data), replace(request, every_sheet=every_sheet), account)
    name_rows(records, data)
    if data.images:
        locate_files(records, data, main_files(data))
    return records


def read_further(
    data: DataConfig, place: int, annotations: Sequence[str], account: Account, schema: Schema | None = None
) -> Records:
    config, key = data.further[place], further_key(data, place)
    request = _request(data, [*annotations, *_studys_keys(schema)], schema, f"{config.name}_" if config.name else "")
    request = replace(request, roles=[*request.roles, *listed(config.key)], key=key)
    if place >= len(data.tables):
        measured = request.measured if schema else lambda name: matches(name, data.clinical)
        request = replace(request, as_text=lambda name: True, measured=measured)
    files = files_of(config, key)
    records = read_records(config.model_copy(update={"spectra": False}), files, request, account)
    locate_files(records, data, files, f"{config.name}_" if config.name else "")
    return records


def patients_of(
    records: Records, data: DataConfig, labels: Sequence[str], sites: Sequence[str], account: Account
) -> list[str] | None:
    """Each row's patient, if the config names them. Codes that several stacked files share need the config's word."""
    patients = patient_codes(records, data)
    if patients is None and data.group:
        records.column(data.group, "data.group")  # says what is wrong
    if data.same_patients is not None or _one_patient_a_code(data) or not restart(records, patients or records.names):
        return patients
    pairs = stacking.shared_rows(records, patients or records.names)
    if patients is None:
        if stacking.seem_the_same(records, pairs, labels):
            raise stacking.question(main_files(data), grouped=False)
    elif not pairs:
        account.note("A patient code that is in several files counts as one patient. data.same_patients overrules.")
    elif "file" in sites and stacking.labels_differ(pairs, labels):
        account.note(
            f"The sites share {counted(len(pairs), 'patient code')} with other diagnoses, so each has its own."
        )
        return kept_apart(records, patients)
    else:
        raise stacking.question(main_files(data), grouped=True)
    return patients


def _refuse_shared_rows(main: Records, theirs: Records, match: Match, data: DataConfig) -> None:
    """One row may serve cases of several stacked files only if they are one patient."""
    if data.grouped and _one_patient_a_code(data):
        return
    if data.same_patients is None and not _one_patient_a_code(data):
        raise stacking.question(main_files(data), data.grouped)
    own = {"id": listed(data.id), "group": listed(data.group)}.get(match.join[0]) or match.join
    raise InputError(
        f"{theirs.sources[0].file} cannot be joined, since the same ids are other patients in each file. If one of its "
        f"columns has the files' names, give it `key: {as_yaml(['THAT_COLUMN', *match.key])}` and "
        f"`join: {as_yaml(['file', *own])}`. Or write its ids as in {kept_apart(main, match.ours)[0]!r}."
    )


def _one_patient_a_code(data: DataConfig) -> bool:
    """With a file for each class, a code in two files is a patient with a sample of each."""
    by_class = data.same_patients is None and (data.label_from in ORIGINS or data.group in ORIGINS)
    return bool(data.same_patients or by_class)


def _studys_keys(schema: Schema | None) -> list[str]:
    tables = schema.tables if schema else []
    return [name for table in tables for side in ("key", "join") for name in listed(table.get(side))]


def _request(data: DataConfig, annotations: Sequence[str], schema: Schema | None, prefix: str = "") -> Request:
    text = {name_key(name) for name in [*annotations, *(name.removeprefix(prefix) for name in data.image_columns)]}
    if schema is None:
        return Request(
            role_columns(data),
            lambda name: name_key(name) in text or matches(prefix + name, data.categorical),
            lambda name: is_chosen(prefix + name, data) or matches(prefix + name, data.clinical),
        )
    categories = {name_key(column) for column, _ in schema.categories.values()}
    needed = needed_columns(schema)[len(schema.wavenumbers or ()) :]
    numeric = set(map(name_key, needed)) - categories
    return Request(
        role_columns(data),
        lambda name: name_key(name) in text or name_key(prefix + name) in categories,
        lambda name: name_key(prefix + name) in numeric or name_key(name) in numeric,
        [name.removeprefix(prefix) for name in needed],
    )
