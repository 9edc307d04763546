"""What is done to spectra: on reading them, and then to each on its own."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from lesionflow.cohort import Cohort
from lesionflow.config.section import Section
from lesionflow.errors import InputError
from lesionflow.spectra import BASELINE_DEGREE, DESPIKE_WINDOW, PENALISED_BASELINES, SMOOTH_DEGREE
from lesionflow.spectra.axis import with_defaults
from lesionflow.spectra.steps import baseline_stretches

FEWEST_POINTS = DESPIKE_WINDOW + 1
DEFAULT_DESPIKE = 20.0
Range = tuple[float, float]


def _ranges(value: Any) -> Any:
    several = isinstance(value, list | tuple) and all(isinstance(item, list | tuple) for item in value)
    return value if several else [value]


def _switch(value: Any) -> Any:
    return (DEFAULT_DESPIKE if value else 0) if isinstance(value, bool) else value


def _blocks(value: Any) -> Any:
    return int(value) if isinstance(value, bool) else value


class StepsConfig(Section):
    """The steps run in this order. One that is left out is off."""

    baseline: Literal["arpls", "asls", "airpls", "modpoly", "imodpoly"] | None = None
    """The pybaselines method whose baseline is subtracted."""
    baseline_stiffness: float | None = Field(default=None, gt=0, le=1e12)
    """The smoothness penalty of arpls, asls and airpls. By default it follows the spacing of the wavenumbers."""
    baseline_degree: int | None = Field(default=None, ge=0, le=15)
    """The polynomial's degree for modpoly and imodpoly. Default: 5."""
    smooth: int | None = Field(default=None, ge=3)
    """The window of a Savitzky-Golay filter: an odd number of points."""
    smooth_degree: int | None = Field(default=None, ge=0, le=10)
    """The degree of that filter. Default: 2."""
    derivative: int | None = Field(default=None, ge=1, le=2)
    """Take the first or the second derivative, with the filter of `smooth`."""
    normalise: Literal["snv", "vector", "area", "minmax", "band", "emsc"] | None = None
    """Scale to mean 0 and SD 1, length 1, area 1, the range 0 to 1, a band's height, or the training rows' mean."""
    band: Range | None = None
    """For `normalise: band`: the wavenumbers between which the band's top lies."""
    emsc_degree: int | None = Field(default=None, ge=0, le=10)
    """For `normalise: emsc`: the degree of the background that is removed. Default: 2."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        degree = SMOOTH_DEGREE if self.smooth_degree is None else self.smooth_degree
        if self.baseline_stiffness is not None and self.baseline not in PENALISED_BASELINES:
            raise ValueError("`baseline_stiffness` needs the baseline arpls, asls or airpls.")
        if self.baseline_degree is not None and self.baseline in (None, *PENALISED_BASELINES):
            raise ValueError("`baseline_degree` needs the baseline modpoly or imodpoly.")
        if self.smooth is None and (self.derivative or self.smooth_degree is not None):
            raise ValueError("`derivative` and `smooth_degree` need a window, such as `smooth: 9`.")
        if self.smooth and (self.smooth % 2 == 0 or self.smooth <= degree):
            raise ValueError(f"`smooth` should be an odd number of points above the filter's degree, {degree}.")
        if (self.derivative or 0) > degree:
            raise ValueError("`smooth_degree` cannot be below `derivative`.")
        if (self.normalise == "band") != (self.band is not None):
            raise ValueError("`normalise`: band goes with `band`, its wavenumbers, such as `band: [1640, 1680]`.")
        if self.emsc_degree is not None and self.normalise != "emsc":
            raise ValueError("`emsc_degree` needs `normalise: emsc`.")
        return self

    @property
    def steps(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(StepsConfig.model_fields), exclude_none=True)

    def steps_for(self, cohort: Cohort) -> dict[str, Any]:
        return resolve_steps(self.steps, cohort)


class ScreeningConfig(Section):
    """What is done on reading, in this order."""

    crop: Annotated[list[Range] | None, BeforeValidator(_ranges, json_schema_input_type=Range | list[Range] | None)] = (
        Field(default=None, min_length=1)
    )
    """The lowest and the highest wavenumber to keep, or a list of such ranges."""
    allow_axes_by_class: bool | None = None
    """Run although the classes were measured on different axes, so that interpolation alone can tell them apart."""
    quality: bool | None = None
    """With false, empty, saturated and very noisy spectra are kept."""
    despike: Annotated[float | None, BeforeValidator(_switch, json_schema_input_type=float | bool | None)] = Field(
        default=None, ge=0
    )
    """Remove spikes that stand this many noise SDs above their neighbours. Default: 20. With false, none."""
    average: Annotated[int | None, BeforeValidator(_blocks, json_schema_input_type=int | bool | None)] = Field(
        default=None, ge=0
    )
    """Average each patient's spectra into one (true), into so many, or never (false). By default, only large maps."""

    @model_validator(mode="after")
    def _ascending(self) -> Self:
        if any(low >= high for low, high in self.crop or ()):
            raise ValueError("`crop` should be the lowest wavenumber, then the highest.")
        return self


class SpectraConfig(StepsConfig, ScreeningConfig):
    """What is done on reading, then the steps for each spectrum."""

    @property
    def screening(self) -> ScreeningConfig:
        return ScreeningConfig(**self.model_dump(include=set(ScreeningConfig.model_fields)))

    def check_cohort(self, cohort: Cohort) -> None:
        """Refuse what cannot run on it."""
        resolve_steps(self.model_dump(exclude_none=True), cohort)


def resolve_steps(steps: dict[str, Any], cohort: Cohort, key: str = "spectra") -> dict[str, Any]:
    """With the defaults that follow from the cohort's axis. `key` is where the config has them."""
    if not steps:
        return {}
    if cohort.wavenumbers is None:
        raise InputError(f"{key}.{next(iter(steps))}: the data are not spectra. Remove the step, or see data.layout.")
    axis = np.array(cohort.wavenumbers)
    steps = with_defaults(steps, cohort.wavenumbers, cohort.schema().screening.get("gaps", []))
    if (points := max(steps.get("smooth", 0), FEWEST_POINTS * bool(steps.get("despike")))) > len(axis):
        step = "smooth" if points == steps.get("smooth") else "despike"
        raise InputError(f"{key}.{step} needs {points} points, and the spectra have {len(axis)}.")
    for part in baseline_stretches(axis, steps) if "baseline" in steps else ():
        if len(axis[part]) < (points := max(FEWEST_POINTS, steps.get("baseline_degree", BASELINE_DEGREE) + 2)):
            raise InputError(
                f"{key}.baseline needs {points} points, and the spectra have {len(axis[part])} "
                f"from {axis[part][0]:g} to {axis[part][-1]:g}. Widen that stretch, or crop it away."
            )
    if "band" in steps and not ((axis >= steps["band"][0]) & (axis <= steps["band"][1])).any():
        raise InputError(f"{key}.band: none of the spectra's wavenumbers lies in it. Give the lower one first.")
    return steps
