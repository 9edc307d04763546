import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from lesionflow.cache.cohorts import read_cohort
from lesionflow.cache.packs import Pack
from lesionflow.commands.main import main
from lesionflow.config.loading import load_config
from lesionflow.csv_writer import csv_bytes
from tests.project import Project, simulated_table
from tests.reading.samples import AXIS, clinic, noise, spectra, write_spectrum

HOSTILE = ["=1+1", "<script>", "a b/c", "{x}", "$(date)", "it's: #1"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def lesionflow(capsys):
    def call(*arguments):
        main(list(arguments))
        return capsys.readouterr().out

    return call


def written():
    return load_config([Path("study.yaml")]).data.model_dump(exclude_defaults=True)


def answer(**answers):
    text = Path("study.yaml").read_text()
    for key, value in answers.items():
        assert f"\n  {key}:\n" in text
        text = text.replace(f"\n  {key}:\n", f"\n  {key}: {value}\n")
    Path("study.yaml").write_text(text)


def take_first_proposals():
    """Removes the # from the first answer to each question."""
    text = Path("study.yaml").read_text()
    for key in "group|group_pattern|independent_rows", "exclude":
        text = re.sub(rf"(hold\.\n)  # ((?:{key}): )", r"\1  \2", text)
    Path("study.yaml").write_text(text)


def test_init_asks_what_it_cannot_know_and_check_shows_the_cohort(lesionflow):
    table = clinic().assign(patient=[f"P{row % 12}" for row in range(24)], diagnostics_Hash="x")
    table.insert(0, "original_glcm_Id", np.linspace(0.1, 0.9, 24))
    table.to_csv("my data.csv", index=False)
    said = lesionflow("init", "my data.csv")
    assert written() == {"path": "my data.csv", "id": "lesion", "label": "diagnosis"}
    assert "data.positive: Which of 'benign', 'malignant'" in said and "group: patient  # 12 patients" in said
    with pytest.raises(SystemExit, match="group: patient"):
        lesionflow("check", "study.yaml")
    answer(positive="malignant")
    take_first_proposals()
    shown = " ".join(lesionflow("check", "study.yaml", "--all").split())
    for fact in ("Cases: 24", "Patients: 12", "'malignant' 12 (positive)", "Features: 6", "Fits:", "Time: roughly"):
        assert fact in shown
    assert "column 'diagnostics_Hash': PyRadiomics bookkeeping" in shown
    assert not Path("results/my_data").exists()


def test_a_pyradiomics_export_needs_three_answers(lesionflow):
    table = noise().rename(columns=lambda name: re.sub(r"^f", "original_glcm_F", name))
    table = table.assign(Image=table.lesion + "/ct.nrrd", Mask=table.lesion + "/seg.nrrd", Label=[1, 2, 2] * 8)
    table.rename(columns={"diagnosis": "grade"}).to_csv("t.csv", index=False)
    assert re.findall(r"data\.(\w+):", lesionflow("init", "t.csv")) == ["label", "positive", "group"]
    answer(label="grade", positive="malignant")
    take_first_proposals()
    assert "Features: 6:" in lesionflow("check", "study.yaml")
    table.rename(columns={"diagnosis": "histology"}).to_csv("t.csv", index=False)
    lesionflow("init", "t.csv", "--force")
    assert written()["label"] == "histology"


def test_init_joins_tables_and_check_exports_them(lesionflow):
    first, second = (
        noise(seed=seed).rename(columns=lambda name: re.sub("^f", "original_glcm_F", name)) for seed in (0, 1)
    )
    for name, table in ("T1", first), ("T2", second[::-1]):
        table.drop(columns="diagnosis").to_csv(f"mri_{name}.csv", index=False)
    ages = np.arange(24) * 7 % 31 + 40
    pd.DataFrame({"MRN": first.lesion, "age": ages, "Tage": ages**2, "histology": first.diagnosis}).to_excel("c.xlsx")
    said = lesionflow("init", "mri_T1.csv", "mri_T2.csv", "c.xlsx", "--positive", "malignant", "--clinical", "age")
    assert "exclude: [Tage]" in said
    take_first_proposals()
    lesionflow("check", "study.yaml", "--export", "read.csv")
    exported = pd.read_csv("read.csv")
    assert [*exported][:4] + [*exported][-2:] == [
        "id",
        "label",
        "group",
        "original_glcm_F0",
        "T2_original_glcm_F5",
        "age",
    ]
    assert exported.label.equals(first.diagnosis)
    np.testing.assert_allclose(exported.iloc[:, 3:], np.column_stack([first.iloc[:, :6], second.iloc[:, :6], ages]))
    with pytest.raises(SystemExit, match="one of the inputs"):
        lesionflow("check", "study.yaml", "--export", "mri_T2.csv")


def test_init_joins_by_the_patient_and_not_by_two_indexes(lesionflow):
    table = noise().assign(lesion=[f"P{row // 2}" for row in range(24)], diagnosis=["a", "a", "b", "b"] * 6)
    table.drop(columns="diagnosis").to_csv("d.csv")
    table[["lesion", "diagnosis"]].sort_values("diagnosis", ignore_index=True).to_csv("l.csv")
    lesionflow("init", "d.csv", "--labels", "l.csv", "--positive", "b")
    take_first_proposals()
    lesionflow("check", "study.yaml", "--export", "read.csv")
    assert pd.read_csv("read.csv")[["group", "label"]].to_numpy().tolist() == table.iloc[:, 6:].to_numpy().tolist()


def test_init_writes_down_what_would_stop_the_run(lesionflow):
    noise().assign(f1=lambda table: table.f1.where(table.diagnosis == "benign")).to_csv("t.csv", index=False)
    lesionflow("init", "t.csv", "--positive", "malignant", "--independent-rows")
    assert "TO DECIDE: Being empty tells the class in 'f1'" in Path("study.yaml").read_text()


@pytest.mark.parametrize("columns", [6, 300])
def test_check_names_the_strongest_single_predictor(lesionflow, columns):
    table = noise(60, columns)
    table["f4"] -= 3 * (table.diagnosis == "malignant")
    table.to_csv("t.csv", index=False)
    lesionflow("init", "t.csv", "--positive", "malignant", "--independent-rows")
    auc = roc_auc_score(table.diagnosis, -table.f4)
    assert f"diagnosis:\n  {auc:.3f}  f4 (lower in 'malignant')" in lesionflow("check", "study.yaml")


def test_too_few_patients_says_that_copies_joined_them(lesionflow):
    table = noise(8).sort_values("diagnosis", ignore_index=True)
    table.iloc[1:3, :6] = table.iloc[0, :6]
    table.to_csv("t.csv", index=False)
    lesionflow("init", "t.csv", "--positive", "malignant", "--independent-rows")
    with pytest.raises(SystemExit, match=r"'benign' has 2.*identical features joined 8 cases into 6"):
        lesionflow("check", "study.yaml")


def test_init_does_not_overwrite(lesionflow):
    Path("study.yaml").write_text("mine")
    with pytest.raises(SystemExit, match="--force"):
        lesionflow("init", "example:simulated_ct")
    assert Path("study.yaml").read_text() == "mine"
    lesionflow("init", "example:simulated_ct", "--force", "--label", "grade", "--positive", "high")
    assert "Cases:    77" in lesionflow("check", "study.yaml")


def test_init_finds_the_sheet_and_the_patient_in_the_id(lesionflow):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"About": ["Prose"]}).to_excel(book, sheet_name="Read me", index=False)
        clinic().assign(lesion=[f"S{row % 12}_{row}" for row in range(24)]).to_excel(
            book, sheet_name="Data", index=False
        )
    lesionflow("init", "t.xlsx", "--positive", "malignant")
    assert written()["sheet"] == "Data"
    take_first_proposals()
    assert "Patients: 12" in lesionflow("check", "study.yaml")


