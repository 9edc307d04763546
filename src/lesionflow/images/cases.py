"""A case's files, and what comes of measuring them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.errors import listing
from lesionflow.recipe import matches

VOLUMES = (".nii", ".nii.gz", ".nrrd", ".mha")
PHOTOS = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")
NOT_GIVEN = "the table names no image or no mask"


class Case(NamedTuple):
    image: str
    mask: str
    region: tuple[str, ...] = ()  # labels or names in the mask; none if it has just one


@dataclass(frozen=True)
class Measurement:
    features: dict[str, float] = field(default_factory=dict)
    perturbed: dict[str, float] = field(default_factory=dict)  # the same, with the mask shifted and grown
    cause: str = ""  # why there are none. It goes into the report, so it names nobody.
    detail: str = ""  # for the user alone


class Unusable(Exception):
    """One case cannot be measured. Its arguments are a measurement's `cause` and `detail`."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause, detail)
        self.measurement = Measurement(cause=cause, detail=detail)


def feature_table(cases: Sequence[Mapping[str, float]], prefix: str | None = None) -> tuple[list[str], Array]:
    """The names, and a row for each case with NaN for what it lacks."""
    names = list(dict.fromkeys(name for features in sorted(cases, key=len, reverse=True) for name in features))
    values = np.array([[features.get(name, np.nan) for name in names] for features in cases], float)
    return [f"{prefix}_{name}" if prefix else name for name in names], values.reshape(len(cases), len(names))


def format_of(path: str) -> str:
    """DICOM files have any name or none."""
    name = path.lower()
    return "volume" if name.endswith(VOLUMES) else "photo" if name.endswith(PHOTOS) else "dicom"


def files_of(path: str, role: str) -> list[Path]:
    """All that an `image` or a `mask` is read from. One slice of a series stands for those beside it."""
    if not path:
        raise Unusable(NOT_GIVEN)
    if (place := Path(path)).is_dir():
        found = list(place.rglob("*"))
    elif place.is_file() and role == "image" and format_of(path) == "dicom":
        found = list(place.parent.iterdir())
    else:
        found = [place]
    if not (files := sorted(file for file in found if file.is_file() and not file.name.startswith("."))):
        raise Unusable(f"the {role} was not found", path)
    return files


def chosen_regions(present: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Of a mask's labels or names. They are never merged unless the user asks."""
    if not present:
        raise Unusable("the mask is empty")
    if not wanted and len(present) > 1:
        raise Unusable("the mask has several regions, and `region` does not say which", f"it has {listing(present)}")
    if not (chosen := [name for name in present if not wanted or matches(name, list(wanted))]):
        raise Unusable("the mask lacks the region that was asked for", f"it has {listing(present)}")
    return chosen
