"""How the images were measured, in IBSI's terms."""

from typing import Any

from lesionflow.images import settings
from lesionflow.report.formatting import joined

MODALITIES = {"ct": "CT", "mri": "MRI", "pet": "PET"}
TEXTURES = (
    "grey level co-occurrence, run length, size zone and distance zone, neighbourhood grey tone difference and "
    "neighbouring grey level dependence"
)
AGGREGATIONS = {
    (3, "averaged"): "in 3D, averaging over the 13 directions",
    (3, "merged"): "in 3D, merging the 13 directions",
    (2, "averaged"): "in 2D, averaging over slices and the 4 directions",
    (2, "merged"): "within slices, merging slices and the 4 directions (2.5D)",
}


def describe_images(entries: list[dict[str, Any]], versions: dict[str, str]) -> list[str]:
    sentences = []
    for entry in entries:
        sentences += _photo(entry, versions) if entry["modality"] == "photo" else _scan(entry, versions)
        if "min_icc" in entry:
            by = f"{settings.PHOTO_NUDGE} pixels" if entry["modality"] == "photo" else "one voxel within the slice"
            sentences.append(f"For a second measurement of all but size, each mask was shifted and then grown by {by}.")
    return sentences


def _scan(entry: dict[str, Any], versions: dict[str, str]) -> list[str]:
    modality, flat, unit = entry["modality"], entry["dimensions"] == 2, settings.UNITS[entry["modality"]]
    scans = f"The {MODALITIES[modality]} images" + f" ({entry.get('name')})" * ("name" in entry)
    sentences = [
        f"{scans} were measured with Z-Rad {versions['z-rad']}, as defined by the Image Biomarker Standardisation "
        "Initiative (IBSI)."
    ]
    if modality == "pet":
        sentences.append("DICOM series were converted to SUV by body weight, and other files taken to be in SUV.")
    if entry["resample_mask"]:
        sentences.append("Masks on another grid were first brought to their image's by nearest neighbours.")
    grid = "They were not interpolated"
    if (spacing := entry["spacing"]) != "original":
        to = (
            f"bilinearly to {spacing:g} mm pixels within slices"
            if flat
            else f"trilinearly to {spacing:g} mm cubic voxels"
        )
        grid = f"Images and masks were interpolated {to}, with grid centres aligned and a mask threshold of 0.5"
    sentences.append(
        grid + {"ct": "; HU were rounded.", "mri": "; intensities were not normalised."}.get(modality, ".")
    )
    low, high = entry.get("intensity_range", (None, None))
    if low is not None:
        bounds = f"{low:g} {unit} and above" if high is None else f"{low:g} to {high:g} {unit}"
        sentences.append(f"The intensity mask was re-segmented to {bounds}.")
    bins = f"a fixed bin number of {entry.get('bin_count')}"
    if "bin_width" in entry:
        bins = f"a fixed bin size of {entry['bin_width']:g} {unit} from {low:g} {unit}"
    histogram = "steps of 1 HU" if modality == "ct" else f"{settings.IVH_BINS:,} bins"
    if modality == "pet" and "bin_width" in entry:
        histogram = f"bins of {settings.IVH_SUV:g} SUV"
    return [
        *sentences,
        f"Discretisation used {bins}, and the intensity-volume histogram {histogram}.",
        "The features were the logarithm of the volume and the morphological, local intensity, statistical, intensity "
        f"histogram, intensity-volume histogram, {TEXTURES} families.",
        f"Texture was computed at a distance of one voxel {AGGREGATIONS[entry['dimensions'], entry['aggregation']]}.",
        *_filters(entry),
    ]


def _filters(entry: dict[str, Any]) -> list[str]:
    filters = []
    if sigmas := entry.get("log_sigmas"):
        scales = joined(f"{sigma:g}" for sigma in sigmas)
        filters.append(f"Laplacian of Gaussian filters (sigma {scales} mm, cut off at {settings.LOG_CUTOFF} sigma)")
    if "wavelet" in entry.get("filters", ()):
        filters.append(f"the {2 ** entry['dimensions']} first-level bands of an undecimated {settings.WAVELET} wavelet")
    return [
        f"Statistical, histogram and texture features were also taken from the {entry['dimensions']}D responses of "
        f"{joined(filters)}, with mirror padding and a fixed bin number of {settings.FILTERED_BINS}."
    ] * bool(filters)


def _photo(entry: dict[str, Any], versions: dict[str, str]) -> list[str]:
    (near, far), name = settings.SKIN_BAND, f" ({entry.get('name')})" * ("name" in entry)
    return [
        f"Each photograph{name} was scaled so that its lesion had the "
        f"area of a circle {settings.PHOTO_DIAMETER} pixels across, and converted from sRGB to CIELAB with "
        f"scikit-image {versions['scikit-image']}.",
        "The features were the logarithm of the lesion's share of the picture, its shape, the asymmetry of shape and "
        "colour about its principal axes, the colour gradient at its border, and its colour less the median of the "
        f"skin between {near:g} and {far:g} diameters from its edge.",
        f"Texture of L* ({TEXTURES}) was computed with Z-Rad {versions['z-rad']} as defined by the Image Biomarker "
        f"Standardisation Initiative (IBSI), with a fixed bin number of {entry['bin_count']}, averaging over 4 "
        "directions.",
    ]
