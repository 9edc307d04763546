"""The simulated CT scans of `example:simulated_images`. They are made up, and say nothing of patients."""

import os
from pathlib import Path

import numpy as np

from lesionflow.arrays import Array
from lesionflow.images import require_libraries

EXAMPLE = "simulated_images"
FOLDER = Path("results/.simulated_images")
CASES = 60
SHAPE, SPACING = (20, 48, 48), (2.0, 0.8, 0.8)  # z, y, x


def simulated_scan(seed: int, malignant: bool) -> tuple[Array, Array]:
    """A nodule in soft tissue, and its mask. Malignant ones tend to be larger, more lobed and more mottled."""
    from scipy import ndimage

    random = np.random.default_rng(seed)

    def blotches(millimetres: float) -> Array:
        field = ndimage.gaussian_filter(random.normal(size=SHAPE), millimetres / np.array(SPACING))
        return np.asarray(field / field.std())

    offsets = (np.indices(SHAPE).T - np.array(SHAPE) / 2) * SPACING * random.uniform(0.85, 1.15, 3)
    radius = random.uniform(5, 9) + malignant
    lobes = random.uniform(0.03, 0.12) + 0.04 * malignant
    mask = radius * (1 + lobes * blotches(3)) > np.linalg.norm(offsets, axis=-1).T
    mottling = (random.uniform(5, 25) + 12 * malignant) * blotches(1.5)
    image = ndimage.gaussian_filter(mask * (random.normal(80, 10) + mottling), 0.5) + random.normal(20, 10, SHAPE)
    return image.round().astype(np.int16), mask.astype(np.uint8)


def write_example() -> list[list[str]]:
    """Writes the files that are not there yet. Returns each case's id, diagnosis, image and mask."""
    require_libraries()
    rows = []
    for number in range(1, CASES + 1):
        name, malignant = f"simulated{number:02}", number % 2 == 0
        paths = [FOLDER / f"{name}_{kind}.nii.gz" for kind in ("ct", "mask")]
        if not all(path.exists() for path in paths):
            for path, values in zip(paths, simulated_scan(number, malignant), strict=True):
                _write(values, path)
        rows.append([name, "malignant" if malignant else "benign", *map(str, paths)])
    return rows


def _write(values: Array, path: Path) -> None:
    import SimpleITK as sitk

    image, partial = sitk.GetImageFromArray(values), path.with_name(f".{os.getpid()}.{path.name}")
    image.SetSpacing(SPACING[::-1])
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, str(partial))
    partial.replace(path)
