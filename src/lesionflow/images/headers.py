"""What an image's header tells before any pixel is read."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from lesionflow.images.cases import Unusable, files_of, format_of
from lesionflow.images.settings import THICK_RATIO, THICK_SLICE

MOST_VOXELS = 600_000_000
MOST_PIXELS = 100_000_000
MODALITIES = {"CT": "ct", "MR": "mri", "PT": "pet"}


class Header(NamedTuple):
    size: list[int]
    spacing: list[float]  # in mm; none for a photograph
    modality: str = ""  # if the file says

    @property
    def voxels(self) -> int:
        return math.prod(self.size)

    @property
    def thick(self) -> bool:
        return max(self.spacing) >= max(THICK_SLICE, THICK_RATIO * min(self.spacing)) - 0.01


@contextmanager
def reading(role: str) -> Iterator[None]:
    """The libraries' own messages and warnings may quote DICOM tags, so none is passed on."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (Unusable, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, which must not be cached as the file's
            raise
        if "allocate memory" in str(error) or "bad_alloc" in str(error):
            raise MemoryError from None
        raise Unusable(f"the {role} is damaged, or is in a format that cannot be read") from None


def read_header(path: str, role: str) -> Header:
    files = files_of(path, role)
    with reading(role):
        if format_of(path) == "photo":
            with open_photo(path, role) as photo:
                return Header(list(photo.size), [], "photo")
        if format_of(path) == "volume":
            reader = open_volume(path, role)
            return Header(list(reader.GetSize()), list(reader.GetSpacing()))
        return _dicom_header([Path(path), *files] if Path(path).is_file() else files, len(files), role)


def open_volume(path: str, role: str) -> Any:
    import SimpleITK as sitk

    sitk.ProcessObject.SetGlobalWarningDisplay(False)
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    reader = sitk.ImageFileReader()
    reader.SetFileName(path)
    reader.ReadImageInformation()
    if reader.GetDimension() != 3 or reader.GetNumberOfComponents() != 1:
        raise Unusable(f"the {role} is not one 3-D volume: it is flat, or has time points, colours or layers")
    check_size(math.prod(reader.GetSize()), MOST_VOXELS, role, "voxels")
    return reader


def open_photo(path: str, role: str) -> Any:
    from PIL import Image

    try:
        photo = Image.open(path)
    except Image.DecompressionBombError:
        raise _too_large(MOST_PIXELS, role, "pixels") from None
    check_size(math.prod(photo.size), MOST_PIXELS, role, "pixels")
    return photo


def dicom_headers(files: list[Path]) -> Iterator[tuple[Path, Any]]:
    """Of those that are DICOM."""
    import pydicom

    for file in files:
        try:
            yield file, pydicom.dcmread(file, stop_before_pixels=True)
        except pydicom.errors.InvalidDicomError:
            continue


def is_slice(tags: Any) -> bool:
    return tags.get("Modality") in MODALITIES and "LOCALIZER" not in (tags.get("ImageType") or ())


def check_size(count: int, limit: int, role: str, unit: str) -> None:
    if count > limit:
        raise _too_large(limit, role, unit)


def _too_large(limit: int, role: str, unit: str) -> Unusable:
    return Unusable(f"the {role} is too large: the limit is {limit // 10**6} million {unit}")


def _dicom_header(files: list[Path], count: int, role: str) -> Header:
    """From one slice, so the number of slices is a guess, and it is the job that holds a series to the limit."""
    for _, tags in dicom_headers(files):
        if role == "mask" and tags.get("Modality") in ("RTSTRUCT", "SEG"):
            return Header([], [])
        if role == "image" and is_slice(tags):
            apart = abs(float(tags.get("SpacingBetweenSlices") or tags.get("SliceThickness") or 1))
            spacing = [*map(float, tags.get("PixelSpacing") or (1, 1)), apart]
            size = [int(tags.Columns), int(tags.Rows), int(tags.get("NumberOfFrames") or count)]
            return Header(size, spacing, MODALITIES[tags.Modality])
    kind = "series of CT, MRI or PET" if role == "image" else "RTSTRUCT or SEG"
    raise Unusable(f"the {role} is not NIfTI, NRRD, MHA, a photograph or a DICOM {kind}")


def check_formats(image: str, mask: str, modality: str) -> None:
    formats = format_of(image), format_of(mask)
    if modality == "photo" and formats != ("photo", "photo"):
        raise Unusable("`modality` is photo, but the image or the mask is not PNG, JPEG, TIFF or BMP")
    if modality != "photo" and "photo" in formats:
        raise Unusable("the image or the mask is a picture, which needs `modality: photo`")
    if formats == ("volume", "dicom"):
        raise Unusable("the mask is DICOM, so the image has to be the DICOM series that it was drawn on")
