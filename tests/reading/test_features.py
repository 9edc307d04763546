import numpy as np
import pytest

from lesionflow.errors import InputError
from lesionflow.reading.assemble import read_cohort
from tests.reading.samples import clinic, config, noise, pasted, read, reasons

PLAIN = ["größe", "mean hu", "count", "sex=Féminin", "sex=Male"]
NOISE = np.random.default_rng(1).normal(size=24)


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("diagnostics_Mask-original_VoxelNum", NOISE, "PyRadiomics bookkeeping"),
        ("T2_general_info_VolumeNum", NOISE, "PyRadiomics bookkeeping"),
        ("Mask", ["C:\\scans\\a.nrrd", "/data/b.nii.gz", "c.dcm"] * 8, "file paths"),
        ("seen", ["2020-01-02", "2021-03-04", "2021-03-05"] * 8, "dates"),
        ("seen", ["01-Mar-21", "2 March 2021", "Mar 3, 2021", "Mon Mar 06 10:00:11 CET 2023"] * 6, "dates"),
        ("seen", ["2021/03/01", "01.03.21", "3/1/2021 10:00", "2021-03"] * 6, "dates"),
        ("seen", [20210301, 19991231, 20220302] * 8, "dates"),
        ("INFO_ActualFrameDuration", NOISE, "LIFEx bookkeeping"),
        ("image_voxel_size_z", [1.25, 3.0, 5.0] * 8, "MIRP bookkeeping"),
        ("rat", np.arange(24) // 2 + 3, "identifier"),
        ("n", range(101, 125), "row counter"),
        ("n", np.argsort(NOISE), "row counter"),
        ("Unnamed: 0", np.argsort(NOISE) * 3, "row counter"),
        ("StudyID", np.argsort(NOISE) * 7 + 1000, "identifier"),
        ("remark", [f"remark {letter}" for letter in "abcdefghijklmnopqrstuvwx"], "text with too many values"),
        ("tenth", 0.1, "constant"),
        ("scanner", "A", "constant"),
        ("nothing", ["", "NA", "inf"] * 8, "empty"),
    ],
)
def test_what_is_no_feature_is_left_out_and_stated(name, values, why):
    cohort = read(clinic().assign(**{name: values}))
    assert cohort.feature_names == PLAIN
    assert reasons(cohort)[name].startswith(why)
    assert any(repr(name) in note and why in note for note in cohort.notes)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("original_glcm_Id", NOISE),
        ("patient_age", [40, 51, 62, 73, 51, 35] * 4),
        ("lesion_number", [1, 2, 3, 4, 1, 1] * 4),
        ("pack years", np.argsort(NOISE) % 7 * 5),
        ("time to peak", NOISE),
        ("skin fold", NOISE),
        ("tiny", NOISE * 1e-15),
        ("separating", np.arange(24) % 2 + NOISE / 100),
    ],
)
def test_a_real_feature_is_kept_whatever_it_resembles(name, values):
    cohort = read(clinic().assign(**{name: values}))
    assert (cohort.feature_names[-1], cohort.features[:, -1].tolist()) == (name, list(values))


def test_keep_overrules_a_safe_default():
    table = clinic().assign(general_info_VoxelNum=NOISE, n=range(24), code=[3, 8] * 12)
    assert read(table, keep=["general_*", "n", "code"]).feature_names == [*PLAIN, "general_info_VoxelNum", "n", "code"]


def test_columns_are_chosen_and_excluded_by_pattern():
    table = clinic().assign(junk=["1", "x", "2"] * 8)
    assert read(table, exclude=["J*", "sex"]).feature_names == PLAIN[:3]
    assert read(table, features=["*e*"], exclude="mean hu").feature_names == ["größe", "sex=Féminin", "sex=Male"]
    with pytest.raises(InputError, match="Did you mean 'count'"):
        read(table, exclude=["junk", "cuont"])


def test_infinity_is_a_gap():
    cohort = read(clinic().assign(x=[np.inf, -np.inf, *NOISE[2:]]))
    np.testing.assert_array_equal(cohort.features[:, -1], [np.nan, np.nan, *NOISE[2:]])
    assert "Treated 2 infinite values as missing." in cohort.notes


@pytest.mark.parametrize(
    "cells",
    [[*NOISE[:2], "see note", *NOISE[3:]], [*NOISE[:2], "0,5", *NOISE[3:]], [1.5, 2.5, *["3.5 mm", "4 mm"] * 11]],
)
def test_text_in_a_numeric_column_is_named_with_its_row(cells):
    with pytest.raises(InputError, match=rf"column 'x' has the text '{cells[2]}' in row 3 of the data \(003\)"):
        read(clinic().assign(x=cells))


