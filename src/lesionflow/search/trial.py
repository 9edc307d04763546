"""Finding, before any job starts, the settings that a classifier refuses."""

from lesionflow.classifiers import classifier_of
from lesionflow.cohort import Cohort
from lesionflow.errors import InputError
from lesionflow.features.transform import named_columns
from lesionflow.recipe import Method


def try_method(name: str, method: Method, cohort: Cohort) -> None:
    """Try each value of each axis once. Of the cohort, only the labels and the features' names are read."""
    for search in method.searches:
        first = {axis: values[0] for axis, values in search.axes}
        settings = [first, *(first | {axis: value} for axis, values in search.axes for value in values[1:])]
        columns = len(named_columns(search.view, cohort.feature_names)[0]) + search.k[0]
        try:
            classifier_of(search).try_settings(settings, cohort.labels, columns)
        except InputError as error:
            raise InputError(f"Method {name!r}: {error}") from None
