"""Table 1: the patients' clinical variables and subgroups, by cohort and by class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.reading.spelling import is_number, level_key, name_key
from lesionflow.statistics.balance import Balance, compare_counts, compare_numbers
from lesionflow.tables.groups import shared_columns
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import Study, role_of

TRAINING = ("training", "training")  # its role and its name
CLASS = "(class)"  # the variable that compares the cohorts' diagnoses
MIXED, UNSEEN, UNTICKED = "(mixed)", "(other)", "(not ticked)"
COLUMNS = (
    *("role", "cohort", "class", "variable", "level", "patients", "missing", "count", "share"),
    *("median", "q1", "q3", "mean", "sd", *Balance._fields),
)


def characteristics(study: Study) -> pd.DataFrame:
    """A whole cohort's lines compare it with the training cohort, and a class's lines the classes of its cohort."""
    cohorts = {TRAINING: study.cohort} | {role_of(name): cohort for name, cohort in study.external.items()}
    patients = {key: _patients(cohort, study) for key, cohort in cohorts.items()}
    training, lines = patients[TRAINING], []
    if len(cohorts) == len(training.columns) == 1:
        return pd.DataFrame()
    for variable in training:
        columns = {key: table[variable] for key, table in patients.items() if variable in table}
        levels = _unify_levels(columns, study.cohort.classes if variable == CLASS else ())
        for (role, name), values in columns.items():
            key = {"role": role, "cohort": name, "variable": variable}
            pair = [columns[TRAINING], values]
            balance = Balance() if (role, name) == TRAINING else _compare(pair, levels, study.design.seed)
            lines += [key | {"class": ""} | line | balance._asdict() for line in _describe(values, levels)]
            if variable != CLASS:
                classes = {label: values[patients[role, name][CLASS] == label] for label in study.cohort.classes}
                balance = _compare([*classes.values()], levels, study.design.seed)
                for label, some in classes.items():
                    lines += [key | {"class": label} | line | balance._asdict() for line in _describe(some, levels)]
    return pd.DataFrame(lines, columns=COLUMNS).astype({"count": "Int64"})


def _patients(cohort: Cohort, study: Study) -> pd.DataFrame:
    """A line a patient, since the tests need independent values. Of their cases' numbers it has the median."""
    variables = dict(_clinical(cohort, study.cohort))
    clinical = set(map(name_key, variables))
    for column in shared_columns(cohort, study):
        if name_key(column) not in clinical:
            variables[column] = np.array([value or None for value in cohort.annotations[column]], object)
    patient = np.array(cohort.patients or range(len(cohort.ids)))
    labels = pd.Series(cohort.labels).groupby(patient)
    classes = labels.max().map(cohort.classes.__getitem__)
    merged = {CLASS: classes if len(cohort.classes) == 2 else classes.where(labels.nunique() == 1, MIXED)}
    for name, values in variables.items():
        cases = pd.Series(values, dtype=values.dtype).groupby(patient)
        merged[name] = cases.first().where(cases.nunique() < 2, MIXED) if values.dtype == object else cases.median()
    return pd.DataFrame(merged)


def _clinical(cohort: Cohort, training: Cohort) -> Iterator[tuple[str, Array]]:
    """Categories as text again. A column of two numbers, such as 0 and 1, is one too."""
    places = {name: place for place, name in enumerate(training.feature_names)}
    columns: dict[str, list[str]] = {}
    for name in training.clinical:
        columns.setdefault(training.categories.get(name, [name])[0], []).append(name)
    for column, names in columns.items():
        values = cohort.features[:, [places[name] for name in names]]
        if names[0] in training.categories:
            levels = [*(training.categories[name][1] for name in names), UNTICKED if len(names) == 1 else UNSEEN]
            texts = np.array(levels, object)[np.where((values == 1).any(axis=1), values.argmax(axis=1), -1)]
        elif pd.Series(training.features[:, places[column]]).nunique() <= 2:
            texts = np.array([f"{value:g}" for value in values[:, 0]], object)
        else:
            yield column, values[:, 0]
            continue
        texts[np.isnan(values[:, 0])] = None
        yield column, texts


def _unify_levels(columns: dict[Any, pd.Series], first: Sequence[str]) -> list[str] | None:
    """Respells each cohort's levels as the first to have them does, and lists them. None if they are numbers."""
    if pd.api.types.is_float_dtype(next(iter(columns.values()))):
        return None
    spelling = {level_key(level): level for level in first}
    for key, values in columns.items():
        columns[key] = values.map(lambda level: spelling.setdefault(level_key(level), level), na_action="ignore")
    return [*first, *sorted({*spelling.values()} - {*first}, key=_order)]


def _order(level: str) -> tuple[bool, int, str]:
    """2 comes before 10, and our own levels last."""
    return level in (MIXED, UNSEEN, UNTICKED), len(level.partition(".")[0]) * is_number(level), level.casefold()


def _describe(values: pd.Series, levels: list[str] | None) -> Rows:
    known = values.dropna()
    sizes = {"patients": len(values), "missing": len(values) - len(known)}
    if levels is None:
        quartiles = dict(zip(("median", "q1", "q3"), known.quantile([0.5, 0.25, 0.75]), strict=True))
        yield sizes | {"level": ""} | quartiles | {"mean": known.mean(), "sd": known.std()}
    for level, count in zip(levels or (), _counts(known, levels or ()), strict=True):
        yield sizes | {"level": level, "count": count, "share": count / len(known) if len(known) else np.nan}


def _compare(groups: list[pd.Series], levels: list[str] | None, seed: int) -> Balance:
    if levels is None:
        return compare_numbers([values.dropna().to_numpy() for values in groups])
    return compare_counts(np.array([_counts(values, levels) for values in groups], int), seed)


def _counts(values: pd.Series, levels: Sequence[str]) -> list[int]:
    counts = Counter(values)
    return [counts[level] for level in levels]
