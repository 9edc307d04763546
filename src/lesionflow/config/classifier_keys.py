"""The config keys that a classifier brings: its options and its axes."""

from dataclasses import fields
from functools import cache
from typing import Any, get_type_hints

from pydantic import Field, create_model

from lesionflow.classifiers import built_in, class_of
from lesionflow.classifiers.base import Classifier
from lesionflow.config.axes import AXIS_TYPES
from lesionflow.config.section import Section


@cache
def keys_model(kind: type[Classifier]) -> type[Section]:
    types = get_type_hints(kind, include_extras=True)
    keys = {option.name: (types[option.name], dict(option.metadata)) for option in fields(kind)}
    keys |= {axis.name: (AXIS_TYPES[axis.kind], {"description": axis.help or None}) for axis in kind.AXES}
    definitions: dict[str, Any] = {
        name: (annotation | None, Field(default=None, **details)) for name, (annotation, details) in keys.items()
    }
    return create_model(kind.__name__, __base__=Section, **definitions)


def typed_keys(kind: type[Classifier], keys: dict[str, Any]) -> dict[str, Any]:
    """Those of `keys` that are this classifier's, checked, with ranges expanded."""
    model = keys_model(kind)
    own = {name: value for name, value in keys.items() if name in model.model_fields}
    return model.model_validate(own).model_dump(exclude_none=True)


def all_keys_models() -> list[type[Section]]:
    return [keys_model(class_of(name)) for name in built_in()]


def classifier_keys() -> list[str]:
    """Of all the built-in classifiers."""
    return list(dict.fromkeys(key for model in all_keys_models() for key in model.model_fields))
