"""A small picture of a mask's outline over its image. It is made from pixels alone, so it carries no tag."""

import io

import numpy as np
from PIL import Image
from scipy import ndimage

from lesionflow.arrays import Array

SIDE = 160
OUTLINE = (0, 255, 90)


def slice_picture(image: Array, mask: Array, spacing: Array) -> bytes:
    """Of the slice in which the region is largest."""
    largest = mask.sum(axis=(0, 1)).argmax()
    values = image[..., largest].T
    low, high = np.percentile(values, [1, 99.5])
    grey = np.clip((values - low) / (high - low or 1), 0, 1) * 255
    return picture(grey.astype(np.uint8), mask[..., largest].T, spacing[0] / spacing[1])


def picture(pixels: Array, mask: Array, pixel_aspect: float = 1) -> bytes:
    sides = np.array([mask.shape[1] * pixel_aspect, mask.shape[0]])
    width, height = np.maximum(np.rint(SIDE * sides / sides.max()), 1).astype(int).tolist()
    shown = np.array(Image.fromarray(pixels).resize((width, height), Image.Resampling.BILINEAR).convert("RGB"))
    inside = np.asarray(Image.fromarray(mask * np.uint8(255)).resize((width, height), Image.Resampling.NEAREST)) > 0
    shown[ndimage.binary_dilation(inside) & ~inside] = OUTLINE
    file = io.BytesIO()
    Image.fromarray(shown).save(file, "JPEG", quality=85, subsampling=0)
    return file.getvalue()
