import math
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from zrad import preprocessing as steps
from zrad.filtering import LoG
from zrad.image import Image
from zrad.radiomics import Radiomics

from lesionflow.images import SIZE
from tests.images import samples
from tests.images.samples import measured, nodule, save, volume

IMAGE, MASK = nodule()


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("image.nii.gz", IMAGE), save("mask.nii.gz", MASK)


def same(found, expected):
    assert found.cause == "" and len(found.features) == 170
    assert found.features == pytest.approx(expected.features, rel=1e-6)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_the_crop_gives_what_the_library_does_on_the_whole_scan(dimensions):
    spacing = (0.75, 0.75, 2.0)
    image, mask = (np.roll(values, (3, -9, 6), (0, 1, 2)) for values in nodule(shape=(27, 81, 77), spacing=spacing))
    paths = save("large.nii", image, spacing=spacing), save("in_large.nii", mask, spacing=spacing)
    keys = {"spacing": 1.7, "aggregation": "averaged", "filters": ["log"], "log_sigmas": [2]}
    found = measured(*paths, modality="mri", dimensions=dimensions, **keys)

    whole, grid = Image.from_nifti(paths[0]), (1.7, 1.7, 1.7 if dimensions == 3 else 2.0)
    scan = steps.ImageResampler(grid).apply(whole)
    inside = steps.MaskResampler(grid, "linear").apply(Image.from_nifti_mask(paths[1], whole))
    for prefix, response in ("", None), ("log_2mm_", LoG("reflect", 2.0, 4, f"{dimensions}D").apply(scan)):
        roi = steps.IntensityMaskBuilder().apply(steps.RoiData(scan, response, inside))
        roi = steps.TextureDiscretizer(number_of_bins=32).apply(roi)
        roi = steps.IVHIntensityDiscretizer("fixed_bin_number", number_of_bins=1000).apply(roi)
        expected = Radiomics(f"{dimensions}D").extract_features(roi, families=["glcm", "gldzm"] if prefix else "all")
        assert len(expected) == (41 if prefix else 169)
        assert {name: found.features[prefix + name] for name in expected} == pytest.approx(expected, rel=1e-6)


def test_ct_bins_start_at_one_value_for_every_case():
    found = measured("image.nii.gz", "mask.nii.gz", spacing="original").features
    assert found["ih_min"] == (IMAGE[MASK > 0].min() + 1000) // 25 + 1
    assert found["stat_mean"] == pytest.approx(IMAGE[MASK > 0].mean())
    assert found[SIZE] == pytest.approx(math.log10(MASK.sum() * math.prod(samples.SPACING)))


def test_how_files_are_stored_makes_no_difference():
    expected = measured("image.nii.gz", "mask.nii.gz")
    same(measured(save("i.nrrd", IMAGE), save("m.mha", MASK * 255)), expected)
    same(measured("image.nii.gz", save("cropped.nrrd", volume(MASK)[3:-2, 4:, 1:])), expected)
    same(measured(save("turned.nii", sitk.DICOMOrient(volume(IMAGE), "ASR")), "mask.nii.gz"), expected)


def test_2d_follows_the_slices_as_they_were_taken():
    axial, coronal = volume(IMAGE, (0.8, 0.8, 5)), volume(IMAGE, (0.8, 0.8, 5))
    coronal.SetDirection([1, 0, 0, 0, 0, 1, 0, 1, 0])
    found = []
    for image in axial, coronal:
        (mask := volume(MASK)).CopyInformation(image)
        found.append(measured(save("i.nii", image), save("m.nii", mask), dimensions=2))
    same(*found)


def test_a_label_or_a_segments_name_picks_the_region():
    labels = MASK * 2
    labels[:3, :4, :4] = 1
    segments = volume(labels)
    segments["Segment0_Name"], segments["Segment0_LabelValue"] = "Tumour", "2"
    save("two.seg.nrrd", segments)
    assert "several regions" in measured("image.nii.gz", "two.seg.nrrd").cause
    assert measured("image.nii.gz", "two.seg.nrrd", region=["3"]).detail == "it has '1', '2'"
    for region in "2", "tumour":
        same(measured("image.nii.gz", "two.seg.nrrd", region=[region]), measured("image.nii.gz", "mask.nii.gz"))


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        (volume(MASK, spacing=(1, 1, 2)), "another voxel size"),
        (volume(MASK, origin=(-8.4, 20, 30)), "shifted"),
        (volume(MASK[:-1], origin=(-9.7, 20, 30)), "shifted"),
        (volume(MASK[:-1], origin=(-10, 20, 40)), "outside the image"),
        (volume(0 * MASK), "empty"),
        (volume(MASK * 0.7), "fractions"),
        (volume(np.pad(np.ones((1, 1, 2), np.uint8), ((5, 6), (9, 16), (9, 17)))), "under 3 voxels"),
        (sitk.JoinSeries([volume(MASK)] * 2), "not one 3-D volume"),
    ],
)
def test_a_mask_that_does_not_fit_is_refused(mask, cause):
    assert cause in measured("image.nii.gz", save("bad.nii.gz", mask)).cause


def test_a_mask_on_another_grid_is_resampled_if_the_user_says_so():
    fine = save("fine.nii", MASK.repeat(2, axis=2), spacing=(0.4, 0.8, 2), origin=(-10.2, 20, 30))
    same(measured("image.nii.gz", fine, resample_mask=True), measured("image.nii.gz", "mask.nii.gz"))