@pytest.mark.parametrize("heading", ["wavenumber", "x"])
def test_init_finds_spectra_in_columns_and_their_labels(lesionflow, heading):
    Path("data").mkdir()
    pd.DataFrame(spectra(24).T, pd.Index(AXIS, name=heading), clinic().lesion).to_csv("data/raman.csv")
    clinic()[["lesion", "diagnosis"]].to_csv("data/labels.csv", index=False)
    lesionflow("init", "data", "--independent-rows")
    answer(positive="malignant")
    assert written()["labels"] == {"path": "data/labels.csv"}
    assert "60: wavenumbers from 400 to 518" in lesionflow("check", "study.yaml")


def test_init_offers_the_parts_of_file_names(lesionflow):
    for number, values in enumerate(spectra(12)):
        write_spectrum(f"scans/skin-{['NO', 'BCC'][number % 2]}-{number}.txt", AXIS, values)
    (offer,) = [
        line for line in lesionflow("init", "scans", "--independent-rows").splitlines() if "gives 'BCC', 'NO'" in line
    ]
    answer(label_pattern=offer.split()[0], positive="BCC")
    assert "'NO' 6, 'BCC' 6 (positive)" in lesionflow("check", "study.yaml")


@pytest.mark.parametrize("name", [*HOSTILE, "null", "two\nlines"])
def test_init_writes_any_name_so_that_it_is_read_back(lesionflow, name):
    clinic().rename(columns={"diagnosis": name}).to_csv("t.csv", index=False)
    lesionflow("init", "t.csv", "--label", name)
    assert written()["label"] == name


