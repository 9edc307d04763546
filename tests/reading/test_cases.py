from dataclasses import replace

import numpy as np
import pytest

from lesionflow.cohort import Schema
from lesionflow.errors import InputError
from lesionflow.reading.assemble import read_cases
from tests.reading.samples import AXIS, clinic, config, read, write_spectrum

CLASSES = ["benign", "malignant"]


def cases(table, schema=None, known=None, **keys):
    table.to_csv("new.csv", index=False)
    return read_cases(config(path="new.csv", **keys), schema or read(clinic()).schema(), classes=known)


def test_columns_are_matched_by_name_and_extra_ones_ignored():
    table = clinic().iloc[::-1, ::-1].drop(columns="diagnosis").rename(columns={"mean hu": " MeanHU"})
    new = cases(table.assign(junk=["1,5", "x", "2"] * 8, patient_id=[1, 2, 3] * 8), label=None)
    assert new.features.tolist() == read(clinic()).features[::-1].tolist()
    assert (new.ids, set(new.labels)) == (table.lesion.tolist(), {-1})


def test_one_row_and_some_of_the_features():
    trained = read(clinic())
    new = cases(
        clinic()[:1][["lesion", "sex", "count"]], replace(trained.schema(), feature_names=["sex=Male", "count"])
    )
    assert new.features.tolist() == trained.features[:1, [4, 2]].tolist()
    assert not new.notes


def test_an_unseen_level_is_none_of_the_known_ones():
    new = cases(clinic(4).assign(sex=["other", "MALE", "", "féminin"]))
    np.testing.assert_array_equal(new.features[:, 3:], [[0, 0], [0, 1], [np.nan, np.nan], [1, 0]])
    assert "unseen in training" in new.notes[0] and "'other'" in new.notes[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (clinic().drop(columns=["sex", "count"]), "lacks 2 columns of the model: 'count', 'sex'"),
        (clinic(2).assign(count=["many", "few"]), "'count' has the text 'many' in row 1"),
        (clinic(2).assign(diagnosis=["benign", "cyst"]), "'cyst' are not among the model's classes"),
    ],
)
def test_cases_that_do_not_fit_are_refused(table, message):
    with pytest.raises(InputError, match=message):
        cases(table, known=CLASSES)


@pytest.mark.parametrize(
    ("written", "keys", "labels"),
    [
        (["Malignant"] * 4, {}, [1, 1, 1, 1]),
        (["benign", "", "malignant", "NA"], {}, [0, 1]),
        (["benign", "NA", "benign", "benign"], {}, [0, 0, 0]),
        ([1, 0, 0, 1], {"positive": 1}, [1, 0, 0, 1]),
        (["NO", "BCC", "AK", "benign"], {"classes": {"benign": "NO", "malignant": ["BCC", "SCC"]}}, [0, 1, 0]),
    ],
)
def test_labels_are_mapped_onto_the_models_classes(written, keys, labels):
    assert cases(clinic(4).assign(diagnosis=written), known=CLASSES, **keys).labels.tolist() == labels


def test_spectra_are_put_on_the_models_grid_and_never_extrapolated():
    schema = Schema([f"{x:g}" for x in AXIS], wavenumbers=AXIS.tolist())
    data, axis = config(path="one.txt", layout="files", id=None, label=None), np.arange(600.0, 390, -3)
    write_spectrum("one.txt", axis, 3 * axis)
    np.testing.assert_allclose(read_cases(data, schema).features, [3 * AXIS])
    write_spectrum("one.txt", axis[:-5], axis[:-5])
    with pytest.raises(InputError, match=r"one\.txt covers 408 to 600, and the model needs 400 to 518"):
        read_cases(data, schema)
