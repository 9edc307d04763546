import zipfile

import numpy as np
import pytest

from tests.project import Project, simulated_table


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Ids reach the notes, the rows left out, the hard cases, the subgroups and an external cohort's notes."""
    table = simulated_table(36, signal=0).assign(lesion=lambda table: "SECRET" + table.lesion)
    table["patient"] = [f"SECRET{row // 3}" for row in range(36)]
    table.loc[0, "diagnosis"] = None
    table.iloc[4, :8] = table.iloc[8, :8]
    project = Project(tmp_path_factory.mktemp("sharing"), table, methods=["logistic"], report={"dpi": 72})
    (project.folder / "SECRET.csv").write_text("A title\n" + table.to_csv(index=False))
    table[["lesion"]].assign(age=np.arange(36) * 7 % 31)[2:].to_csv(project.folder / "SECRET ages.csv", index=False)
    other = simulated_table(12, seed=1).assign(lesion=lambda table: "SECRETE" + table.lesion, age=50)
    other["patient"] = other["lesion"] + "P"
    other.iloc[0, :8] = np.nan
    other.to_csv(project.folder / "SECRET other.csv", index=False)
    data = {"path": str(project.folder / "SECRET.csv"), "tables": ["SECRET ages.csv"], "clinical": "age"}
    external = [{"name": "other", "path": "SECRET other.csv", "group": None}]
    project.set(data=data | {"group": "patient"}, evaluation={"subgroups": ["patient"]}, external=external).run()
    return project


def test_the_page_the_figures_and_the_models_name_no_one_unless_asked(study):
    files = study.result_bytes()
    with zipfile.ZipFile(study.results / "report.docx") as word:
        files |= {name: word.read(name) for name in word.namelist()}
    assert [name for name, content in files.items() if b"SECRET" in content and not name.endswith(".csv")] == []
    assert b"SECRETL000" in files["left_out.csv"] and b"SECRETEL000" in files["left_out.csv"]
    assert b"The strongest single predictors" in files["report.html"]
    study.set(report={"show_ids": True}).run()
    assert b"SECRETL000" in study.result_bytes()["report.html"]


def test_the_opening_says_when_the_data_speaks_against_independent_rows(project):
    project.table["patient"] = [f"P{row // 2}" for row in range(60)]
    project.save_table()
    project.set(report={"dpi": 72}, methods=["logistic"]).run()
    opening = (project.results / "report.html").read_text().partition("<nav")[0]
    assert "has only 30 values in 60 rows" in opening