@pytest.mark.parametrize(
    ("image", "modality", "cause"),
    [
        (0 * IMAGE, "ct", "same value"),
        (IMAGE / 1000, "ct", "Hounsfield"),
        (IMAGE - 1000, "ct", "intensity_range"),
        (IMAGE + 9000, "pet", "SUV"),
    ],
)
def test_impossible_intensities_are_refused(image, modality, cause):
    assert cause in measured(save("bad.nii", image), "mask.nii.gz", modality, spacing=1).cause


@pytest.mark.parametrize("name", ["cut.nii", "cut.nii.gz", "cut.nrrd"])
def test_a_file_that_is_cut_short_is_refused(name):
    content = Path(save(name, IMAGE)).read_bytes()
    Path(name).write_bytes(content[: len(content) // 2])
    assert measured(name, "mask.nii.gz").cause.startswith(("the image is cut short", "the image is damaged"))


def test_a_huge_image_is_refused_from_its_header():
    Path("huge.nrrd").write_text(
        "NRRD0004\ntype: short\ndimension: 3\nsizes: 4000 4000 4000\nendian: little\nencoding: raw\n\n"
    )
    assert "too large" in measured("huge.nrrd", "mask.nii.gz").cause


def test_one_slice_a_ball_and_one_bin_are_still_measured():
    one = MASK * (np.arange(len(MASK)) == 6)[:, None, None].astype(np.uint8)
    flat = measured("image.nii.gz", save("one.nii", one), dimensions=2, spacing="original").features
    assert len(flat) == 170 and np.isfinite(list(flat.values())).all()
    assert flat["morph_vol_approx"] == pytest.approx(one.sum() * math.prod(samples.SPACING))

    ball = (np.linalg.norm(np.indices((15, 15, 15)) - 7, axis=0) < 5).astype(np.uint8)
    faint = np.random.default_rng(0).integers(1, 9, ball.shape, np.int16)
    found = measured(save("faint.nii", faint, spacing=(1, 1, 1)), save("ball.nii", ball, spacing=(1, 1, 1))).features
    assert found["morph_pca_flatness"] == pytest.approx(1) and found["szm_gl_var_3D"] == 0
    assert "cm_corr_3D_avg" not in found  # undefined, with one grey level


def test_wavelets_add_a_set_for_each_band():
    found = measured("image.nii.gz", "mask.nii.gz", dimensions=2, aggregation="merged", filters=["wavelet"]).features
    assert {name.split("_")[1] for name in found if name.startswith("wavelet")} == {"LL", "LH", "HL", "HH"}
    assert abs(found["wavelet_HH_stat_mean"]) < 50 < -found["wavelet_LL_stat_mean"]


def test_dicom_agrees_with_nifti():
    image, mask = nodule(shape=(40, 26, 28))
    series, expected = samples.save_series("dicom", image), measured(save("i.nii", image), save("m.nii", mask))
    same(measured(series, "m.nii"), expected)
    same(measured(series, samples.save_segmentation("dicom/seg.dcm", mask)), expected)

    box = np.s_[18:22, 8:15, 9:18]
    structures = samples.save_structures("rs.dcm", {"Body": np.s_[0:40, 1:25, 1:27], "GTV-1": box})
    mask[:], mask[box] = 0, 1
    same(measured(series, structures, region=["gtv*"]), measured("i.nii", save("box.nii", mask)))
    assert measured(series, structures).detail == "it has 'Body', 'GTV-1'"


def test_a_contour_inside_another_is_a_hole():
    image, mask = nodule(shape=(40, 26, 28))
    boxes = {"hole": np.s_[19:21, 9:15, 10:17], "GTV": np.s_[18:22, 6:18, 7:20], "island": np.s_[19:20, 11:13, 12:15]}
    tags = pydicom.dcmread(samples.save_structures("rs.dcm", boxes))
    hole, outer, island = tags.ROIContourSequence
    outer.ContourSequence = [*hole.ContourSequence, *island.ContourSequence, *outer.ContourSequence]
    tags.save_as("rs.dcm")
    mask[:], mask[boxes["GTV"]], mask[boxes["hole"]], mask[boxes["island"]] = 0, 1, 0, 1
    expected = measured(save("i.nii", image), save("m.nii", mask))
    same(measured(samples.save_series("dicom", image), "rs.dcm", region=["GTV"]), expected)


def test_dicom_that_does_not_fit_is_refused():
    series, box = samples.save_series("dicom", IMAGE), np.s_[4:8, 8:15, 9:18]
    assert "another scan" in measured(series, samples.save_structures("a", {"GTV": box}, frame="1.2.3")).cause
    assert "outside" in measured(series, samples.save_structures("b", {"GTV": np.s_[9:14, 8:15, 9:18]})).cause
    assert "modality mri" in measured(series, "mask.nii.gz", "mri").cause
    samples.save_series("dicom", IMAGE + 100, stem="other")
    assert "several series" in measured(series, "mask.nii.gz").cause
    same(measured("dicom/slice3", "mask.nii.gz"), measured("image.nii.gz", "mask.nii.gz"))
    Path("dicom/slice4").unlink()
    assert "lacks slices" in measured("dicom/slice3", "mask.nii.gz").cause
