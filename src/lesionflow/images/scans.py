"""The part of a scan around its lesion. Only that part is read and resampled, so a large scan costs little."""

from dataclasses import dataclass, replace

import numpy as np

from lesionflow.arrays import Array
from lesionflow.images import radiomics
from lesionflow.images.cases import Case, Unusable, format_of
from lesionflow.images.dicom import Series
from lesionflow.images.grids import box_of, on_grid, starts
from lesionflow.images.headers import reading
from lesionflow.images.settings import LOG_CUTOFF, Settings
from lesionflow.images.volumes import Volume

PEAK_RADIUS = 6.2  # mm, of IBSI's sphere of 1 cm³
WAVELET_REACH = 4  # voxels
SURROUNDINGS = 15.0  # mm, for the contact sheet
MOST_BOX_VOXELS = 16_000_000
LEAST_HU_RANGE = 20


@dataclass(frozen=True)
class Scan:
    """Axes are in the order x, y, z."""

    image: Array
    mask: Array
    spacing: Array
    start: Array  # where this part begins in the whole scan
    size: Array  # of the whole scan

    def reordered(self, axes: Array) -> "Scan":
        arrays = self.image.transpose(axes), self.mask.transpose(axes)
        return Scan(*arrays, self.spacing[axes], self.start[axes], self.size[axes])

    def flipped(self, axes: Array) -> "Scan":
        start = np.where(axes, self.size - self.start - self.image.shape, self.start)
        which = tuple(np.flatnonzero(axes).tolist())
        return replace(self, image=np.flip(self.image, which), mask=np.flip(self.mask, which), start=start)


def read_scan(case: Case, settings: Settings) -> Scan:
    with reading("image"):
        volume = format_of(case.image) == "volume"
        source = Volume(case.image, "image") if volume else Series(case.image, settings.modality)
    grid = source.grid
    step = settings.spacing or float(grid.spacing.max())
    margin = max(_reach(settings, step) + 4 * step, SURROUNDINGS)
    with reading("mask"):
        if isinstance(source, Series) and format_of(case.mask) == "dicom":
            region = source.region(case.mask, case.region, margin)
        else:
            region = on_grid(Volume(case.mask, "mask").region(case.region), grid, settings.resample_mask)
    spare = np.ceil(margin / grid.spacing).astype(int) + 1
    low, end = np.maximum(region.start - spare, 0), region.start + region.inside.shape
    high = np.minimum(end + spare, grid.size)
    with reading("image"):
        image = source.read(low, high).astype(float)
    mask = np.pad(region.inside, list(zip(region.start - low, high - end, strict=True)))
    _check_values(image, mask, settings)
    spacing = np.array([float(f"{side:.6g}") for side in grid.spacing])  # NIfTI keeps fewer digits than DICOM
    scan = Scan(np.where(np.isfinite(image), image, 0), mask, spacing, low, grid.size)
    return _upright(scan, grid.direction, settings)


def resampled(scan: Scan, settings: Settings) -> Scan:
    """On the lesion's part of the grid that IBSI's "align grid centers" lays over the whole scan."""
    spacing = scan.spacing.copy()
    if settings.spacing:
        spacing[: settings.dimensions] = settings.spacing
    size = np.ceil(np.round(scan.size * scan.spacing / spacing, 6)).astype(int)
    origin = (scan.spacing * (scan.size - 1) - spacing * (size - 1)) / 2 - scan.start * scan.spacing
    box = box_of(scan.mask)
    edges = np.array([starts(box) - 1, [side.stop for side in box]]) * scan.spacing
    spare = np.ceil(_reach(settings, spacing[0]) / spacing) + 2 * settings.perturb
    low = np.maximum(np.ceil((edges[0] - origin) / spacing) - spare, 0)
    high = np.minimum(np.floor((edges[1] - origin) / spacing) + spare + 1, size)
    if np.prod(np.diff(edges, axis=0) / spacing) > MOST_BOX_VOXELS:
        raise Unusable(f"the region spans over {MOST_BOX_VOXELS // 10**6} million voxels; set a larger `spacing`")
    target = origin + low * spacing, spacing, (high - low).astype(int)
    image, mask = (radiomics.interpolate(values, scan.spacing, *target) for values in (scan.image, scan.mask))
    if settings.modality == "ct":
        image = np.rint(image.round(6))  # so that the last bit does not decide a tie
    return Scan(image, mask.round(6) >= 0.5, spacing, low, size)


def _reach(settings: Settings, step: float) -> float:
    """How far outside the region a feature may look, in mm."""
    wavelet = WAVELET_REACH * step * ("wavelet" in settings.filters)
    return max(PEAK_RADIUS, wavelet, *(LOG_CUTOFF * sigma for sigma in settings.log_sigmas))


def _upright(scan: Scan, direction: Array, settings: Settings) -> Scan:
    """So that no feature depends on how a file was stored. In 2-D, the last axis runs across the slices."""
    nearest = np.abs(direction).argmax(axis=0)
    scan = scan.flipped(direction[nearest, range(3)] < 0).reordered(np.argsort(nearest, kind="stable"))
    across = int(np.argmin(scan.size) if scan.size.min() == 1 else np.argmax(scan.spacing))
    if settings.dimensions == 2 and (scan.size[across] == 1 or scan.spacing[across] > 1.5 * scan.spacing[2]):
        return scan.reordered(np.array([*(axis for axis in range(3) if axis != across), across]))
    return scan


def _check_values(image: Array, mask: Array, settings: Settings) -> None:
    values = image[mask]
    if not np.isfinite(values).all():
        raise Unusable("the image has missing values within the region")
    if not np.ptp(values):
        raise Unusable("the image has the same value throughout the region")
    if settings.modality == "ct" and np.ptp(image) < LEAST_HU_RANGE and (values % 1).any():
        raise Unusable("the CT image is not in Hounsfield units; for rescaled images use `modality: mri`")
