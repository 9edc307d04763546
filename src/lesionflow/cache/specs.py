"""A spec is a frozen dataclass with all that a job needs. This is its way to JSON and back."""

from dataclasses import dataclass, fields, is_dataclass
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

Packs = Annotated[list[str], "packs"]  # the paths of packs that the job reads: its inputs in the rule of that name


@dataclass(frozen=True, kw_only=True)
class Cells:
    """What a pack holds, if it can be extended. The planner reads it from the pack's header."""

    splits: list[str]
    points: list[Any]
    depth: int = 0  # of a ranking


def inputs_of(spec: Any) -> dict[str, list[str]]:
    return {field.name: getattr(spec, field.name) for field in fields(spec) if field.type is Packs}


def from_json(kind: Any, value: Any) -> Any:
    """`value`, as `asdict` and JSON left it, as the type `kind` again."""
    origin, arguments = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if hasattr(kind, "from_json"):
        return kind.from_json(value)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: from_json(hint, value[name]) for name, hint in get_type_hints(kind).items()})
    if origin is list:
        return [from_json(arguments[0], item) for item in value]
    if origin is dict:
        return {arguments[0](key): from_json(arguments[1], item) for key, item in value.items()}
    if origin in (Union, UnionType) and len(arguments) == 2 and type(None) in arguments:
        return from_json(arguments[0], value)
    return tuple(value) if origin is tuple else value
