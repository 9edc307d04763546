"""From YAML files to a checked config."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from lesionflow.config.section import explain
from lesionflow.config.study import StudyConfig
from lesionflow.errors import InputError


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the models to type. To YAML, the class NO is false and the id 007 is 7."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} appears twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_config(paths: Sequence[Path], overrides: Mapping[str, Any] | None = None, typed: bool = False) -> StudyConfig:
    """Later files, then `overrides`, are laid over earlier ones: mappings merge, lists replace.

    `typed`: the overrides are a program's own values, and not what Snakemake made of a command line.
    """
    _require_text({} if typed else overrides or {})
    values: dict[str, Any] = {"study": paths[0].stem} if paths else {}
    for layer in [*map(_read, paths), overrides or {}]:
        values = _merge(values, layer)
    try:
        return StudyConfig.model_validate(values)
    except ValidationError as error:
        raise InputError(f"{', '.join(path.name for path in paths) or 'The config'}: {explain(error)}") from None


def without_files(merged: Mapping[str, Any], paths: Sequence[Path]) -> dict[str, Any]:
    """What Snakemake's merged config holds beyond these files, which it read with NO as false and 007 as 7."""
    layers = [yaml.safe_load(path.read_bytes()) for path in paths]
    return _beyond(merged, reduce(_merge, layers, {}))


def _beyond(values: Mapping[str, Any], known: Mapping[Any, Any]) -> dict[str, Any]:
    nested = {
        key for key, value in values.items() if isinstance(value, Mapping) and isinstance(known.get(key), Mapping)
    }
    beyond = {key: _beyond(value, known[key]) if key in nested else value for key, value in values.items()}
    return {key: value for key, value in beyond.items() if (value if key in nested else value != known.get(key, ...))}


def _require_text(overrides: Mapping[str, Any]) -> None:
    """Snakemake turns --config study=1.10 into the number 1.1, and what was typed is lost. Nested values stay text."""
    for key, field in StudyConfig.model_fields.items():
        if field.annotation is str and isinstance(value := overrides.get(key), int | float):
            raise InputError(
                f"Snakemake read --config {key}=... as {value}, which may not be what you typed: it turns 1.10 into "
                f"1.1 and 007 into 7. Write it after `{key}:` in the config file, or start the run with "
                f"`lesionflow run FILE --config {key}=...`, which keeps it as typed."
            )


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            values = yaml.load(file, _TextLoader)
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path.name} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path.name} should hold `key: value` lines, starting with `data:`.")
    return values


def _merge(lower: Any, upper: Any) -> Any:
    if isinstance(lower, Mapping) and isinstance(upper, Mapping):
        return {**lower, **{key: _merge(lower.get(key), value) for key, value in upper.items()}}
    return upper
