"""Fitting a method's settings to a cohort's columns."""

from dataclasses import replace

from lesionflow.arrays import Array
from lesionflow.errors import InputError, suggestion
from lesionflow.features.transform import matching_columns, named_columns
from lesionflow.recipe import Method, Search


def bind(name: str, method: Method, feature_names: list[str], varying: Array) -> Method:
    """Check that the method's patterns name features, and cut each k to the ranked columns that there can be."""
    return replace(method, searches=tuple(_bind(name, search, feature_names, varying) for search in method.searches))


def _bind(name: str, search: Search, feature_names: list[str], varying: Array) -> Search:
    for pattern in (*search.view.features, *search.view.always, *search.view.without):
        if not len(matching_columns([pattern], feature_names)):
            raise InputError(f"Method {name!r}: {pattern!r} names no feature. {suggestion(pattern, feature_names)}")
    always, ranked = named_columns(search.view, feature_names)
    if not (varying[always].any() or varying[ranked].any()):
        raise InputError(f"Method {name!r}: every feature that it may use is constant or empty.")
    # Constant columns count too: steps for spectra can make them vary, and each fit cuts k to what it has.
    return search.cut_to(len(ranked))
