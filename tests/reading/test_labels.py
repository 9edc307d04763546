import pandas as pd
import pytest

from lesionflow.errors import InputError
from tests.reading.samples import clinic, essence, read, reasons


@pytest.mark.parametrize(
    ("written", "positive", "classes"),
    [
        (["0", "1"], 1, ["0", "1"]),
        (["2", "1"], 1, ["2", "1"]),
        (["-1", "+1"], 1, ["-1", "1"]),
        (["0.0", "1.0", "0", "1"], "1.0", ["0", "1"]),
        (["FALSE", "TRUE"], "true", ["FALSE", "TRUE"]),
        (["None", "Tumour"], "tumour", ["None", "Tumour"]),
        (["NO", "NA"], "NA", ["NO", "NA"]),
        (["NA", "BCC"], "BCC", ["NA", "BCC"]),
        (["-", "+"], "+", ["-", "+"]),
    ],
)
def test_any_coding_gives_the_same_labels(written, positive, classes):
    cohort = read(clinic().assign(diagnosis=written * (24 // len(written))), positive=positive)
    assert (cohort.classes, cohort.labels.tolist()) == (classes, [0, 1] * 12)


@pytest.mark.parametrize(
    ("written", "positive", "classes"),
    [
        (["0", "1", "NA"], 1, ["0", "1"]),
        (["a", "b", "NA"], "b", ["a", "b"]),
        (["a", "b", ""], "b", ["a", "b"]),
        (["a", "b", "c", "?"], None, ["a", "b", "c"]),
        (["a", "b", "NA"], None, ["NA", "a", "b"]),
        (["mild", "severe", "None"], None, ["None", "mild", "severe"]),
    ],
)
def test_rows_without_a_label_are_listed(written, positive, classes):
    table = clinic().assign(diagnosis=written * (24 // len(written)))
    cohort = read(table, positive=positive)
    assert cohort.classes == classes
    assert reasons(cohort) == dict.fromkeys(table.lesion[~table.diagnosis.isin(classes)], "no label")


def test_classes_are_merged_and_left_out():
    table = clinic().assign(diagnosis=["NO", "BCC", "SCC", "AK"] * 6)
    cohort = read(table, classes={"cancer": ["bcc", "SCC"], "NO": "NO"}, positive="cancer")
    assert (cohort.classes, cohort.labels.tolist()) == (["NO", "cancer"], [0, 1, 1] * 6)
    assert reasons(cohort)["004"] == "class 'AK' is not in data.classes"
    assert read(classes=["NO", "AK", "SCC"], positive=None).classes == ["AK", "NO", "SCC"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"positive": None}, "which of 'benign', 'malignant' is the positive"),
        ({"positive": "cancer"}, "'cancer' is neither"),
        ({"label": None}, r"data\.label is required"),
        ({"classes": ["benign"]}, "single class"),
        ({"classes": {"a": ["benign"], "b": ["malignent"]}}, "Did you mean 'malignant'"),
        ({"classes": {"a": ["benign"], "b": ["malignant", "benign"]}}, "'benign' is in both"),
        ({"id": "sex"}, r"name several rows.*data\.group"),
        ({"group_pattern": "(P.)"}, "finds no patient in '001'"),
    ],
)
def test_a_wrong_setting_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        read(clinic(), **keys)


def test_ids_stay_text_and_blank_ones_are_numbered():
    assert read(clinic(6).assign(lesion=["7", "007", "7.0", "", "NA", "1e3"])).ids == [
        *("7", "007", "7.0", "row4", "NA", "1e3")
    ]


def test_the_group_can_be_part_of_the_id():
    cohort = read(clinic(6).assign(lesion=["P1_a", "p1_b", "P01_a", "P2_a", "P2_b", "P1_c"]), group_pattern="(.+)_")
    assert cohort.patients == ["P1", "P1", "P01", "P2", "P2", "P1"]
    assert cohort.units.tolist() == [0, 0, 1, 2, 2, 0]


def with_labels(second, table=None, **keys):
    second.to_csv("labels.csv", index=False, sep=";")
    return read((clinic() if table is None else table).drop(columns="diagnosis"), **{"labels": "labels.csv"} | keys)


LABELS = clinic()[["lesion", "diagnosis"]]


def test_a_label_table_joins_by_id_and_not_by_position():
    shuffled = pd.concat([LABELS, LABELS[:3]]).sample(frac=1, random_state=0)
    assert essence(with_labels(shuffled)) == essence(read(clinic()))


def test_what_does_not_join_is_listed_on_both_sides():
    cohort = with_labels(LABELS.replace({"007": "7"}))
    assert reasons(cohort) == {"7": "in the label table, but not in the data", "007": "no label"}
    assert len(cohort.ids) == 23


def test_a_label_table_joins_by_patient():
    table = clinic().assign(patient=[f"P{row // 2}" for row in range(24)])
    labels = pd.DataFrame({"patient": [f"P{n}" for n in range(12)], "diagnosis": ["malignant", "benign"] * 6})
    labels["site"] = list("aab") * 4
    cohort = with_labels(labels[::-1], table, group="patient", annotations=["Site"])
    assert cohort.labels.tolist() == [1, 1, 0, 0] * 6
    assert cohort.annotations == {"Site": list("aaaabb") * 4}
    renamed = {"labels": {"path": "labels.csv", "key": "MRN"}, "group": "patient"}
    assert with_labels(labels.rename(columns={"patient": "MRN"}), table, **renamed).labels.tolist() == [1, 1, 0, 0] * 6


def test_a_key_that_fits_both_ids_and_patients_is_asked_about():
    table = clinic().assign(patient=[f"{row // 2 + 1:03}" for row in range(24)])
    labels, source = LABELS.rename(columns={"lesion": "no"}), {"path": "labels.csv", "key": "no"}
    with pytest.raises(InputError, match=r"data\.labels\.join"):
        with_labels(labels, table, group="patient", labels=source)
    assert (
        with_labels(labels, table, group="patient", labels=source | {"join": "group"}).labels.tolist()
        == [0, 0, 1, 1] * 6
    )


@pytest.mark.parametrize(
    ("labels", "keys", "message"),
    [
        (pd.concat([LABELS, LABELS[:1].assign(diagnosis="malignant")]), {}, "conflicting values .* for '001'"),
        (LABELS.assign(lesion=range(1, 25)), {}, "007 is not 7"),
        (LABELS, {"id": None}, "never by position"),
        (LABELS.rename(columns={"lesion": "no"}), {}, "no column 'lesion' to join by"),
    ],
)
def test_a_bad_join_is_refused(labels, keys, message):
    with pytest.raises(InputError, match=message):
        with_labels(labels, **keys)


def test_labels_in_both_tables_have_to_agree():
    LABELS.assign(diagnosis=["malignant", *LABELS.diagnosis[1:]]).to_csv("labels.csv", index=False)
    with pytest.raises(InputError, match="conflicting values of 'diagnosis' for '001'"):
        read(clinic(), labels="labels.csv")


def test_one_table_a_class(tmp_path):
    (tmp_path / "classes").mkdir()
    for name, part in clinic().groupby("diagnosis"):
        columns = part.columns.drop("diagnosis")
        part[columns if name == "benign" else columns[::-1]].to_csv(f"classes/{name}.csv", index=False)
    by_file = read(path="classes", label=None, label_from="file")
    assert essence(by_file) == essence(read(clinic().sort_values("diagnosis", kind="stable")))


def test_a_label_that_is_ticked_or_blank_is_asked_about():
    with pytest.raises(InputError, match=r"'X' or empty.*blank_label"):
        read(clinic().assign(diagnosis=["", "X"] * 12), positive="X")
    cohort = read(positive="X", blank_label="no")
    assert (cohort.classes, cohort.labels.tolist()) == (["no", "X"], [0, 1] * 12)


def test_a_case_that_the_label_table_lacks_is_not_unticked():
    cohort = with_labels(LABELS.assign(diagnosis=["", "X"] * 12)[2:], positive="X", blank_label="no")
    assert cohort.ids == LABELS.lesion[2:].tolist()
