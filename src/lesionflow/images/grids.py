"""Where voxels lie in the patient, and whether a mask's are an image's. Axes are in the order x, y, z."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import ndimage

from lesionflow.arrays import Array
from lesionflow.images.cases import Unusable

TOLERANCE = 0.1  # of a voxel, anywhere in the mask: headers are rounded
OUTSIDE = "the mask reaches outside the image"


@dataclass(frozen=True)
class Grid:
    size: Array
    spacing: Array
    origin: Array
    direction: Array  # a column for each axis

    @classmethod
    def of(cls, size: Any, spacing: Any, origin: Any, direction: Any) -> Self:
        return cls(np.array(size), np.array(spacing), np.array(origin), np.reshape(direction, (3, 3)))

    def points(self, indices: Array) -> Array:
        return np.asarray(self.origin + (indices * self.spacing) @ self.direction.T)

    def indices(self, points: Array) -> Array:
        return np.asarray((points - self.origin) @ np.linalg.inv(self.direction).T / self.spacing)

    def holds(self, indices: Array) -> bool:
        return bool(((indices >= -0.5 - TOLERANCE) & (indices <= self.size - 0.5 + TOLERANCE)).all())


class Region(NamedTuple):
    inside: Array  # the box around it
    start: Array  # where that box begins in the grid
    grid: Grid  # the whole mask's


def box_of(inside: Array) -> tuple[slice, ...]:
    """Around all that is not 0. Each axis narrows the search for the next."""
    box: list[slice] = []
    for axis in range(inside.ndim):
        others = tuple(other for other in range(inside.ndim) if other != axis)
        if not len(found := np.flatnonzero(inside[tuple(box)].any(axis=others))):
            raise Unusable("the mask is empty")
        box.append(slice(int(found[0]), int(found[-1]) + 1))
    return tuple(box)


def starts(box: tuple[slice, ...]) -> Array:
    return np.array([side.start for side in box])


def on_grid(region: Region, grid: Grid, may_resample: bool) -> Region:
    """A mask may be cropped, or stored along other axes. Anything more takes the user's word."""
    own = region.grid
    shift = grid.indices(own.origin)
    steps = (grid.indices(own.points(np.eye(3))) - shift).T
    if not may_resample:
        _require_same_voxels(own, grid, steps, shift)
    if not grid.holds((np.argwhere(region.inside) + region.start) @ steps.T + shift):
        raise Unusable(OUTSIDE)
    corners = (_corners(np.array(region.inside.shape) + 1) - 0.5 + region.start) @ steps.T + shift
    low = np.maximum(np.floor(corners.min(axis=0)), 0).astype(int)
    high = np.minimum(np.ceil(corners.max(axis=0)) + 1, grid.size).astype(int)
    back = np.linalg.inv(steps)
    offset = back @ (low - shift) - region.start
    inside = ndimage.affine_transform(region.inside, back, offset, tuple(high - low), order=0, mode="grid-constant")
    box = box_of(inside)
    return Region(inside[box], low + starts(box), grid)


def _require_same_voxels(own: Grid, grid: Grid, steps: Array, shift: Array) -> None:
    remedy = "; if that is meant, set `resample_mask: true`"
    whole = np.rint(steps)
    if (np.abs(whole).sum(axis=0) != 1).any() or (np.abs(steps - whole) @ own.size > TOLERANCE).any():
        if np.allclose(np.sort(own.spacing), np.sort(grid.spacing), rtol=TOLERANCE / own.size.max()):
            raise Unusable(f"the mask is tilted against the image{remedy}")
        sizes = [" x ".join(f"{side:.4g}" for side in each.spacing) for each in (own, grid)]
        raise Unusable(f"the mask has another voxel size than the image{remedy}", "{} mm against {} mm".format(*sizes))
    same_size = (np.abs(whole) @ own.size == grid.size).all()
    displaced = same_size and not grid.holds(_corners(own.size) @ steps.T + shift)
    if displaced or np.abs(shift - np.rint(shift)).max() > TOLERANCE:
        raise Unusable(f"the mask is shifted against the image{remedy}")


def _corners(size: Array) -> Array:
    return np.asarray(np.array(list(product((0, 1), repeat=3))) * (size - 1))
