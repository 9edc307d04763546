"""DICOM series with RTSTRUCT or SEG masks. We check the geometry and pick the slices, and Z-Rad reads them."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from skimage.measure import points_in_poly

from lesionflow.arrays import Array
from lesionflow.images import radiomics
from lesionflow.images.cases import Unusable, chosen_regions, files_of
from lesionflow.images.grids import OUTSIDE, TOLERANCE, Grid, Region, box_of, starts
from lesionflow.images.headers import MODALITIES, MOST_VOXELS, check_size, dicom_headers, is_slice

UNEVEN = 0.1  # mm
OFF_SLICE = 0.25  # of the distance between slices


class Series:
    def __init__(self, path: str, modality: str) -> None:
        self.modality, slices = modality, _one_series(path, modality)
        self.files, self.tags = list(slices), next(iter(slices.values()))
        frames = sum(int(tags.get("NumberOfFrames") or 1) for tags in slices.values())
        check_size(frames * self.tags.Rows * self.tags.Columns, MOST_VOXELS, "image", "voxels")
        if "PerFrameFunctionalGroupsSequence" not in self.tags:
            self.grid, self.files = _stacked(slices)
        elif modality != "pet":
            raise Unusable("the image is multi-frame (enhanced) DICOM; convert it to NIfTI")
        self.loaded = range(0)
        if modality == "pet":  # its SUV may depend on the time of any slice, and it is small
            self.part = self._load(self.files)
            self.grid = Grid.of(self.part.shape, self.part.spacing, self.part.origin, self.part.direction)
            self.loaded = range(self.grid.size[2])

    def read(self, low: Array, high: Array) -> Array:
        self._cover(low[2], high[2])
        slices = slice(low[2] - self.loaded.start, high[2] - self.loaded.start)
        return np.array(self.part.array.T[low[0] : high[0], low[1] : high[1], slices])

    def region(self, path: str, wanted: Sequence[str], margin: float) -> Region:
        """`margin`, in mm, is how far around it the image will be read."""
        file, tags, outlines = open_mask(path)
        names = chosen_regions(list(outlines), wanted)
        frames = {item.get("ReferencedFrameOfReferenceUID") for item in tags.get("StructureSetROISequence", ())}
        if (frames := (frames | {tags.get("FrameOfReferenceUID")}) - {None, ""}) and (
            self.tags.get("FrameOfReferenceUID") not in {*frames, None, ""}
        ):
            raise Unusable("the mask was drawn on another scan")
        first, last = 0, self.grid.size[2]
        keyword = "ContourData" if tags.Modality == "RTSTRUCT" else "ImagePositionPatient"
        if points := [np.array(part.get(keyword), float).reshape(-1, 3) for name in names for part in outlines[name]]:
            indices = self.grid.indices(np.vstack(points))
            depths = indices[:, 2]
            if not self.grid.holds(indices if tags.Modality == "RTSTRUCT" else indices * [0, 0, 1]):
                raise Unusable(OUTSIDE)
            if np.abs(depths - np.rint(depths)).max() > OFF_SLICE:
                raise Unusable("the mask was drawn on other slices than the image's")
            spare = int(margin / self.grid.spacing[2]) + 3
            first, last = max(round(depths.min()) - spare, 0), min(round(depths.max()) + spare + 1, last)
        self._cover(first, last)
        with tempfile.TemporaryDirectory() as folder:
            if tags.Modality == "RTSTRUCT" and _mark_holes(tags, names, self.grid):
                tags.save_as(file := Path(folder, "structures.dcm"))
            inside = radiomics.dicom_mask(file, names, self.part, self.files[0].parent if not points else None)
        box = box_of(inside)
        return Region(inside[box].T, starts(box)[::-1] + np.array([0, 0, self.loaded.start]), self.grid)

    def _cover(self, first: int, last: int) -> None:
        if first < self.loaded.start or last > self.loaded.stop:
            self.part, self.loaded = self._load(self.files[first:last]), range(first, last)
            if tuple(self.part.shape) != (*self.grid.size[:2], last - first):
                raise Unusable("the series mixes slices of different kinds")

    def _load(self, files: list[Path]) -> Any:
        """Z-Rad reads a whole folder, by its absolute path."""
        with tempfile.TemporaryDirectory() as folder:
            for number, file in enumerate(files):
                Path(folder, f"{number}.dcm").symlink_to(file.resolve())
            return radiomics.read_dicom(folder, self.modality)


def open_mask(path: str) -> tuple[Path, Any, dict[str, list[Any]]]:
    """Its file, its tags, and the parts of each region by name."""
    masks = [found for found in dicom_headers(files_of(path, "mask")) if found[1].get("Modality") in _OUTLINES]
    if len(masks) != 1:
        raise Unusable("the mask is not one RTSTRUCT or SEG file")
    file, tags = masks[0]
    return file, tags, _OUTLINES[tags.Modality](tags)


def _one_series(path: str, modality: str) -> dict[Path, Any]:
    slices = {file: tags for file, tags in dicom_headers(files_of(path, "image")) if is_slice(tags)}
    if named := slices.get(Path(path)):
        slices = {file: tags for file, tags in slices.items() if tags.SeriesInstanceUID == named.SeriesInstanceUID}
    if not (slices := {file: tags for file, tags in slices.items() if MODALITIES[tags.Modality] == modality}):
        raise Unusable(f"the image has no DICOM series of the modality {modality}")
    if len({tags.SeriesInstanceUID for tags in slices.values()}) > 1:
        raise Unusable("the image's folder holds several series; name one file of the series that is meant")
    return slices


def _stacked(slices: dict[Path, Any]) -> tuple[Grid, list[Path]]:
    """The slices' grid, and their files in its order."""
    files, first = list(slices), next(iter(slices.values()))
    if len(files) < 2:
        raise Unusable("the series has only one slice")
    across, down = np.reshape(np.array(first.ImageOrientationPatient, float), (2, 3))
    direction = np.column_stack([across, down, np.cross(across, down)])
    positions = np.array([tags.ImagePositionPatient for tags in slices.values()], float)
    order = np.argsort(positions @ direction[:, 2])
    along = positions[order] @ direction
    gaps = np.diff(along[:, 2])
    if gaps.min() < 1e-3:
        raise Unusable("the series has several images at one position, such as phases or echoes")
    if np.ptp(gaps) > UNEVEN:
        raise Unusable("the series lacks slices, or they are unevenly spaced")
    spacing = [float(first.PixelSpacing[1]), float(first.PixelSpacing[0]), float(gaps.mean())]
    if np.ptp(along[:, :2], axis=0).max() > 5 * TOLERANCE * spacing[0]:
        raise Unusable("the series was taken with a tilted gantry; convert it to NIfTI with the tilt corrected")
    grid = Grid.of([first.Columns, first.Rows, len(files)], spacing, positions[order[0]], direction)
    return grid, [files[place] for place in order]


