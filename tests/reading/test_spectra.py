from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lesionflow.config.loading import load_config
from lesionflow.config.spectra import ScreeningConfig
from lesionflow.errors import InputError
from lesionflow.reading.assemble import read_cohort
from tests.project import CHECKOUT
from tests.reading.samples import AXIS, config, read, reasons, spectra, write_spectrum

NAMES = [f"{label}_{number}" for label in ("benign", "malignant") for number in (1, 2, 3)]
BY_NAME = {"id": None, "label": None, "label_pattern": "(.+)_"}


def as_columns(names=NAMES, values=None):
    return pd.DataFrame((spectra() if values is None else values).T, pd.Index(AXIS, name="Raman shift"), names)


def write_folder(**options):
    for name, values in zip(NAMES, spectra(), strict=True):
        write_spectrum(f"scans/{name}.txt", AXIS[::-1], values[::-1], **options)


def assert_is_the_cohort(cohort, ids=NAMES):
    assert (cohort.ids, cohort.labels.tolist()) == (ids, [0, 0, 0, 1, 1, 1])
    assert (cohort.wavenumbers, cohort.feature_names[:2]) == (AXIS.tolist(), ["400", "402"])
    np.testing.assert_allclose(cohort.features, spectra(), rtol=1e-15)


@pytest.mark.parametrize(("heading", "keys"), [("{}", {}), ("{:g} cm-1", {}), ("X{:g}", {"spectra": True})])
def test_rows(heading, keys):
    table = pd.DataFrame(spectra(), columns=map(heading.format, AXIS)).iloc[:, ::-1]
    keys = BY_NAME | {"id": "lesion"} | keys
    with pytest.raises(InputError, match="1 column: 'age'"):
        read(table.assign(lesion=NAMES, age=[50, 61, 47, 72, 55, 38]), **keys)
    assert_is_the_cohort(read(**keys, exclude="age"))
    cohort = read(**keys, clinical="age")
    assert (cohort.wavenumbers, cohort.features[:, -1].tolist()) == (AXIS.tolist(), [50, 61, 47, 72, 55, 38])


def test_columns_that_are_only_numbered_are_no_spectra():
    assert read(pd.DataFrame(spectra()).assign(lesion=NAMES), **BY_NAME | {"id": "lesion"}).wavenumbers is None


def test_columns_with_a_label_table():
    pd.DataFrame({"name": NAMES, "diagnosis": [name[:-2] for name in NAMES]})[::-1].to_excel("l.xlsx", index=False)
    content = as_columns()[::-1].to_csv(sep=";", decimal=",")
    assert_is_the_cohort(read(content, layout="columns", id=None, labels="l.xlsx"))


def test_columns_with_an_index_remarks_and_the_axis_last():
    table = as_columns().reset_index()[[*NAMES, "Raman shift"]].assign(remarks="checked")
    cohort = read(table.to_csv(), layout="columns", **BY_NAME)
    assert_is_the_cohort(cohort)
    assert reasons(cohort) == {"remarks": "text, not a spectrum"}


def test_columns_with_a_row_of_labels():
    header, *rest = as_columns().to_csv().splitlines()
    content = "\n".join([header, "diagnosis," + ",".join(name[:-2] for name in NAMES), *rest])
    assert_is_the_cohort(read(content, layout="columns", id=None))


def test_columns_headed_by_their_class():
    content = as_columns([name[:-2] for name in NAMES]).to_csv()
    cohort = read(content, layout="columns", id=None, label=None, label_from="id")
    assert_is_the_cohort(cohort, [f"{name[:-2]} #{place}" for place, name in enumerate(NAMES, 1)])


def test_columns_that_each_have_their_own_axis():
    pairs = [as_columns()[[name]].reset_index() for name in NAMES]
    pairs[1].loc[len(AXIS)] = [999, 1]
    assert_is_the_cohort(read(pd.concat(pairs, axis=1), layout="columns", **BY_NAME))


