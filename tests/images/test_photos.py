import math

import numpy as np
import pytest
from PIL import Image, ImageOps
from skimage.color import rgb2lab

from lesionflow.images import SIZE
from tests.images.samples import measured, save_photo


def features(*paths, **keys):
    found = measured(*paths, "photo", **keys)
    assert found.cause == ""
    return found.features


def test_an_oval_has_the_values_of_its_geometry_and_colours(tmp_path):
    found = features(*save_photo(tmp_path))
    assert 10 ** found[SIZE] == pytest.approx(math.pi * 70 * 50 / (320 * 240), rel=0.01)
    assert found["morph_eccentricity"] == pytest.approx(math.sqrt(1 - (50 / 70) ** 2), abs=0.01)
    assert max(found["morph_asymmetry_long_axis"], found["morph_asymmetry_short_axis"]) < 0.02
    lesion, skin = rgb2lab(np.array([[120, 80, 60], [220, 170, 150]], np.uint8))
    colour = [found[f"{name}_stat_median"] for name in ("lightness", "redness", "yellowness")]
    assert colour == pytest.approx(lesion - skin, abs=0.7)


def test_a_bitten_lesion_is_asymmetric_and_a_faint_one_has_a_soft_border(tmp_path):
    oval, bitten = features(*save_photo(tmp_path)), features(*save_photo(tmp_path, bitten=True))
    assert bitten["morph_asymmetry_long_axis"] > 0.1 and bitten["morph_compactness"] > 1.2 * oval["morph_compactness"]
    assert features(*save_photo(tmp_path, lesion=(200, 150, 130)))["border_stat_mean"] < oval["border_stat_mean"] / 3


def test_the_cameras_resolution_hardly_matters(tmp_path):
    small, large = features(*save_photo(tmp_path / "small")), features(*save_photo(tmp_path / "large", scale=4))
    for name in SIZE, "morph_compactness", "contrast_stat_mean", "border_stat_mean":
        assert large[name] == pytest.approx(small[name], rel=0.1), name
    mixed = tmp_path / "large/photo.png", tmp_path / "small/mask.png"
    assert "another size" in measured(*mixed, "photo").cause
    assert features(*mixed, resample_mask=True)["contrast_stat_mean"] == pytest.approx(
        small["contrast_stat_mean"], 0.02
    )


def test_masks_of_any_kind_and_turned_photographs(tmp_path):
    photo, mask = save_photo(tmp_path, bitten=True)
    expected, inside = features(photo, mask), Image.open(mask)
    painted = Image.new("RGBA", inside.size, (255, 0, 0))
    painted.putalpha(inside)
    for kind in inside.convert("1"), inside.point(lambda value: value // 255), inside.convert("RGB"), painted:
        kind.save(tmp_path / "other.png")
        assert features(photo, tmp_path / "other.png") == expected
    inside.save(tmp_path / "lossy.jpg")
    assert features(photo, tmp_path / "lossy.jpg")[SIZE] == pytest.approx(expected[SIZE], abs=0.001)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(photo).rotate(90, expand=True).save(tmp_path / "sideways.png", exif=exif)
    assert features(tmp_path / "sideways.png", mask) == expected


def test_what_is_no_mask_is_refused(tmp_path):
    photo, mask = save_photo(tmp_path)
    ImageOps.invert(Image.open(mask)).save(tmp_path / "inverted.png")
    assert "has to be white" in measured(photo, tmp_path / "inverted.png", "photo").cause
    assert measured(mask, photo, "photo").cause
    assert "modality: photo" in measured(photo, mask, "ct").cause
    photo.write_bytes(photo.read_bytes()[:500])
    assert "damaged" in measured(photo, mask, "photo").cause
