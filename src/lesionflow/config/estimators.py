"""The keys of a method that names a scikit-learn classifier: `estimator`, `parameters` and `grid`."""

import inspect
import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from lesionflow.classifiers.scikit_learn.values import spelled, typed
from lesionflow.config.axes import LONGEST_AXIS, expand
from lesionflow.errors import suggestion
from lesionflow.files import file_digest
from lesionflow.recipe import in_order

EXAMPLE = "sklearn.ensemble.RandomForestClassifier"
_RANGE_OR_POWER = re.compile(r"[-+\d].*(\.\.|\^).*")


def estimator_options(path: str, parameters: dict[str, str], tuned: Iterable[str]) -> dict[str, Any]:
    """The options of the classifier that runs this estimator. Names are sorted, so their order changes no result."""
    kind, tuned = _find(path), sorted(tuned)
    declared = inspect.signature(kind).parameters
    known = {name for name, one in declared.items() if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)}
    required = [name for name in sorted(known) if declared[name].default is inspect.Parameter.empty]
    if unset := [name for name in required if name not in (*parameters, *tuned)]:
        raise ValueError(
            f"{kind.__name__} needs the parameter {unset[0]!r}. If that is another classifier, a config cannot give it."
        )
    plain = kind(**{name: typed(parameters.get(name)) for name in required})
    known |= set(plain.get_params(deep=False))
    for name in (*parameters, *tuned):
        if name not in known:
            raise ValueError(f"{kind.__name__} has no parameter {name!r}. {suggestion(name, sorted(known))}")
        if name in parameters and name in tuned:
            raise ValueError(f"{name!r} is under both `parameters` and `grid`. Keep one.")
    if not _is_classifier(plain):
        raise ValueError(f"{path} is not a classifier that lesionflow can run. One that is: {EXAMPLE}.")
    package = kind.__module__.partition(".")[0]
    return {
        "estimator": path,
        "parameters": dict(sorted(parameters.items())),
        "tuned": tuned,
        "versions": {name: version(name) for name in _distributions(package)},
        "source": "" if package == "sklearn" else file_digest(Path(inspect.getfile(kind))),
    }


def _is_classifier(estimator: Any) -> bool:
    from sklearn.base import is_classifier  # slow to import, and most studies name no estimator

    try:
        return bool(is_classifier(estimator))
    except AttributeError:  # it has no scikit-learn tags
        return False


@cache
def _distributions(package: str) -> list[str]:
    """The search takes a while, so the usual answer is known."""
    return ["scikit-learn"] if package == "sklearn" else sorted(set(packages_distributions().get(package, [])))


def _find(path: str) -> Any:
    module, _, name = path.rpartition(".")
    try:
        kind = getattr(import_module(module), name) if all(map(str.isidentifier, path.split("."))) and module else None
    except (ImportError, AttributeError) as error:
        package = module.partition(".")[0]
        if isinstance(error, ModuleNotFoundError) and error.name == package:
            remedy = _nearest(name, 0.95) or "Install it where lesionflow is."
            raise ValueError(f"the Python package {package!r} is not installed. {remedy}") from None
        kind = None
    if not (inspect.isclass(kind) and hasattr(kind, "fit") and hasattr(kind, "get_params")):
        remedy = _nearest(name, 0.7) or f"Give its full name, such as {EXAMPLE}."
        raise ValueError(f"there is no classifier {path!r}. {remedy}")
    return kind


def _nearest(name: str, likeness: float) -> str:
    from sklearn.utils import all_estimators

    paths = {
        short.casefold(): f"{kind.__module__.partition('._')[0]}.{short}"
        for short, kind in all_estimators("classifier")
    }
    nearest = get_close_matches(name.casefold(), paths, n=1, cutoff=likeness)
    return f"Did you mean {paths[nearest[0]]!r}?" if nearest else ""


def _exists(path: str) -> str:
    _find(path)
    return path


def _parameter(written: Any) -> str:
    try:
        if not isinstance(written, dict):
            return spelled(typed(written))
    except (ValueError, TypeError):
        pass
    raise ValueError(f"should be a number, text, true, false, null or a list of those, not {written!r}.")


def _axis(written: Any) -> tuple[str, ...]:
    items = written if isinstance(written, list | tuple) else [written]
    values = in_order(_parameter(value) for item in items for value in _expand_item(item))
    if not 0 < len(values) <= LONGEST_AXIS:
        raise ValueError(f"needs between 1 and {LONGEST_AXIS} values")
    return tuple(map(str, values))


def _expand_item(item: Any) -> list[Any]:
    """A range gives whole numbers if all its values are, unless it is written with a decimal point."""
    if not (isinstance(item, str) and _RANGE_OR_POWER.fullmatch(item)):
        return [item]
    values = expand(item)
    whole = all(value.is_integer() for value in values) and not re.search(r"\d\.\d", item)
    return [int(value) if whole else value for value in values]


_Scalar = float | str | bool | None
EstimatorName = Annotated[str, AfterValidator(_exists)]
Parameter = Annotated[str, BeforeValidator(_parameter, json_schema_input_type=_Scalar | list[_Scalar])]
ParameterAxis = Annotated[
    tuple[str, ...], BeforeValidator(_axis, json_schema_input_type=_Scalar | list[_Scalar | list[_Scalar]])
]
