"""What all parts of the config share."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from lesionflow.errors import suggestion


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def further_keys(cls) -> list[str]:
        """Those that it takes besides its fields."""
        return []

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        for key in values:
            if key not in cls.model_fields and key not in (known := [*cls.model_fields, *cls.further_keys()]):
                raise ValueError(f"unknown key {key!r}. {suggestion(str(key), known)}")
        return {key: value for key, value in values.items() if value is not None}  # a blank value is the default


def explain(error: ValidationError) -> str:
    """The first problem, in the config's own terms."""
    problem = error.errors()[0]
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    if problem["type"] == "missing":
        what = "this key is required."
    elif problem["type"] == "value_error":
        what = str(problem["ctx"]["error"])
    elif problem["type"] == "string_type" and isinstance(problem["input"], bool):
        what = f"should be text, not {problem['input']}. YAML reads words such as NO and yes so: put them in quotes."
    elif problem["type"] == "model_type":
        what = f"should be a block of `key: value` lines, not {problem['input']!r}."
    else:
        what = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r}."
    return f"{where}: {what}" if where else what


def _file_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .+-]*(?<![ .])", name) or len(name.encode()) > 100:
        raise ValueError(
            f"{name!r} cannot name a file. Start with a letter or digit, use only those, spaces and . _ + -, "
            "and stay within 100 characters."
        )
    return name


FileName = Annotated[str, AfterValidator(_file_name)]
Names = Annotated[
    list[str],
    BeforeValidator(
        lambda value: value if isinstance(value, list | tuple) else [value], json_schema_input_type=str | list[str]
    ),
]
