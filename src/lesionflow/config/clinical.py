"""The methods that answer "does imaging add anything to the clinic's variables?"."""

import glob

from lesionflow.cohort import Cohort
from lesionflow.config.methods import MethodConfig
from lesionflow.features.transform import matching_columns, named_columns

CLINICAL, IMAGING, COMBINED = "clinical", "imaging", "combined"
_WHICH_FEATURES = {"name", "features", "always", "without"}


def clinical_methods(cohort: Cohort) -> list[MethodConfig]:
    """`auto` three times, so that they differ in their features alone. None unless there are both kinds."""
    if not 0 < len(cohort.clinical) < len(cohort.feature_names):
        return []
    columns = _naming_clinical(cohort)
    keys = {COMBINED: "always", CLINICAL: "features", IMAGING: "without"}
    return [MethodConfig.model_validate({"preset": "auto", "name": name, key: columns}) for name, key in keys.items()]


def _naming_clinical(cohort: Cohort) -> list[str]:
    """The columns' own names, unless one that has such as * or = in it would be read as other features."""
    columns = list(dict.fromkeys(cohort.categories.get(name, [name])[0] for name in cohort.clinical))
    named = matching_columns(columns, cohort.feature_names)
    if {cohort.feature_names[column] for column in named} == set(cohort.clinical):
        return columns
    return list(map(glob.escape, cohort.clinical))


def added_value_pairs(methods: list[MethodConfig], cohort: Cohort) -> list[tuple[str, str]]:
    """Methods that are tuned alike, the second on clinical variables alone and the first on those and imaging."""

    def used(method: MethodConfig) -> set[str]:
        columns = named_columns(method.resolve().searches[0].view, cohort.feature_names)
        return {cohort.feature_names[column] for part in columns for column in part}

    clinical, features = set(cohort.clinical), {method.name: used(method) for method in methods if cohort.clinical}
    return [
        (both.name, alone.name)
        for alone in methods
        for both in methods
        if clinical
        and features[alone.name] == features[both.name] & clinical != features[both.name]
        and both.model_dump(exclude=_WHICH_FEATURES) == alone.model_dump(exclude=_WHICH_FEATURES)
    ]
