"""How images are measured, with nothing left open."""

from dataclasses import dataclass
from typing import Any

DEFAULTS: dict[str, dict[str, Any]] = {
    "ct": {"spacing": 1.0, "bin_width": 25.0, "intensity_range": (-1000.0, None)},
    "pet": {"spacing": 3.0, "bin_width": 0.25, "intensity_range": (0.0, None)},
    "mri": {"spacing": 1.0, "bin_count": 32},
    "photo": {"bin_count": 32},
}
UNITS = {"ct": "HU", "pet": "SUV", "mri": "units"}
LOG_SIGMAS = (1.0, 2.0, 3.0)  # in voxels of the common spacing
LOG_CUTOFF = 4  # sigmas
WAVELET = "coif1"
FILTERED_BINS = 32
IVH_BINS, IVH_SUV = 1000, 0.1
PHOTO_DIAMETER = 160  # pixels across each lesion, whatever the camera
PHOTO_NUDGE = 3  # pixels, by which a second mask is shifted and grown
SKIN_BAND = (0.05, 0.25)  # from the lesion's edge, in diameters
THICK_SLICE, THICK_RATIO = 4.0, 3.0  # in mm, and in pixel widths: a thick slice is at least both


@dataclass(frozen=True)
class Settings:
    """The keys of `data.images` that a case's features depend on."""

    modality: str
    spacing: float | None = None  # None keeps each scan's own
    dimensions: int = 2
    bin_width: float | None = None
    bin_count: int | None = None
    intensity_range: tuple[float, float | None] | None = None
    aggregation: str = "averaged"
    filters: tuple[str, ...] = ()
    log_sigmas: tuple[float, ...] = ()
    resample_mask: bool = False
    perturb: bool = False
