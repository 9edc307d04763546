"""An entry of `data.images`: the columns that name each case's image and mask, and how those are measured."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from lesionflow.config.section import Names, Section
from lesionflow.errors import InputError, listing
from lesionflow.images.cases import Case
from lesionflow.images.settings import DEFAULTS, LOG_SIGMAS, Settings

FINDING = {"image", "mask", "region", "region_column", "resample_mask"}  # the keys that new cases may set otherwise
FOR_SCANS = ("spacing", "dimensions", "bin_width", "intensity_range", "aggregation", "filters", "log_sigmas")
Positive = Annotated[float, Field(gt=0)]


class ImagesConfig(Section):
    """A setting that is left out takes the modality's default."""

    image: str
    """The column with each case's image: a file or a DICOM folder, relative to the table."""
    mask: str
    """The column with its mask."""
    modality: Literal["ct", "mri", "pet", "photo"]
    name: str | None = Field(default=None, pattern=r"^\w[\w .+-]*$")
    """Put before its features' names. With several sequences, it defaults to the name of the `image` column."""
    region: Names | None = None
    """The mask's label or structure name, if it has several. A list or a pattern merges some."""
    region_column: str | None = None
    """The column that gives each case's region."""
    resample_mask: bool = False
    """Accept masks that are on another grid than their images."""
    optional: bool = False
    """Keep the cases that lack this sequence, with its features as missing values."""
    spacing: Positive | Literal["original"] | None = None
    """The common voxel size in mm. Default: 1, and 3 for PET."""
    dimensions: int | None = Field(default=None, ge=2, le=3)
    """2 measures texture slice by slice. Default: 3, unless most scans have thick slices."""
    bin_width: Positive | None = None
    """Default: 25 HU for CT and 0.25 SUV for PET."""
    bin_count: int | None = Field(default=None, ge=2, le=1000)
    """In place of `bin_width`. Default: 32 for MRI and photographs."""
    intensity_range: tuple[float, float | None] | None = None
    """The intensities that count, from which bins start. Default: from -1000 HU for CT and from 0 for PET."""
    aggregation: Literal["averaged", "merged"] | None = None
    """Whether texture is averaged over directions, as by default in 3-D, or taken from one merged matrix, as in 2-D."""
    filters: Annotated[Names, AfterValidator(lambda names: sorted(set(names)))] | None = None
    """Also measure the responses of these filters: log, wavelet."""
    log_sigmas: list[Annotated[float, Field(gt=0, le=20)]] | None = Field(default=None, min_length=1)
    """The scales of `log`, in mm. Default: 1, 2 and 3 times the spacing."""
    min_icc: float | None = Field(default=None, gt=0, lt=1)
    """Each fit drops the features whose ICC with a shifted and grown mask is below this. 0.75 is usual."""

    @field_validator("spacing", mode="wrap")
    @classmethod
    def _a_spacing(cls, value: Any, check: Any) -> Any:
        """pydantic would speak of one side of the union only."""
        try:
            return check(value)
        except ValueError:
            raise ValueError(f"should be one number of mm, such as 1, or `original`, not {value!r}.") from None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.modality == "photo" and (idle := [key for key in FOR_SCANS if getattr(self, key)]):
            raise ValueError(f"{listing(idle)} cannot be set for photographs.")
        for one, other in ("bin_width", "bin_count"), ("region", "region_column"):
            if getattr(self, one) and getattr(self, other):
                raise ValueError(f"give `{one}` or `{other}`, and not both.")
        if self.modality == "mri" and self.bin_width and not self.intensity_range:
            raise ValueError("`bin_width` needs `intensity_range` for MRI, since bins must start at one known value.")
        if self.intensity_range and (high := self.intensity_range[1]) is not None and high <= self.intensity_range[0]:
            raise ValueError("`intensity_range` should be the lowest intensity, then the highest or null.")
        if unknown := set(self.filters or ()) - {"log", "wavelet"}:
            raise ValueError(f"there is no filter {listing(sorted(unknown))}. Known: 'log', 'wavelet'.")
        if self.log_sigmas and "log" not in (self.filters or ()):
            raise ValueError("`log_sigmas` needs `filters: [log]`.")
        if self.filters and self.spacing == "original":
            raise ValueError("`filters` need a common `spacing`.")
        return self

    @property
    def columns(self) -> list[str]:
        return list(filter(None, [self.image, self.mask, self.region_column]))

    @property
    def title(self) -> str:
        return f"the {self.name} images" if self.name else "the images"

    def cases(self, columns: Mapping[str, Sequence[str]]) -> list[Case]:
        """`columns` has the cells of its columns."""
        regions = [tuple(self.region or ())] * len(columns[self.image])
        if self.region_column:
            regions = [(re.sub(r"^(\d+)\.0*$", r"\1", cell),) if cell else () for cell in columns[self.region_column]]
        return [Case(*cells) for cells in zip(columns[self.image], columns[self.mask], regions, strict=True)]

    def with_defaults(self, thick_slices: bool) -> Self:
        values = dict(DEFAULTS[self.modality])
        if self.bin_width or self.bin_count:
            values |= {"bin_width": None, "bin_count": None}
        if self.modality != "photo":
            flat = self.dimensions == 2 if self.dimensions else thick_slices
            # An average over slices is undefined as soon as one of them has a single grey level.
            values |= {"dimensions": 2 if flat else 3, "aggregation": "merged" if flat else "averaged"}
        values |= self.model_dump(exclude_none=True)
        if "log" in (self.filters or ()) and not self.log_sigmas:
            values["log_sigmas"] = [sigma * values["spacing"] for sigma in LOG_SIGMAS]
        return self.model_copy(update=values)

    def settings(self, training: bool) -> Settings:
        """Of an entry that has its defaults."""
        values = self.model_dump(include={field.name for field in fields(Settings)}, exclude_none=True)
        values = {key: tuple(v) if isinstance(v, list) else v for key, v in values.items() if v != "original"}
        return Settings(**values, perturb=training and self.min_icc is not None)


def named_apart(entries: list[ImagesConfig]) -> list[ImagesConfig]:
    if len(entries) > 1:
        entries = [entry.model_copy(update={"name": entry.name or entry.image}) for entry in entries]
    if len({entry.min_icc for entry in entries} - {None}) > 1:
        raise ValueError("the entries that have a `min_icc` need the same one.")
    if len({(entry.name or "").casefold() for entry in entries}) < len(entries):
        raise ValueError("two entries have the same name. Give each its own `name`.")
    return entries


def as_trained(entries: list[ImagesConfig], trained: list[ImagesConfig]) -> list[ImagesConfig]:
    """New cases say where their images are. How those are measured is the study's to say."""
    if len(entries) != len(trained):
        raise InputError(f"`images` has {len(entries)} entries, and the study's has {len(trained)}.")
    by_name = {entry.name: entry for entry in entries}
    if by_name.keys() == {entry.name for entry in trained}:
        entries = [by_name[entry.name] for entry in trained]
    for own, theirs in zip(entries, trained, strict=True):
        given = own.model_dump(exclude_defaults=True, exclude=FINDING | {"name"})
        if differing := [key for key, value in given.items() if value != getattr(theirs, key)]:
            raise InputError(f"images: {listing(differing)} must be as in the study, or the features would differ.")
    pairs = zip(entries, trained, strict=True)
    return [theirs.model_copy(update=own.model_dump(include=FINDING)) for own, theirs in pairs]
