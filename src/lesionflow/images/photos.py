"""A photograph's lesion with the skin around it, at one size whatever the camera."""

import math
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from lesionflow.arrays import Array
from lesionflow.images.cases import Case, Unusable, chosen_regions
from lesionflow.images.grids import box_of
from lesionflow.images.headers import open_photo, reading
from lesionflow.images.settings import PHOTO_DIAMETER, SKIN_BAND, Settings

MOST_LABELS = 16  # more grey levels are the soft edge of one region
FEWEST_PIXELS = 100
MOST_SPREAD = 8  # diameters
MOST_OF_EDGE = 0.95
ORIENTATION = 0x0112  # the EXIF tag


class Photo(NamedTuple):
    rgb: Array
    mask: Array
    share: float  # of the whole picture, that the lesion takes


def read_photo(case: Case, settings: Settings) -> Photo:
    with reading("mask"), open_photo(case.mask, "mask") as file:
        inside = _region(file, case.region)
    pixels = np.count_nonzero(inside)
    if pixels < FEWEST_PIXELS:
        raise Unusable(f"the lesion is under {FEWEST_PIXELS} pixels")
    if np.concatenate([inside[0], inside[-1], inside[:, 0], inside[:, -1]]).mean() > MOST_OF_EDGE:
        raise Unusable("the mask covers the picture's whole edge; the lesion has to be white and the skin black")
    diameter, box = 2 * math.sqrt(pixels / math.pi), box_of(inside)
    if max(side.stop - side.start for side in box) > MOST_SPREAD * diameter:
        raise Unusable("the mask is a thin line or scattered specks; the lesion has to be filled in")
    spare, (height, width), scale = math.ceil(SKIN_BAND[1] * diameter), inside.shape, PHOTO_DIAMETER / diameter
    left, top = max(box[1].start - spare, 0), max(box[0].start - spare, 0)
    right, bottom = min(box[1].stop + spare, width), min(box[0].stop + spare, height)
    size = max(round((right - left) * scale), 1), max(round((bottom - top) * scale), 1)
    with reading("image"), open_photo(case.image, "image") as file:
        picture = _as_masked(file, (width, height), settings.resample_mask)
        across, down = picture.width / width, picture.height / height
        part = left * across, top * down, min(right * across, picture.width), min(bottom * down, picture.height)
        rgb = np.asarray(picture.resize(size, Image.Resampling.LANCZOS, part))
    mask = Image.fromarray(inside[top:bottom, left:right] * np.uint8(255)).resize(size, Image.Resampling.BILINEAR)
    return Photo(rgb, np.asarray(mask) >= 128, pixels / inside.size)


def _region(file: Any, wanted: tuple[str, ...]) -> Array:
    lossy = file.format in ("JPEG", "MPO")
    ImageOps.exif_transpose(file, in_place=True)
    values = np.asarray(file if len(file.getbands()) == 1 else file.convert("RGBA"))
    if values.ndim == 3:
        grey, opaque = np.maximum(np.maximum(values[..., 0], values[..., 1]), values[..., 2]), values[..., 3] >= 128
        values = grey if opaque.all() else np.maximum(grey, 1) * opaque
    values = values.astype(np.uint8) if values.dtype == bool else values
    within = values[box_of(values)]
    top = within.max()
    labels = [top] if ((within == 0) | (within == top)).all() else np.unique(within[within != 0]).tolist()
    if lossy or len(labels) > MOST_LABELS:
        bright = values > top / 2
        if np.count_nonzero((within > top / 4) & (within < top * 0.75)) > np.count_nonzero(bright) / 3:
            raise Unusable("the mask is a picture with many shades, and not a filled outline")
        return np.asarray(bright)
    chosen = chosen_regions([f"{label:g}" for label in labels], wanted)
    return np.asarray(values != 0 if len(chosen) == len(labels) else np.isin(values, list(map(float, chosen))))


def _as_masked(file: Any, size: tuple[int, int], may_resample: bool) -> Any:
    """As viewers show it, unless only the picture as it is stored fits the mask."""
    if not (file.size == size and size[0] != size[1] and file.getexif().get(ORIENTATION, 1) > 4):
        ImageOps.exif_transpose(file, in_place=True)
    if file.size != size:
        sizes = "{} x {} against {} x {}".format(*size, *file.size)
        if not math.isclose(file.width / file.height, size[0] / size[1], rel_tol=0.01):
            raise Unusable("the mask has another shape than the photograph", sizes)
        if not may_resample:
            raise Unusable(
                "the mask has another size than the photograph; if that is meant, set `resample_mask: true`", sizes
            )
    if file.mode.startswith("I;16"):
        file = Image.fromarray((np.asarray(file) >> 8).astype(np.uint8))
    return file if file.mode == "RGB" else file.convert("RGB")
