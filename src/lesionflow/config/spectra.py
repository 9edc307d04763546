"""Optional steps that look at one spectrum at a time."""

from typing import Literal, Self

from pydantic import Field, model_validator

from lesionflow.config.section import Section
from lesionflow.errors import InputError
from lesionflow.spectra import DESPIKE_WINDOW, PENALISED_BASELINES, SMOOTH_DEGREE

FEWEST_POINTS = DESPIKE_WINDOW + 1


class SpectraConfig(Section):
    """The steps run in this order. One that is left out is off."""

    crop: tuple[float, float] | None = None
    """The lowest and the highest wavenumber to keep."""
    despike: float | None = Field(default=None, gt=0)
    """Remove narrow spikes that stand this many noise SDs above their neighbours. 8 is usual."""
    baseline: Literal["arpls", "asls", "airpls", "modpoly", "imodpoly"] | None = None
    """The pybaselines method whose baseline is subtracted."""
    baseline_stiffness: float | None = Field(default=None, gt=0, le=1e12)
    """The smoothness penalty of arpls, asls and airpls. Default: 1e5."""
    baseline_degree: int | None = Field(default=None, ge=0, le=15)
    """The polynomial's degree for modpoly and imodpoly. Default: 5."""
    smooth: int | None = Field(default=None, ge=3)
    """The window of a Savitzky-Golay filter: an odd number of points."""
    smooth_degree: int | None = Field(default=None, ge=0, le=10)
    """The degree of that filter. Default: 2."""
    derivative: int | None = Field(default=None, ge=1, le=2)
    """Take the first or the second derivative, with the filter of `smooth`."""
    normalise: Literal["snv", "vector", "area", "minmax"] | None = None
    """Scale each spectrum to mean 0 and SD 1, to length 1, to area 1, or to the range 0 to 1."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        degree = SMOOTH_DEGREE if self.smooth_degree is None else self.smooth_degree
        if self.crop and self.crop[0] >= self.crop[1]:
            raise ValueError("`crop` should be the lowest wavenumber, then the highest.")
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
        return self

    def check_axis(self, wavenumbers: list[float] | None) -> None:
        """Refuse steps that cannot run on this cohort."""
        steps = self.model_dump(exclude_none=True)
        if wavenumbers is None:
            if steps:
                raise InputError(
                    f"spectra.{next(iter(steps))}: the data are not spectra. Remove the step, or see data.layout."
                )
            return
        needs = {"despike": FEWEST_POINTS, "baseline": max(FEWEST_POINTS, (self.baseline_degree or 0) + 2)}
        for step, points in (needs | {"smooth": self.smooth or 0}).items():
            if step in steps and points > len(wavenumbers):
                raise InputError(f"spectra.{step} needs {points} points, and the spectra have {len(wavenumbers)}.")
