"""One case, from its files to its features."""

import warnings

import numpy as np
from scipy import ndimage

from lesionflow.arrays import Array
from lesionflow.images import photo_features, pictures, radiomics
from lesionflow.images.cases import Case, Measurement, Unusable, files_of
from lesionflow.images.headers import check_formats
from lesionflow.images.photos import read_photo
from lesionflow.images.scans import read_scan, resampled
from lesionflow.images.settings import PHOTO_NUDGE, Settings


def measure(case: Case, settings: Settings) -> tuple[Measurement, bytes]:
    """With a picture, if it got as far as that."""
    picture = b""
    try:
        files_of(case.image, "image"), files_of(case.mask, "mask")
        check_formats(case.image, case.mask, settings.modality)
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # what is undefined becomes a gap
            if settings.modality == "photo":
                photo = read_photo(case, settings)
                picture = pictures.picture(photo.rgb, photo.mask)
                found = photo_features.photo_features(photo, _masks(photo.mask, settings, PHOTO_NUDGE), settings)
            else:
                scan = read_scan(case, settings)
                picture = pictures.slice_picture(scan.image, scan.mask, scan.spacing)
                scan = resampled(scan, settings)
                found = radiomics.scan_features(scan.image, _masks(scan.mask, settings, 1), scan.spacing, settings)
    except Unusable as error:
        return error.measurement, picture
    return Measurement(found[0], found[1] if settings.perturb else {}), picture


def _masks(mask: Array, settings: Settings, pixels: int) -> list[Array]:
    """The mask, and as another reader might have drawn it: shifted, then grown, within each slice."""
    if not settings.perturb:
        return [mask]
    cross = ndimage.generate_binary_structure(2, 1).reshape(3, 3, *[1] * (mask.ndim - 2))
    shift = np.zeros(mask.ndim, int)
    for axis in 0, 1:  # away from the picture's edge, if the mask is at it
        far, near = (mask.take(range(*ends), axis).any() for ends in ((-pixels, 0), (0, pixels)))
        shift[axis] = pixels if not far else -pixels * (not near)
    return [mask, ndimage.binary_dilation(np.roll(mask, shift, range(mask.ndim)), cross, pixels)]
