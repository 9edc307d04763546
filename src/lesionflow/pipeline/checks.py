"""Settings that only the cohort can show to be wrong, or worth a remark."""

from lesionflow.cohort import Cohort
from lesionflow.config.study import SCHEME_KEYS, StudyConfig
from lesionflow.errors import InputError, listing, suggestion

MOST_SUBGROUPS = 50


def check_study(config: StudyConfig, cohort: Cohort) -> None:
    if len(cohort.classes) > 2 and config.evaluation.operating_point != "classifier":
        raise InputError(f"evaluation.operating_point needs two classes, and there are {len(cohort.classes)}.")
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