def test_a_category_becomes_indicators():
    table = clinic().assign(margin=["None", "sharp", "Sharp ", "", "NA", "sharp"] * 4, site=[1, 2, 2.0, 3, 3, 1] * 4)
    cohort = read(table, categorical="site")
    assert cohort.feature_names[5:] == ["margin=None", "margin=sharp", "site=1", "site=2", "site=3"]
    np.testing.assert_array_equal(cohort.features[:6, 6], [0, 1, 1, np.nan, np.nan, 1])
    assert cohort.categories["site=2"] == ["site", "2"]


def test_none_and_a_dash_are_gaps_among_numbers_and_levels_among_words():
    cohort = read(clinic().assign(x=["None", "-", *NOISE[2:]], receptor=["+", "-", "-"] * 8))
    assert cohort.feature_names[5:] == ["x", "receptor=+", "receptor=-"]
    np.testing.assert_array_equal(cohort.features[:2, 5:], [[np.nan, 1, 0], [np.nan, 0, 1]])


def test_an_annotation_stays_a_feature_unless_it_is_a_site():
    assert read(clinic(), annotations=["Sex"]).feature_names == PLAIN
    cohort = read_cohort(config(), ["Sex"], sites=["Sex"])
    assert (cohort.feature_names, cohort.annotations) == (PLAIN[:3], {"Sex": clinic().sex.tolist()})


def test_identical_rows_join_their_patients():
    table = clinic(8).assign(patient=list("aabbccdd"), x=[0.0, 1, 2, 3, 4, -0.0, 6, np.nan])
    table.iloc[5, 2:6] = table.iloc[0, 2:6]
    cohort = read(table, group="patient")
    assert cohort.units.tolist() == [0, 0, 1, 1, 0, 0, 2, 2]
    assert any("'001 = 006'" in note for note in cohort.notes)
    assert read(group="patient", split_identical_rows=True).units.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    "values", [[0, 1] * 12, [2.5, -1] * 11 + [np.nan, -1], ["no", "yes"] * 12, ["naevus", "BCC", "naevus", "SCC"] * 6]
)
def test_the_label_recoded_stops_the_run(values):
    with pytest.raises(InputError, match="'code' is only the label recoded"):
        read(clinic().assign(code=values))
    assert read(exclude="code").feature_names == PLAIN


def test_the_label_recoded_is_found_before_classes_are_merged():
    table = clinic().assign(diagnosis=["NO", "BCC", "SCC"] * 8, code=[1, 2, 3] * 8)
    with pytest.raises(InputError, match="'code' is only the label recoded"):
        read(table, classes={"benign": "NO", "malignant": ["BCC", "SCC"]})


@pytest.mark.parametrize(
    ("name", "values", "like"),
    [
        ("Survival.time", NOISE, "an outcome"),
        ("OS_months", NOISE, "an outcome"),
        ("scan year", [2019, 2021, 2020] * 8, "a date"),
        ("fold", [1, 2, 3] * 8, "a split"),
        ("part", ["train", "test", "Train"] * 8, "a split"),
        ("predictedProbability", NOISE, "an earlier prediction"),
        ("SliceThickness", [1.0, 2.5, 5.0] * 8, "a scan setting"),
    ],
)
def test_a_column_that_may_give_the_answer_away_needs_a_role(name, values, like):
    with pytest.raises(InputError, match=f"'{name}' .like {like}") as stop:
        read(clinic().assign(**{name: values}))
    assert read(**pasted(stop.value)).feature_names == PLAIN
    for answer in {"features": "*"}, {"clinical": name}, {"keep": name}:
        assert read(**answer).feature_names[5].startswith(name)


EXTRACTED = {
    "PyRadiomics": ["T2_original_shape_Volume", "wavelet.HLL_glcm_Id", "log-sigma-3-0-mm-3D_firstorder_Mean"],
    "LIFEx 7": [
        "MORPHOLOGICAL_Volume(IBSI:RNU0)[mm3]",
        "INTENSITY-BASED_Mean(IBSI:Q4LE)[HU]",
        "GLCM_Contrast(IBSI:ACUI)",
    ],
    "LIFEx 6": ["CONVENTIONAL_SUVbwmean", "SHAPE_Volume(mL)", "GLZLM_SZE"],
    "MIRP": ["morph_volume", "stat_mean", "cm_joint_max_d1_3d_v_mrg_fbn_n32"],
}