def test_the_csv_writer_leaves_no_formula():
    table = pd.DataFrame({"=a": ["=1+1", "@x", " +y", "-1", "plain"], "n": [-1.5, 0, 1, 2, 3]})
    assert csv_bytes(table) == b"'=a,n\n'=1+1,-1.5\n'@x,0.0\n' +y,1.0\n-1,2.0\nplain,3.0\n"


def test_hostile_names_stay_text_through_a_run(tmp_path):
    table = simulated_table(30, 6, classes=HOSTILE[:2]).rename(columns={f"f{i}": n for i, n in enumerate(HOSTILE)})
    table.loc[:5, "lesion"] = HOSTILE
    project = Project(tmp_path / "p", table, data={"positive": "=1+1", "features": "*"}, methods=["logistic"])
    project.run()
    assert set(project.read("splits").id) >= {"'=1+1", *HOSTILE[1:]}
    assert set(project.read("predictions").label) == {"'=1+1", "<script>"}


def test_steps_run_in_the_workflow_without_reading_the_data_again(tmp_path, monkeypatch):
    table = pd.DataFrame(spectra(24), columns=AXIS).join(clinic()[["lesion", "diagnosis"]])
    project = Project(tmp_path / "p", table, spectra={"crop": [400, 450]})
    monkeypatch.chdir(project.folder)
    parsed = project.plan().data.path
    project.set(spectra={"normalise": "vector"}).run("--until", "load_features")
    (loaded,) = Path("results/.cache/load_features").rglob("*.zip")
    cropped = spectra(24)[:, :26]
    np.testing.assert_allclose(read_cohort(Pack(loaded)).features, cropped / np.linalg.norm(cropped, axis=1)[:, None])
    assert project.plan().data.path == parsed


def test_steps_on_a_plain_table_are_refused(project, lesionflow):
    project.set(spectra={"smooth": 5})
    with pytest.raises(SystemExit, match=r"spectra\.smooth: the data are not spectra"):
        lesionflow("check", "study.yaml")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"X": range(1, 25), "Fall": range(5000, 5072, 3)}, {"Fallnummer": "Fall"}),
        ({"lesion_id": range(1, 25), "patient": np.arange(24) // 2 + 1}, {"PatientID": "patient"}),
        ({"patient": np.arange(24) // 2 + 1, "lesion": [1, 2] * 12}, {"patient": "patient", "lesion": "lesion"}),
    ],
)
def test_init_joins_by_what_names_the_cases(lesionflow, ours, theirs):
    table = noise().drop(columns="lesion").assign(**ours)
    if "lesion_id" in ours:
        table["diagnosis"] = np.repeat(table.diagnosis[:12].array, 2)
    table.drop(columns="diagnosis").to_csv("t.csv", index=False)
    labels = table[["diagnosis"]].assign(**{name: table[own] for name, own in theirs.items()}).drop_duplicates()
    labels.sample(frac=1, random_state=0).assign(X=range(1, len(labels) + 1)).to_csv("l.csv", index=False)
    who = ["--group", "patient"] if "patient" in ours else ["--independent-rows"]
    lesionflow("init", "t.csv", "--labels", "l.csv", "--positive", "malignant", *who)
    lesionflow("check", "study.yaml", "--export", "cohort.csv")
    assert pd.read_csv("cohort.csv").label.tolist() == table.diagnosis.tolist()


def test_init_asks_neither_for_copies_of_the_patient_nor_takes_a_mask_value(lesionflow):
    for seed in range(2):
        table = noise(seed=seed).drop(columns="diagnosis").rename(columns=lambda n: n.replace("f", "original_glcm_F"))
        table = table.assign(patient=[f"P{row // 2}" for row in range(24)])
        (table if seed else table.assign(Label=[1, 2] * 12, grade=noise().diagnosis)).to_csv(f"{seed}.csv", index=False)
    said = lesionflow("init", "0.csv", "--tables", "T2=1.csv")
    assert "label" not in written() and "'grade'" in said and "T2_patient" not in said