def test_a_sheet_a_class():
    with pd.ExcelWriter("t.xlsx") as book:
        as_columns(list("abc"), spectra()[:3]).to_excel(book, sheet_name="benign")
        as_columns(list("abc"), spectra()[3:]).to_excel(book, sheet_name="malignant")
    cohort = read(path="t.xlsx", layout="columns", id=None, label=None, label_from="sheet")
    assert_is_the_cohort(cohort, [f"{sheet}/{name}" for sheet in ("benign", "malignant") for name in "abc"])


@pytest.mark.parametrize(
    "options",
    [
        {"above": "#Temperature (°C)=\t-50\n#Grating=\t685\n", "encoding": "latin-1"},
        {"above": "Pixels: 60\n>>>>>Begin Spectral Data<<<<<\n", "below": ">>>>>End<<<<<\n"},
        {"above": "Wavenumber,Intensity\n", "separator": ","},
        {"above": "##TITLE=a, b\n", "separator": ", ", "below": "##END="},
        {"separator": "    "},
    ],
)
def test_files(options):
    write_folder(**options)
    Path("scans/README.txt").write_text("1 2\n3 4\n")
    assert_is_the_cohort(read(path="scans", **BY_NAME))
    assert_is_the_cohort(read(path="scans/*_?.txt", **BY_NAME))


def test_a_folder_a_class():
    for name, values in zip(NAMES, spectra(), strict=True):
        write_spectrum(f"scans/{name.replace('_', '/')}.csv", AXIS, values, separator=";")
    cohort = read(path="scans", id=None, label=None, label_from="folder")
    assert_is_the_cohort(cohort, [name.replace("_", "/") for name in NAMES])


def test_files_with_more_columns_need_to_be_told_which():
    for name, values in zip(NAMES, spectra(), strict=True):
        Path("scans").mkdir(exist_ok=True)
        pd.DataFrame({"shift": AXIS, "counts": values}).to_csv(f"scans/{name}.csv", sep=";", decimal=",")
    with pytest.raises(InputError, match=r"benign_1\.csv has 3 columns.*spectrum_columns"):
        read(path="scans", **BY_NAME)
    assert_is_the_cohort(read(path="scans", spectrum_columns=[2, 3], **BY_NAME))


def test_unmatched_spectra_and_labels_are_named():
    write_folder()
    Path("scans/notes.txt").write_text("measured on Monday\n")
    rows = [f"{name}.txt,{name[:-2]}" for name in [*NAMES[1:], "benign_9"]]
    Path("scans/labels.csv").write_text("\n".join(["file,diagnosis", *rows]))
    cohort = read(path="scans", id=None, labels="scans/labels.csv")
    assert cohort.ids == NAMES[1:]
    assert reasons(cohort) == {
        "notes.txt": "no spectrum in it",
        "benign_9.txt": "in the label table, but not in the data",
        "benign_1": "no label",
    }
    assert all(repr(name) in " ".join(cohort.notes) for name in reasons(cohort))


def test_different_axes_are_interpolated_where_all_overlap():
    write_folder()
    axis = np.arange(411.0, 600, 3)
    write_spectrum("scans/benign_1.txt", axis, 2 * axis + 1)
    cohort = read(path="scans", **BY_NAME)
    assert cohort.wavenumbers == AXIS[6:].tolist()
    np.testing.assert_allclose(cohort.features[0], 2 * AXIS[6:] + 1)
    assert cohort.features[1:].tolist() == spectra()[1:, 6:].tolist()


@pytest.mark.parametrize(
    ("axis", "above", "message"),
    [
        (AXIS + 1000, "", r"do not overlap: benign_1\.txt covers 400 to 518, and benign_2\.txt covers 1400"),
        (np.repeat(AXIS[:30], 2), "", r"benign_2\.txt has the wavenumber 400 more than once"),
        (spectra()[0], "", r"benign_2\.txt has the wavenumber .* out of order"),
        (AXIS, "390\t1\n392\toverload\n", r"benign_2\.txt, line 2"),
    ],
)
def test_a_bad_spectrum_is_named(axis, above, message):
    write_folder()
    write_spectrum("scans/benign_2.txt", axis, spectra()[0], above)
    with pytest.raises(InputError, match=message):
        read(path="scans", **BY_NAME)


