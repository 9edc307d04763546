"""All our use of Z-Rad. Our arrays have the axes x, y, z, and Z-Rad's the reverse."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from zrad.exceptions import DataStructureError
from zrad.filtering import LoG, Wavelets2D, Wavelets3D
from zrad.image import Image
from zrad.preprocessing import (
    IntensityMaskBuilder,
    IVHIntensityDiscretizer,
    Resegmenter,
    RoiCropper,
    RoiData,
    RoiMaskValidator,
    TextureDiscretizer,
)
from zrad.radiomics import Radiomics
from zrad.radiomics.intensity import IntensityStatisticsFeatures, LocalIntensityFeatures
from zrad.radiomics.morphology import MorphologicalFeatures

from lesionflow.arrays import Array
from lesionflow.images import SIZE
from lesionflow.images.cases import Unusable
from lesionflow.images.settings import FILTERED_BINS, IVH_BINS, IVH_SUV, LOG_CUTOFF, WAVELET, Settings

TEXTURES = ("glcm", "glrlm", "glszm", "gldzm", "ngtdm", "ngldm")
AGGREGATIONS = {
    (3, "averaged"): ("3D", "AVER"),
    (3, "merged"): ("3D", "MERG"),
    (2, "averaged"): ("2D", "AVER"),
    (2, "merged"): ("2.5D", "MERG"),
}
MOST_BINS = 1000
UNDEFINED = 1_000_000  # what Z-Rad gives for a ratio whose denominator is 0
UNCOMPUTABLE = (DataStructureError, ValueError, ZeroDivisionError)


def read_dicom(folder: str, modality: str) -> Any:
    """PET comes in SUV by body weight."""
    try:
        return Image.from_dicom(folder, modality.upper())
    except DataStructureError:
        if modality == "pet":
            raise Unusable("the PET series does not give SUV: check its weight, dose, times and units") from None
        raise


def dicom_mask(file: Path, names: Sequence[str], image: Any, series: Path | None) -> Array:
    """In Z-Rad's order of axes. `series` is for a SEG file that has no positions of its own."""
    inside = np.zeros(image.array.shape, bool)
    for name in names:
        mask = Image.from_dicom_mask(str(file), name, image, series and str(series))
        if mask.array is not None:
            inside |= mask.array > 0
    return inside


def interpolate(values: Array, spacing: Array, origin: Array, new_spacing: Array, size: Array) -> Array:
    """Trilinear. `origin` is where the new grid begins, from the first voxel."""
    target = _image(np.zeros(tuple(size)), new_spacing, origin)
    return np.asarray(_image(values, spacing).resample_to_target(target).array.T)


def scan_features(image: Array, masks: Sequence[Array], spacing: Array, settings: Settings) -> list[dict[str, float]]:
    """For each of the masks."""
    scan = _image(image, spacing)
    found = [_unfiltered(scan, _image(mask, spacing), settings) for mask in masks]
    for name, response in _responses(scan, settings):
        for mask, features in zip(masks, found, strict=True):
            roi = RoiCropper(1).apply(_region(scan, _image(mask, spacing), settings, response))
            binned = TextureDiscretizer(number_of_bins=FILTERED_BINS).apply(roi)
            own = statistics(roi.intensity_mask.array) | _families(binned, settings, "intensity_histogram", *TEXTURES)
            features |= {f"{name}_{key}": value for key, value in own.items()}
    return found


def picture_textures(grey: Array, mask: Array, settings: Settings) -> dict[str, float]:
    pixel = np.ones(3)
    roi = RoiCropper(1).apply(_region(_image(grey[..., None], pixel), _image(mask[..., None], pixel), settings))
    return _families(TextureDiscretizer(number_of_bins=settings.bin_count).apply(roi), settings, *TEXTURES)


def statistics(values: Array) -> dict[str, float]:
    found = IntensityStatisticsFeatures().calculate_features(values[~np.isnan(values)])
    return {
        name: math.nan if name in ("stat_cov", "stat_qcod") and value == UNDEFINED else float(value)
        for name, value in found.items()
    }


def _image(values: Array, spacing: Array, origin: Any = (0, 0, 0)) -> Any:
    array = np.ascontiguousarray(values.T, float)
    return Image(array, tuple(map(float, origin)), tuple(spacing.tolist()), tuple(np.eye(3).ravel()), values.shape)


