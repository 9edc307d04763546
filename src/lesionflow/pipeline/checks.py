"""Settings that only the cohort can show to be wrong, or worth a remark."""

from collections import Counter

import numpy as np

from lesionflow.cohort import MOST_SUBGROUPS, Cohort
from lesionflow.config.study import SCHEME_KEYS, StudyConfig
from lesionflow.errors import InputError, listing, suggestion
from lesionflow.stages.read_retest import FEWEST_CASES


def check_study(config: StudyConfig, cohort: Cohort) -> None:
    if len(cohort.classes) > 2 and config.evaluation.operating_point != "classifier":
        raise InputError(f"evaluation.operating_point needs two classes, and there are {len(cohort.classes)}.")
    if len(cohort.classes) > 2 and config.evaluation.patient_score == "worst":
        raise InputError(f"evaluation.patient_score: `worst` needs two classes, and there are {len(cohort.classes)}.")
    if config.evaluation.patient_score == "worst" and cohort.patients is None:
        raise InputError("evaluation.patient_score: `worst` needs data.group, the column that names the patient.")
    if config.primary not in (None, *(names := [method.name for method in config.methods])):
        raise InputError(f"primary: no method is called {config.primary!r}. {suggestion(str(config.primary), names)}")
    for column in config.evaluation.subgroups:
        if (count := len(set(cohort.annotations[column]))) > MOST_SUBGROUPS:
            raise InputError(
                f"evaluation.subgroups: column {column!r} has {count} values, and the limit is {MOST_SUBGROUPS}. "
                "Add a column that sorts them into bands."
            )
    for column in config.not_features():
        if blank := [case for case, site in zip(cohort.ids, cohort.annotations[column], strict=True) if not site]:
            raise InputError(f"Column {column!r} names the site, but it is blank in {listing(blank)}.")
    if cohort.screened and (column := config.evaluation.hold_out_by or ""):
        sites = Counter(np.array(cohort.annotations[column])[cohort.retest_places >= 0].tolist())
        for site, count in sites.items():
            if (others := sites.total() - count) < FEWEST_CASES:
                raise InputError(
                    f"reproducibility: with {column} {site!r} held out, {others} training cases were measured twice, "
                    f"and an ICC needs {FEWEST_CASES}. Add second measurements from the other sites."
                )


def study_notes(config: StudyConfig, inner_folds: list[int]) -> list[str]:
    notes, asked, site = [], config.evaluation.inner_folds, config.evaluation.hold_out_by
    if (least := min(inner_folds)) < asked:
        notes.append(
            f"Inner folds were lowered from {asked} to {least} where the smallest class has {least} training patients."
        )
    design = config.design()
    unread = config.evaluation.model_fields_set & set().union(*SCHEME_KEYS.values()) - SCHEME_KEYS.get(
        design.scheme, set()
    )
    if unread:
        notes.append(f"The scheme is {design.scheme}, so {listing(sorted(unread))} under evaluation had no effect.")
    if site and any(method.harmonise_by == site for method in config.methods):
        notes.append(f"ComBat cannot have seen a held-out {site}, so only the training rows are harmonised.")
    return notes