def _contours(tags: Any) -> dict[str, list[Any]]:
    """By structure, its contours. A marker or an empty structure is no region."""
    names = {item.ROINumber: str(item.ROIName) for item in tags.StructureSetROISequence}
    found: dict[str, list[Any]] = {}
    for item in tags.ROIContourSequence:
        for contour in item.get("ContourSequence", ()):
            if _is_closed(contour):
                found.setdefault(names[item.ReferencedROINumber], []).append(contour)
    return found


def _mark_holes(tags: Any, names: Sequence[str], grid: Grid) -> bool:
    """A contour inside another is a hole, as planning systems write it. Z-Rad cuts out only those marked XOR.

    Returns whether there are any.
    """
    found, wanted = False, {item.ROINumber for item in tags.StructureSetROISequence if str(item.ROIName) in names}
    for item in tags.ROIContourSequence:
        if item.ReferencedROINumber in wanted and "ContourSequence" in item:
            outlines = [(grid.indices(np.array(c.ContourData, float).reshape(-1, 3)), c) for c in item.ContourSequence]
            outlines.sort(key=lambda outline: -_extent(outline[0]))  # a hole is cut after what surrounds it is drawn
            item.ContourSequence = [contour for _, contour in outlines]
            for place, (points, contour) in enumerate(outlines):
                if _is_closed(contour) and any(_is_closed(c) and _surrounds(p, points) for p, c in outlines[:place]):
                    contour.ContourGeometricType, found = "CLOSEDPLANAR_XOR", True
    return found


def _is_closed(contour: Any) -> bool:
    return "PLANAR" in contour.ContourGeometricType and "OPEN" not in contour.ContourGeometricType


def _extent(points: Array) -> float:
    return float(np.ptp(points[:, :2], axis=0).prod())


def _surrounds(outer: Array, inner: Array) -> bool:
    on_one_slice = round(outer[0, 2]) == round(inner[0, 2])
    return on_one_slice and _extent(inner) < _extent(outer) and bool(points_in_poly(inner[:, :2], outer[:, :2]).all())


def _frames(tags: Any) -> dict[str, list[Any]]:
    """By segment, each frame's position, if the file gives them."""
    if tags.get("SegmentationType") != "BINARY":
        raise Unusable("the SEG file is not a binary one")
    names = {item.SegmentNumber: str(item.SegmentLabel) for item in tags.SegmentSequence}
    found: dict[str, list[Any]] = {name: [] for name in names.values()}
    for frame in tags.PerFrameFunctionalGroupsSequence:
        name = names[frame.SegmentIdentificationSequence[0].ReferencedSegmentNumber]
        found[name] += frame.get("PlanePositionSequence", [])
    return found


_OUTLINES = {"RTSTRUCT": _contours, "SEG": _frames}