@pytest.mark.parametrize("extractor", EXTRACTED)
def test_beside_an_extractors_features_every_other_column_needs_a_role(extractor):
    names = EXTRACTED[extractor]
    table = clinic().set_axis(["lesion", "diagnosis", *names, "sex"], axis=1).assign(Tage=NOISE, scanner="A")
    with pytest.raises(InputError, match="2 columns: 'sex', 'Tage'") as stop:
        read(table)
    assert read(**pasted(stop.value)).feature_names == names
    cohort = read(clinical="sex", exclude="Tage")
    assert (cohort.feature_names, cohort.clinical) == ([*names, *PLAIN[3:]], PLAIN[3:])
    assert read(annotations=["sex"], exclude="Tage").feature_names == names


def test_pyradiomics_mask_value_is_no_feature():
    table = clinic().assign(Image="ct.nrrd", Mask="seg.nrrd", Label=[1, 2, 2] * 8)
    assert read(table, features="*").feature_names == PLAIN


@pytest.mark.parametrize(("name", "message"), [("agee", "names no column"), ("diagnosis", "cannot be a predictor")])
def test_a_wrong_clinical_predictor_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        read(clinic(), clinical=name)


def test_a_patients_name_beside_their_number_is_no_category():
    table = clinic().assign(patient=np.arange(24) % 8, called=[f"Mr {letter}" for letter in "abcdefgh"] * 3)
    assert read(table, group="patient").feature_names == PLAIN


@pytest.mark.parametrize("tick", ["X", "\N{CHECK MARK}", 1])
def test_a_column_that_is_ticked_or_blank_is_yes_or_no(tick):
    cohort = read(clinic().assign(red=[tick, None, None] * 8))
    assert (cohort.feature_names[-1], cohort.features[:, -1].tolist()) == (f"red={tick}", [1, 0, 0] * 8)


def test_complex_numbers_are_read_if_they_are_real():
    assert read(clinic().assign(x=NOISE + 0j)).features[:, -1].tolist() == NOISE.tolist()
    with pytest.raises(InputError, match=r"'x' has the text '\(0.34.*1j\)' in row 1"):
        read(clinic().assign(x=NOISE + 1j))


def test_a_spreadsheets_errors_are_gaps_in_any_language():
    errors = ["#NV", "#WERT!", "#DIV/0!", "#¡VALOR!", "#N/D", "Err:502"]
    cohort = read(clinic().assign(x=[*errors, *NOISE[6:]]))
    np.testing.assert_array_equal(cohort.features[:, -1], [np.nan] * 6 + [*NOISE[6:]])


@pytest.mark.parametrize("tick", ["X", "1"])
def test_a_tick_for_one_whole_class_is_the_label_recoded(tick):
    table = noise()
    with pytest.raises(InputError, match="'operated' is only the label recoded"):
        read(table.assign(operated=np.where(table.diagnosis == "malignant", tick, "")))


@pytest.mark.parametrize(
    "form",
    ["2021030{}120000", "2021年3月{}日", "0{}MAR2021:00:00:00", "{} de marzo de 2021", "Mar-2{}", "2021. 03. 0{}."],
)
def test_dates_with_few_values_are_no_categories(form):
    assert reasons(read(noise().assign(z=[form.format(row % 3 + 1) for row in range(24)]))) == {"z": "dates"}


@pytest.mark.parametrize("levels", [["training set", "internal_test"], ["fold1", "fold2"]])
def test_a_split_is_known_by_its_values(levels):
    with pytest.raises(InputError, match=r"'z' \(like a split\)"):
        read(noise().assign(z=levels * 12))


@pytest.mark.parametrize("name", ["OSmonths", "DFS5"])
def test_words_that_are_run_together_are_read_apart(name):
    with pytest.raises(InputError, match="like an outcome"):
        read(noise().rename(columns={"f0": name}))


@pytest.mark.parametrize("name", ["loc_recurrence", "stat_rezidiv", "log_time_OS"])
def test_a_clinics_column_does_not_pass_for_an_extractors(name):
    names = {f"f{column}": f"original_glcm_F{column}" for column in range(5)}
    with pytest.raises(InputError, match=f"1 column: '{name}'"):
        read(noise().rename(columns=names | {"f5": name}))