def _region(scan: Any, mask: Any, settings: Settings, response: Any = None) -> Any:
    roi = IntensityMaskBuilder().apply(RoiData(scan, filtered_image=response, morphological_mask=mask))
    if settings.intensity_range:
        low, high = settings.intensity_range
        roi = Resegmenter(intensity_range=(low, math.inf if high is None else high)).apply(roi)
    return roi


def _unfiltered(scan: Any, mask: Any, settings: Settings) -> dict[str, float]:
    whole = _region(scan, mask, settings)
    _check_region(whole, settings)
    roi = RoiCropper(1).apply(whole)
    binned = TextureDiscretizer(number_of_bins=settings.bin_count, bin_size=settings.bin_width).apply(roi)
    if np.nanmax(binned.texture_discretized_image.array) > MOST_BINS:
        suv = " (PET has to be in SUV, not Bq/ml)" * (settings.modality == "pet")
        raise Unusable(f"the region's intensities fill over {MOST_BINS} bins{suv}; set `bin_width` or `bin_count`")
    if settings.modality == "ct":
        volume_histogram = IVHIntensityDiscretizer("direct")
    elif settings.modality == "pet" and settings.bin_width:
        volume_histogram = IVHIntensityDiscretizer("fixed_bin_size", bin_size=IVH_SUV)
    else:
        volume_histogram = IVHIntensityDiscretizer("fixed_bin_number", number_of_bins=IVH_BINS)
    # These three are called by themselves: through `Radiomics` they refuse a lesion of fewer than three slices.
    shape = _morphology(roi.morphological_mask.array, roi.intensity_mask.array, np.array(scan.spacing[::-1]))
    peaks = LocalIntensityFeatures(scan.spacing[::-1]).calculate_features(scan.array, whole.intensity_mask.array)
    features = {SIZE: math.log10(shape["morph_vol_approx"])} | shape | peaks | statistics(roi.intensity_mask.array)
    features |= _families(volume_histogram.apply(binned), settings, "intensity_histogram", "ivh", *TEXTURES)
    return {name: float(value) for name, value in features.items()}


def _check_region(roi: Any, settings: Settings) -> None:
    try:
        RoiMaskValidator(f"{settings.dimensions}D").apply(roi.morphological_mask)
    except DataStructureError:
        if settings.dimensions == 2:
            raise Unusable("the region is under 3 x 3 pixels in every slice; a smaller `spacing` may help") from None
        raise Unusable(
            "the region is under 3 voxels across or 27 in all; `dimensions: 2` or a smaller `spacing` may help"
        ) from None
    if np.count_nonzero(~np.isnan(roi.intensity_mask.array)) < 3**settings.dimensions:
        raise Unusable("hardly any of the region is within `intensity_range`")


def _morphology(mask: Array, intensities: Array, spacing: Array) -> dict[str, float]:
    if np.count_nonzero(mask.any(axis=(1, 2))) == 1:  # one slice has no third axis, until it is cut in three
        mask, intensities, spacing = mask.repeat(3, 0), intensities.repeat(3, 0), spacing / [3, 1, 1]
    if not np.nansum(intensities):  # then there is no centre of mass
        shape = _morphology(mask, intensities + 1, spacing)
        return shape | {"morph_com": math.nan, "morph_integ_int": 0.0}
    # Z-Rad refuses two axes of exactly one length, as in a ball. A billionth tells them apart.
    for stretch in (1, 1 + 1e-9 * np.arange(3)):
        with suppress(DataStructureError):
            return dict(MorphologicalFeatures(spacing * stretch).calculate_features(mask, intensities))
    raise Unusable("the region is flat, so it has no shape")


def _families(roi: Any, settings: Settings, *families: str) -> dict[str, float]:
    """One that is undefined here, such as the histogram of a single bin, leaves gaps and does not cost the case."""
    extractor, features = Radiomics(*AGGREGATIONS[settings.dimensions, settings.aggregation]), dict[str, float]()
    for family in families:
        with suppress(*UNCOMPUTABLE):
            features |= extractor.extract_features(roi, families=[family])
    return {name: float(value) for name, value in features.items()}


def _responses(scan: Any, settings: Settings) -> Iterator[tuple[str, Any]]:
    for sigma in settings.log_sigmas:
        yield f"log_{sigma:g}mm", LoG("reflect", sigma, LOG_CUTOFF, f"{settings.dimensions}D").apply(scan)
    if "wavelet" in settings.filters:
        kind = Wavelets3D if settings.dimensions == 3 else Wavelets2D
        for band in map("".join, product("LH", repeat=settings.dimensions)):
            yield f"wavelet_{band}", kind(WAVELET, "reflect", band, 1).apply(scan)
