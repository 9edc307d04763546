"""NIfTI, NRRD and MHA files."""

import gzip
import math
import os
from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk

from lesionflow.arrays import Array
from lesionflow.images.cases import Unusable, chosen_regions
from lesionflow.images.grids import Grid, Region, box_of, starts
from lesionflow.images.headers import open_volume
from lesionflow.recipe import matches


class Volume:
    def __init__(self, path: str, role: str) -> None:
        self.reader = reader = open_volume(path, role)
        self.grid = Grid.of(reader.GetSize(), reader.GetSpacing(), reader.GetOrigin(), reader.GetDirection())
        if reader.HasMetaDataKey("vox_offset") and not self._is_whole(path):
            raise Unusable(f"the {role} is cut short, as by a copy that did not finish")

    def read(self, low: Array, high: Array) -> Array:
        self.reader.SetExtractIndex(low.tolist())
        self.reader.SetExtractSize((high - low).tolist())
        return np.asarray(sitk.GetArrayFromImage(self.reader.Execute()).T)

    def region(self, wanted: Sequence[str]) -> Region:
        values, box, names = self.labels()
        named = [label for name, label in self._segments().items() if matches(name, list(wanted))]
        inside = np.isin(values, [names[name] for name in chosen_regions(list(names), [*wanted, *named])])
        inner = box_of(inside)
        return Region(inside[inner].T, (starts(box) + starts(inner))[::-1], self.grid)

    def labels(self) -> tuple[Array, tuple[slice, ...], dict[str, float]]:
        """Of a mask: its values within the box around all its regions, that box, and the labels by their spelling."""
        whole = self.reader.Execute()
        view = sitk.GetArrayViewFromImage(whole)
        box = box_of(view)
        values = np.array(view[box])
        labels = np.unique(values[values != 0])
        if (labels != np.rint(labels)).any():
            raise Unusable("the mask holds fractions, as a probability map or an image does")
        return values, box, {f"{label:.0f}": label for label in labels.tolist()}

    def _segments(self) -> dict[str, str]:
        """3D Slicer's names, with their labels."""
        keys, value = self.reader.GetMetaDataKeys(), self.reader.GetMetaData
        stems = [key.removesuffix("_LabelValue") for key in keys if key.endswith("_LabelValue")]
        return {value(f"{stem}_Name"): value(f"{stem}_LabelValue") for stem in stems if f"{stem}_Name" in keys}

    def _is_whole(self, path: str) -> bool:
        """ITK fills in what a NIfTI file lacks, and says nothing."""
        value = self.reader.GetMetaData
        needed = int(float(value("vox_offset"))) + math.prod(self.reader.GetSize()) * int(value("bitpix")) // 8
        if not path.lower().endswith(".gz"):
            return os.path.getsize(path) >= needed
        with open(path, "rb") as file:
            file.seek(-4, os.SEEK_END)
            if int.from_bytes(file.read(), "little") == needed % 2**32:  # gzip ends with its length
                return True
        try:
            with gzip.open(path) as unpacked:
                return unpacked.seek(needed) == needed
        except EOFError:
            return False
