"""Several tables: joined, stacked, and with a row a feature."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lesionflow.errors import InputError
from lesionflow.reading.assemble import read_cases
from tests.reading.samples import config, essence, noise, pasted, read, reasons

T1, T2 = noise(), noise(seed=1).drop(columns="diagnosis")
FEATURES = [f"f{column}" for column in range(6)]
CLINIC = pd.DataFrame({"MRN": T1.lesion, "age": np.arange(24) * 7 % 31 + 40, "sex": ["F", "M", "M"] * 8})
TABLES = [{"path": "t2.csv", "name": "T2"}, {"path": "clinic.csv", "key": "MRN"}]


def save(**tables):
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)


def shuffled(table):
    return table.sample(frac=1, random_state=0)


def test_tables_are_joined_by_their_keys():
    save(t2=shuffled(T2), clinic=shuffled(CLINIC).assign(diagnosis=T1.diagnosis))
    cohort = read(T1.drop(columns="diagnosis"), tables=TABLES, clinical=["age", "sex"])
    assert cohort.feature_names == [*FEATURES, *(f"T2_{name}" for name in FEATURES), "age", "sex=F", "sex=M"]
    np.testing.assert_array_equal(cohort.features[:, :13], np.column_stack([T1[FEATURES], T2[FEATURES], CLINIC.age]))
    assert cohort.labels.tolist() == (T1.diagnosis == "malignant").tolist()
    assert cohort.clinical == ["age", "sex=F", "sex=M"]


def test_who_is_missing_from_which_table_is_listed():
    save(t2=T2.replace({"L03": "L99"}), clinic=CLINIC[1:])
    cohort = read(T1, tables=TABLES, clinical=["age", "sex"])
    assert cohort.left_out == [
        ["id", "L99", "in table T2, but not in the data", "t2.csv"],
        ["row", "L03", "not in table T2", "t2.csv"],
    ]
    assert any(note.endswith("clinic.csv lacks 'L01'") for note in cohort.notes)
    assert np.isnan(cohort.features[0, 12:]).all()
    assert len(read(tables=[TABLES[0] | {"optional": True}]).ids) == 24


def test_a_patients_row_serves_each_of_their_lesions():
    save(clinic=CLINIC[:12].assign(MRN=[f"p{number}" for number in range(12)]))
    table = T1.assign(patient=[f"P{row // 2}" for row in range(24)])
    cohort = read(table, group="patient", tables=TABLES[1:], clinical="age", exclude="sex")
    assert cohort.features[:, -1].tolist() == CLINIC.age[:12].repeat(2).tolist()


def test_the_label_table_gives_its_clinical_columns_and_no_others():
    save(clinic=CLINIC.assign(diagnosis=T1.diagnosis, survival=np.arange(24.0) ** 2))
    cohort = read(T1.drop(columns="diagnosis"), labels=TABLES[1], clinical="age", features="*")
    assert (cohort.feature_names, cohort.features[:, -1].tolist()) == ([*FEATURES, "age"], CLINIC.age.tolist())


def test_each_table_has_its_own_notation_and_the_label_keeps_its_name():
    T2.assign(diagnosis=T1.diagnosis).to_csv("t2.csv", sep=";", decimal=",")
    assert read(T1, tables=TABLES[:1]).features[:, 6:].tolist() == T2[FEATURES].to_numpy().tolist()


@pytest.mark.parametrize(
    ("second", "entry", "message"),
    [
        (T2, {}, "conflicting values of 'f0'.*give the table a `name`"),
        (pd.concat([T2, T2[:1].assign(f3=9.0)]), {"name": "T2"}, "conflicting values of 'f3' for 'L01'"),
        (noise(seed=1), {"name": "T2"}, "conflicting values of 'diagnosis'"),
        (T2.rename(columns={"lesion": "case"}), {"name": "T2"}, "key: case, join: lesion"),
    ],
)
def test_a_join_that_could_be_wrong_is_refused(second, entry, message):
    save(t2=second)
    with pytest.raises(InputError, match=message):
        read(T1, tables=[{"path": "t2.csv"} | entry])


def test_row_counters_are_never_joined_by():
    table = T1.assign(lesion=[f"P{row // 2}" for row in range(24)], diagnosis=np.repeat(T1.diagnosis[:12].array, 2))
    table.drop(columns="diagnosis").to_csv("t.csv")
    table[["lesion", "diagnosis"]].sort_values("diagnosis", ignore_index=True).to_csv("l.csv")
    with pytest.raises(InputError, match=r"only counts the rows.*\{path: l.csv, key: lesion\}"):
        read(id="column1", labels="l.csv")
    cohort = read(id="column1", group="lesion", labels="l.csv")
    assert cohort.labels.tolist() == (table.diagnosis == "malignant").tolist()


def test_a_join_that_mixes_up_the_patients_is_refused():
    patients = [f"P{row}" for row in range(24)]
    save(l=T1[["lesion", "diagnosis"]].assign(patient=patients[::-1]))
    with pytest.raises(InputError, match="conflicting values of 'patient'"):
        read(T1.drop(columns="diagnosis").assign(patient=patients), labels="l.csv")


def test_an_id_may_take_several_columns():
    who = {"INFO_PatientName": [f"P{row // 2}" for row in range(24)], "INFO_NameOfRoi": ["C1", "R1"] * 12}
    save(t2=shuffled(T2.drop(columns="lesion").assign(**who)))
    cohort = read(T1.assign(**who), id=[*who], group="INFO_PatientName", tables=TABLES[:1])
    assert (cohort.ids[1], cohort.features[:, 6:].tolist()) == ("P0/R1", T2[FEATURES].to_numpy().tolist())


@pytest.mark.parametrize("path", ["centres", "centres/*.csv", ["centres/a.csv", "centres/b.csv"]])
def test_centres_stack_and_their_ids_stay_apart(path):
    Path("centres").mkdir()
    save(**{"centres/a": T1, "centres/b": noise(seed=1).iloc[:, ::-1]})
    cohort = read(path=path, sites=["file"])
    assert (cohort.ids[23:25], cohort.annotations["file"][23:25]) == (["a/L24", "b/L01"], ["a", "b"])
    assert cohort.features.tolist() == pd.concat([T1, T2])[FEATURES].to_numpy().tolist()


def test_patient_codes_that_several_files_share_are_asked_about():
    save(a=T1, b=noise(seed=1))
    keys = {"path": "?.csv", "id": None, "group": "lesion"}
    with pytest.raises(InputError, match="same_patients: false"):
        read(**keys)
    assert [len(set(read(**keys, same_patients=same).units)) for same in (True, False)] == [24, 48]
    assert len(set(read(**keys, sites=["file"]).units)) == 48


@pytest.mark.parametrize(
    "keys", [{"labels": "labels.csv"}, {"labels": "labels.csv", "id": None, "group": "lesion"}, {}, {"sort": True}]
)
def test_sequences_are_not_stacked_and_the_advice_joins_them(keys):
    keys, first = dict(keys), T1.sort_values("diagnosis") if keys.get("sort") else T1
    save(labels=T1[["lesion", "diagnosis"]])
    for number, name in enumerate(["ADC", "T1", "T2"]):
        table = first.assign(**first[FEATURES] + noise(seed=number + 1)[FEATURES] / 2)
        save(**{f"seq_{name}": table.drop(columns=["diagnosis"] * ("labels" in keys))})
    keys.pop("sort", None)
    with pytest.raises(InputError, match="side by side") as stop:
        read(path="seq_*.csv", **keys)
    assert read(**keys | pasted(stop.value)).features.shape == (24, 18)


def slicer_table(table):
    """As SlicerRadiomics writes it: three columns that name a feature, then one for each segment."""
    rows = [
        ["diagnostics", "Versions", "PyRadiomics", *["v3.0.1"] * len(table)],
        ["diagnostics", "Mask-original", "VoxelNum", *range(700, 700 + 3 * len(table), 3)],
        *(["original", "glcm", name.upper(), *table[name]] for name in FEATURES),
    ]
    return pd.DataFrame(rows, columns=["Image type", "Feature Class", "Feature Name", *table.lesion])


@pytest.mark.parametrize("form", ["slicer", "slicer, a row a value", "turned"])
def test_a_row_a_feature(form):
    save(labels=shuffled(T1[["lesion", "diagnosis"]]))
    table, keys = slicer_table(T1), {}
    if form == "slicer, a row a value":
        table = table.melt([*table][:3], var_name="Label", value_name="Value").iloc[:, [3, 0, 1, 2, 4]]
    if form == "turned":
        table = T1.set_index("lesion")[FEATURES].T.rename(lambda name: f"original_glcm_{name.upper()}").reset_index()
        keys = {"layout": "columns"}
    cohort = read(table.to_csv(sep="\t", index=False), id=None, labels="labels.csv", **keys)
    assert cohort.feature_names == [f"original_glcm_F{column}" for column in range(6)]
    assert [part for place, part in enumerate(essence(cohort)) if place != 3] == [
        part for place, part in enumerate(essence(read(T1))) if place != 3
    ]
    assert all(why == "PyRadiomics bookkeeping" for why in reasons(cohort).values())


def test_a_slicer_table_for_each_patient():
    Path("tables").mkdir()
    for row in range(24):
        slicer_table(T1[row : row + 1].assign(lesion="Segment_1")).to_csv(
            f"tables/L{row + 1:02}.tsv", sep="\t", index=False
        )
    save(labels=shuffled(T1[["lesion", "diagnosis"]]))
    cohort = read(path="tables", id=None, group="file", labels={"path": "labels.csv", "key": "lesion"})
    assert (cohort.ids[0], cohort.labels.tolist()) == ("L01/Segment_1", (T1.diagnosis == "malignant").tolist())


@pytest.mark.parametrize("codes", [T1.lesion, np.arange(24) * 37 + 5000, np.arange(24) // 2 + 1])
def test_a_counter_under_any_heading_is_contradicted_by_the_real_codes(codes):
    table = T1.drop(columns="lesion").assign(Tier=codes, diagnosis=np.repeat(T1.diagnosis[:12].array, 2))
    save(l=shuffled(table[["Tier", "diagnosis"]]).assign(Obs=range(1, 25)))
    keys = {"id": "Obs", "features": "f*"}
    with pytest.raises(InputError, match=r"another case's.*\{path: l.csv, key: Tier\}"):
        read(table.drop(columns="diagnosis").assign(Obs=range(1, 25)), labels="l.csv", **keys)
    save(l=pd.read_csv("l.csv").drop(columns="Obs"))
    cohort = read(labels={"path": "l.csv", "key": "Tier"}, **keys)
    assert cohort.labels.tolist() == (table.diagnosis == "malignant").tolist()


def test_numbered_cases_are_joined_although_each_file_also_counts_its_rows():
    table = T1.assign(lesion=range(1, 25), Obs=range(1, 25))
    save(l=shuffled(table[["lesion", "diagnosis"]]).assign(Obs=range(1, 25)))
    cohort = read(table.drop(columns="diagnosis"), labels="l.csv")
    assert cohort.labels.tolist() == (T1.diagnosis == "malignant").tolist()


def test_patients_numbers_are_not_taken_for_lesions_numbers():
    save(l=T1[["diagnosis"]][:12].assign(lesion=range(1, 13)))
    table = T1.drop(columns="diagnosis").assign(lesion=range(1, 25), patient=np.arange(24) // 2 + 1)
    with pytest.raises(InputError, match="fits both the ids and the patients"):
        read(table, group="patient", labels="l.csv")
    cohort = read(group="patient", labels={"path": "l.csv", "key": "lesion", "join": "patient"})
    assert cohort.labels.tolist() == (T1.diagnosis[:12].repeat(2) == "malignant").tolist()


def test_one_row_does_not_serve_two_patients_with_one_number():
    save(benign=T1[[*FEATURES, "lesion"]], malignant=T2, clinic=CLINIC)
    keys = {"path": ["benign.csv", "malignant.csv"], "label": None, "label_from": "file", "clinical": ["age", "sex"]}
    with pytest.raises(InputError, match=r"key: \[THAT_COLUMN, MRN\].*join: \[file, lesion\]"):
        read(tables=TABLES[1:], **keys)
    both = pd.concat([CLINIC.assign(arm="benign"), CLINIC.assign(arm="malignant", age=CLINIC.age[::-1].array)])
    save(clinic=shuffled(both))
    cohort = read(tables=[{"path": "clinic.csv", "key": ["arm", "MRN"], "join": ["file", "lesion"]}], **keys)
    assert cohort.features[:, 6].tolist() == both.age.tolist()


def test_every_column_of_a_clinical_sheet_needs_a_role():
    save(clinic=CLINIC.assign(Rezidiv=[0, 0, 1] * 8))
    with pytest.raises(InputError, match="1 column: 'Rezidiv'"):
        read(T1, tables=TABLES[1:], clinical=["age", "sex"])


def test_ids_that_lost_their_zeros_are_pointed_out():
    save(l=T1[["diagnosis"]].assign(lesion=range(1, 25)))
    cohort = read(T1[FEATURES].assign(lesion=[f"{row:02}" for row in range(1, 25)]), labels="l.csv")
    assert len(cohort.ids) == 15 and "leading zeros" in cohort.notes[0]


def test_an_appended_block_with_other_names_is_refused():
    text = T1[:12].to_csv(index=False) + T1[12:].add_prefix("T2_").to_csv(index=False)
    with pytest.raises(InputError, match="line 14 is a second header"):
        read(text, classes=["benign", "malignant"])


def test_new_cases_tables_may_come_in_another_order():
    save(t2=T2, clinic=CLINIC)
    study = read(T1, tables=TABLES, clinical=["age", "sex"])
    cases = read_cases(config(tables=["clinic.csv", "t2.csv"]), study.schema())
    assert cases.features.tolist() == study.features.tolist()
