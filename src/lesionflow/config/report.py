"""How the report looks. None of it changes a result."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from lesionflow.config.section import Section


class ReportConfig(Section):
    title: str | None = None
    """The heading. Defaults to the study's name."""
    description: str | None = None
    """A paragraph under the heading."""
    simulated: bool = False
    """Mark the page and every figure as showing simulated data. The simulated examples always are."""
    decimals: int = Field(default=3, ge=2, le=4)
    """Decimal places of the estimates."""
    dpi: int = Field(default=300, ge=72, le=1200)
    """The resolution of the PNG figures."""
    hard_cases: int = Field(default=10, ge=0, le=1000)
    """How many of the cases most often called wrongly to list."""
    show_ids: bool = False
    """Name cases, patients and files on the page. It is then no longer safe to share."""


def _switch_or_settings(value: Any) -> Any:
    """pydantic would speak of one side of the union only."""
    if isinstance(value, dict | ReportConfig):
        return ReportConfig.model_validate(value)
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise ValueError(f"should be true, false or settings such as {{title: My study}}, not {value!r}.") from None


ReportChoice = Annotated[bool | ReportConfig, BeforeValidator(_switch_or_settings)]
