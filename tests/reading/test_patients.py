import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lesionflow.cohort import number_by_first_appearance
from lesionflow.errors import InputError
from tests.reading.samples import AXIS, clinic, noise, pasted, read, spectra, write_spectrum

UNDECLARED = {"independent_rows": None}
COLUMNS = ["patient", "StudyID", "Patienten-Nr", "rat", "INFO_PatientName", "serum", "x"]
CODES = ["{}", "{:03}", "P{}", "NCM-{}", "10{}7"]
IDS = ["{:03}_{}", "S{}-{}", "skin_P{:02}_{}", "NCM{}{letter}", "P{:02}L{}", "scan {} spot {}.txt"]


@st.composite
def hidden_patients(draw):
    """Replicates that share their patient's label, with the patient in a column, in the id or in the file."""
    count, random = draw(st.integers(16, 30)), np.random.default_rng(draw(st.integers(0, 99)))
    patients = np.repeat(random.permutation(count) + 1, random.integers(2, 5, count))
    patients = random.permutation(patients) if draw(st.booleans()) else patients
    table = pd.DataFrame(random.normal(size=(len(patients), 3)), columns=["f0", "f1", "f2"])
    table["diagnosis"] = np.where(patients % 2, "benign", "malignant")
    keys, place = {"id": None}, draw(st.sampled_from(["column", "id", "file"]))
    if place == "column":
        table[draw(st.sampled_from(COLUMNS))] = list(map(draw(st.sampled_from(CODES)).format, patients))
    if place == "id":
        form, replicates = draw(st.sampled_from(IDS)), pd.Series(patients).groupby(patients).cumcount()
        table["lesion"] = [form.format(p, n + 1, letter="abcd"[n]) for p, n in zip(patients, replicates, strict=True)]
        keys = {}
    return table, patients, keys, place


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(hidden_patients())
def test_no_cohort_is_read_undeclared_and_the_first_proposal_is_right(tmp_path_factory, hidden):
    table, patients, keys, place = hidden
    folder = tmp_path_factory.mktemp("hidden")
    for name, part in table.groupby(patients if place == "file" else np.zeros(len(table), int)):
        part.to_csv(folder / f"{name:03}.csv", index=False)
    keys = keys | UNDECLARED | {"path": f"{folder}/*.csv"}
    with pytest.raises(InputError, match="Which rows belong to one patient") as stop:
        read(**keys)
    expected = number_by_first_appearance(np.sort(patients) if place == "file" else patients)
    assert read(**keys | pasted(stop.value)).units.tolist() == expected.tolist()


@pytest.mark.parametrize(
    "ids",
    [
        [f"P{row}" for row in range(24)],
        [f"900-00-{5300 + row}" for row in range(10)] + [f"HF{row}" for row in range(14)],
        [f"{site}-{row:03}" for site in "AB" for row in range(12)],
    ],
)
def test_without_evidence_the_run_still_stops_and_proposes_independent_rows(ids):
    with pytest.raises(InputError) as stop:
        read(noise().assign(lesion=ids), **UNDECLARED)
    assert pasted(stop.value) == {"independent_rows": True}


def test_a_tumour_and_a_normal_sample_of_each_patient_are_proposed_as_one():
    table = clinic().assign(lesion=[f"P{row // 2}_{'NT'[row % 2]}" for row in range(24)])
    with pytest.raises(InputError) as stop:
        read(table, **UNDECLARED)
    assert read(**pasted(stop.value)).patients[:4] == ["P0", "P0", "P1", "P1"]


def test_an_example_knows_its_answer():
    assert len(read(path="example:simulated_ct", id="tumour", label="grade", positive="high", **UNDECLARED).ids) == 77


def test_the_folder_or_the_sheet_can_be_the_patient():
    for number, values in enumerate(spectra(12)):
        write_spectrum(f"scans/P{number // 2}/{['benign', 'malignant'][number % 2]}_1.txt", AXIS, values)
    cohort = read(path="scans", id=None, label=None, label_pattern=r"(\w+)_1", group="folder")
    assert cohort.patients == [f"P{number // 2}" for number in range(12)]
    with pd.ExcelWriter("t.xlsx") as book:
        for name in "ABC":
            noise(4, seed=ord(name)).to_excel(book, sheet_name=name, index=False)
    cohort = read(path="t.xlsx", group="sheet")
    assert (cohort.patients, cohort.ids[4]) == (list("AAAABBBBCCCC"), "B/L01")


def test_independent_rows_against_strong_evidence_is_a_caution():
    assert read(clinic()).cautions == []
    assert read(clinic().assign(scanner=[f"CT{row // 2}" for row in range(24)])).cautions == []
    (caution,) = read(clinic().assign(serum=[f"S-{row % 12}" for row in range(24)]), exclude="serum").cautions
    assert "12 values in 24 rows" in caution and "`group: serum`" in caution


def test_a_group_finer_than_the_patient_is_a_caution():
    table = clinic().assign(patient=[f"P{row // 4}" for row in range(24)], visit=[row // 2 for row in range(24)])
    assert "`group: patient`" in read(table, group="visit").cautions[0]


def test_a_patients_number_may_have_been_saved_as_a_float():
    table = noise().assign(patient=[f"{row // 2}{'.0' * (row % 2)}" for row in range(24)])
    assert read(table, group="patient").units.tolist() == [row // 2 for row in range(24)]


def test_centres_that_number_their_own_patients_are_not_taken_for_repeats():
    for seed in range(3):
        noise(seed=seed).rename(columns={"lesion": "patient"}).to_csv(f"{seed}.csv", index=False)
    keys = {"path": "?.csv", "id": "patient"}
    with pytest.raises(InputError) as stop:
        read(**keys | UNDECLARED)
    assert pasted(stop.value) == {"independent_rows": True}
    assert read(**keys).cautions == read(**keys, group="patient", same_patients=False).cautions == []