def test_crop():
    write_folder()
    data = config(path="scans", **BY_NAME)
    cohort = read_cohort(data, spectra=ScreeningConfig(crop=(403, 410)))
    assert cohort.features.tolist() == spectra()[:, 2:6].tolist()
    cohort = read_cohort(data, spectra=ScreeningConfig(crop=[(500, 504), (403, 406)]))
    assert (cohort.wavenumbers, cohort.schema().screening["gaps"]) == ([404, 406, 500, 502, 504], [[406, 500]])
    with pytest.raises(InputError, match=r"spectra\.crop.*400 to 518"):
        read_cohort(data, spectra=ScreeningConfig(crop=(600, 700)))


def test_a_repeated_wavenumber_is_averaged():
    write_folder()
    values = np.insert(spectra()[0], 5, spectra()[0, 5])
    values[5:7] += [1, -1]
    write_spectrum("scans/benign_1.txt", np.insert(AXIS, 5, AXIS[5]), values)
    np.testing.assert_allclose(read(path="scans", **BY_NAME).features, spectra())


def test_nothing_is_interpolated_across_a_region_that_a_file_lacks():
    write_folder()
    write_spectrum("scans/benign_1.txt", np.delete(AXIS, slice(20, 40)), np.delete(spectra()[0], slice(20, 40)))
    assert read(path="scans", **BY_NAME).wavenumbers == np.delete(AXIS, slice(20, 40)).tolist()


@pytest.mark.parametrize("shifted", [lambda row: row % 2, lambda row: row // 2 % 2])
def test_axes_that_go_with_the_class_stop_the_run(shifted):
    for row, values in enumerate(spectra(20)):
        write_spectrum(f"scans/{('benign', 'malignant')[row % 2]}_{row}.txt", AXIS + shifted(row), values)
    data = config(path="scans", **BY_NAME)
    if shifted(1):
        with pytest.raises(InputError, match="classes were measured on different wavenumber axes"):
            read_cohort(data)
    cautions = read_cohort(data, spectra=ScreeningConfig(allow_axes_by_class=True)).cautions
    assert any("different wavenumber axes" in caution for caution in cautions) == bool(shifted(1))


@pytest.mark.parametrize("keys", [{}, {"spectra": True}])
def test_an_axis_in_the_second_row(keys):
    table = pd.DataFrame([AXIS, *spectra()]).add_prefix("Var").assign(lesion=["ramanShift", *NAMES])
    assert_is_the_cohort(read(table, **BY_NAME | {"id": "lesion"} | keys))


@pytest.mark.parametrize("heading", ["X{:g}", "{:g}", "wn_{:g}"])
def test_wavenumbers_with_a_prefix_or_out_of_order(heading):
    table = pd.DataFrame(spectra(), columns=map(heading.format, AXIS)).iloc[:, np.roll(range(len(AXIS)), 20)]
    with pytest.raises(InputError, match="1 column: 'z1'"):
        read(table.assign(lesion=NAMES, z1=[5.5, 1.5, 7.5, 2.5, 9.5, 3.5]), **BY_NAME | {"id": "lesion"})
    assert_is_the_cohort(read(**BY_NAME | {"id": "lesion"}, exclude="z1"))


def test_numbered_names_are_a_table_or_a_question():
    table, keys = pd.DataFrame(spectra()), BY_NAME | {"id": "lesion"}
    assert read(table.add_prefix("X").drop(columns="X3").assign(lesion=NAMES), **keys).wavenumbers is None
    with pytest.raises(InputError, match=r"such as 'bin400'.*spectra: true"):
        read(table.set_axis([f"bin{x:g}" for x in AXIS], axis=1).assign(lesion=NAMES), **keys)


@pytest.mark.parametrize(
    ("name", "counts"),
    [("pancreas_ct", {"low": 39, "high": 38}), ("skin_raman", {"normal": 30, "carcinoma": 136, "keratosis": 57})],
)
def test_the_simulated_examples_have_the_papers_shape_and_say_what_they_are(name, counts):
    study = load_config([CHECKOUT / "config" / f"{name}.yaml"])
    cohort = read_cohort(study.data)
    assert Counter(cohort.classes[label] for label in cohort.labels) == counts
    assert "simulated" in study.study and "simulated" in cohort.notes[0]
    assert cohort.fitting_digest() == read_cohort(study.data).fitting_digest()
