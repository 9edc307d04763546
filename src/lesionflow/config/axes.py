"""An axis of the grid: a number, a list, or a range such as `1..30`, `2^-5..2^10` or `10^-4..10^2 step 0.5`."""

import math
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

LONGEST_AXIS = 1000
LARGEST_VALUE = 1e12
_NUMBER = r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_RANGE = re.compile(rf"(?:(\d+)\^)?({_NUMBER})(?:\s*\.\.\s*(?:(\d+)\^)?({_NUMBER})(?:\s+step\s+({_NUMBER}))?)?")


def expand(written: Any) -> tuple[float, ...]:
    """The values, ascending and without repeats."""
    items = written if isinstance(written, list | tuple) else [written]
    values = sorted({value for item in items for value in _expand_item(str(item).strip())})
    if not 0 < len(values) <= LONGEST_AXIS:
        raise ValueError(f"needs between 1 and {LONGEST_AXIS} values")
    if not all(abs(value) <= LARGEST_VALUE for value in values):
        raise ValueError(f"values must be finite and at most {LARGEST_VALUE:g} in size")
    return tuple(values)


def _expand_item(text: str) -> list[float]:
    try:
        match = _RANGE.fullmatch(text)
        if not match:
            return [float(text)]
        base, first, last_base, last, step = match.groups()
        count = math.floor((float(last or first) - float(first)) / float(step or 1) + 1e-9) + 1
        if (last and base != last_base) or not 0 < count <= LONGEST_AXIS:
            raise ValueError(text)
        steps = [round(float(first) + i * float(step), 12) if step else float(first) + i for i in range(count)]
        return [float(base) ** exponent for exponent in steps] if base else steps
    except (ValueError, ArithmeticError):
        raise ValueError(
            f"{text!r} is neither a number nor a rising range of up to {LONGEST_AXIS} values, like 1..30 or 2^-5..2^10"
        ) from None


def _positive(values: tuple[float, ...]) -> tuple[float, ...]:
    if values[0] < 1 / LARGEST_VALUE:
        raise ValueError(f"values must be above 0 (at least {1 / LARGEST_VALUE:g}), but one is {values[0]:g}")
    return values


def _fraction(values: tuple[float, ...]) -> tuple[float, ...]:
    if outside := [value for value in values if not 0 <= value <= 1]:
        raise ValueError(f"values must lie between 0 and 1, but one is {outside[0]:g}")
    return values


_Written = BeforeValidator(expand, json_schema_input_type=float | str | list[float | str])
RealAxis = Annotated[tuple[float, ...], _Written]
CountAxis = Annotated[tuple[int, ...], _Written, AfterValidator(_positive)]
AXIS_TYPES: dict[str, Any] = {  # by an axis's kind
    "real": RealAxis,
    "positive": Annotated[RealAxis, AfterValidator(_positive)],
    "fraction": Annotated[RealAxis, AfterValidator(_fraction)],
    "count": CountAxis,
}
