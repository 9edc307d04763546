"""Asymmetry, border, colour and texture of a skin lesion. docs/images.md defines each."""

import math

import numpy as np
from scipy import ndimage
from skimage import color, measure

from lesionflow.arrays import Array
from lesionflow.images import SIZE, radiomics
from lesionflow.images.cases import Unusable
from lesionflow.images.photos import FEWEST_PIXELS, Photo
from lesionflow.images.settings import PHOTO_DIAMETER, SKIN_BAND, Settings

CHANNELS = ("lightness", "redness", "yellowness")  # CIELAB's L*, a* and b*
STATISTICS = ("mean", "var", "skew", "kurt", "median", "p10", "p90", "iqr")
DARKEST_SKIN = 10  # L*; below it is the black frame of a dermatoscope
EDGE = 2  # pixels: the scale and the half width at which the border is measured


def photo_features(photo: Photo, masks: list[Array], settings: Settings) -> list[dict[str, float]]:
    """For each of the masks."""
    lab = color.rgb2lab(photo.rgb)
    if not np.ptp(lab[photo.mask], axis=0).any():
        raise Unusable("the image has the same value throughout the region")
    slopes = np.sqrt(sum(ndimage.gaussian_gradient_magnitude(lab[..., c], EDGE) ** 2 for c in range(3)))
    found = []
    for mask in masks:
        share = photo.share * mask.sum() / photo.mask.sum()
        outside, inside = ndimage.distance_transform_edt(~mask), ndimage.distance_transform_edt(mask)
        differences = lab - _skin(lab, outside)
        features = {SIZE: math.log10(share)} | _shape(mask, inside) | _asymmetry(mask, differences)
        features |= _summary("border", slopes[inside + outside <= EDGE]) | _colour(differences, mask, inside)
        textures = radiomics.picture_textures(lab[..., 0], mask, settings)
        found.append({name: float(value) for name, value in (features | textures).items()})
    return found


def _skin(lab: Array, distance: Array) -> Array:
    near, far = (PHOTO_DIAMETER * share for share in SKIN_BAND)
    lit = lab[..., 0] > DARKEST_SKIN
    for band in (distance > near) & (distance <= far) & lit, (distance > 0) & lit:
        if band.sum() >= FEWEST_PIXELS:
            return np.asarray(np.median(lab[band], axis=0))
    raise Unusable("the photograph shows no skin around the lesion")


def _shape(mask: Array, depth: Array) -> dict[str, float]:
    (region,) = measure.regionprops(mask.astype(np.uint8))
    radii = np.linalg.norm(np.argwhere(mask & (depth <= 1)) - region.centroid, axis=1)
    return {
        "morph_compactness": region.perimeter_crofton**2 / (4 * math.pi * region.area),
        "morph_solidity": region.solidity,
        "morph_eccentricity": region.eccentricity,
        "morph_longest_diameter_ratio": region.feret_diameter_max / region.equivalent_diameter_area,
        "morph_radius_variation": radii.std() / radii.mean(),
    }


def _asymmetry(mask: Array, differences: Array) -> dict[str, float]:
    """The lesion against its mirror image in each of its two principal axes."""
    points = np.argwhere(mask)
    centred = points - points.mean(axis=0)
    smooth, features = ndimage.gaussian_filter(differences, (EDGE, EDGE, 0)), {}
    for name, normal in zip(("long", "short"), np.linalg.eigh(centred.T @ centred)[1].T, strict=True):
        mirrored = np.rint(points - 2 * np.outer(centred @ normal, normal)).astype(int)
        shared = ((mirrored >= 0) & (mirrored < mask.shape)).all(axis=1)
        shared[shared] = mask[tuple(mirrored[shared].T)]
        apart = np.linalg.norm(smooth[tuple(points[shared].T)] - smooth[tuple(mirrored[shared].T)], axis=1)
        features[f"morph_asymmetry_{name}_axis"] = 1 - shared.mean()
        features[f"colour_morph_asymmetry_{name}_axis"] = apart.mean() if len(apart) else math.nan
    return features


def _colour(differences: Array, mask: Array, depth: Array) -> dict[str, float]:
    own, core = differences[mask], depth[mask] > np.median(depth[mask])
    features = _summary("contrast", np.linalg.norm(own, axis=1))
    features |= _summary("variegation", np.linalg.norm(own - np.median(own, axis=0), axis=1))
    for name, values in zip(CHANNELS, own.T, strict=True):
        features |= _summary(name, values) | {f"{name}_stat_core_less_rim": values[core].mean() - values[~core].mean()}
    return features


def _summary(prefix: str, values: Array) -> dict[str, float]:
    found = radiomics.statistics(values)
    return {f"{prefix}_stat_{name}": found[f"stat_{name}"] for name in STATISTICS}
