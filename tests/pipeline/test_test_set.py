"""A fixed test set teaches nothing, and gets the tables of an external cohort."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as peer

from lesionflow.errors import InputError
from tests.pipeline import runner
from tests.project import SMALL_SVM, Project, simulated_table

TEST_SET = {"column": "set", "value": "Test"}
EVALUATION = {"repeats": 3, "inner_folds": 3, "intervals": "quick", "subgroups": ["sex"], "patient_score": "worst"}


def cohort():
    table, random = simulated_table(100, signal=1.5), np.random.default_rng(1)
    table = table.assign(patient=[f"P{row // 2}" for row in range(100)], sex=np.repeat(random.choice([*"FM"], 50), 2))
    table.loc[[3, 70], "f2"], table.loc[[5, 99], "diagnosis"] = np.nan, None
    return table.assign(set=np.where(np.arange(100) < 60, "train", "test"), flat=1.0)


def study_of(folder, table, test_set=TEST_SET, **keys):
    data = {"group": "patient", "independent_rows": None, "clinical": ["sex", "f0"]}
    evaluation = EVALUATION | {"test_set": test_set}
    return Project(folder, table, data=data, evaluation=evaluation, methods=["logistic", SMALL_SVM]).set(**keys)


def finished(*arguments, **keys):
    runner.run_here(project := study_of(*arguments, **keys))
    return project


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return finished(tmp_path_factory.mktemp("test_set"), cohort())


def test_wrecking_it_moves_nothing_but_its_own_figures(study, tmp_path):
    table, random = cohort(), np.random.default_rng(2)
    table.loc[60:, [*(f"f{i}" for i in range(8)), "flat"]] = random.normal(1e4, 1e5, (40, 9))
    table.loc[60:, "diagnosis"] = random.choice(["BENIGN", "Malignant"], 40)
    table.loc[60:80, ["sex", "f3"]] = ["X", np.nan]
    wrecked = finished(tmp_path, table[:-4])
    before, after = study.result_bytes(), wrecked.result_bytes()
    moved = {name for name in before if before[name] != after[name]}
    assert {"test_metrics.csv", "test_predictions.csv"} <= moved
    assert {name for name in moved if not name.startswith("test_")} == {
        *("summary.txt", "characteristics.csv", "left_out.csv")
    }
    first, second = (
        one.read("characteristics").query("role == 'training' and count != 0 or role == 'training' and level.isna()")
        for one in (study, wrecked)
    )
    pd.testing.assert_frame_equal(first.reset_index(drop=True), second.reset_index(drop=True))


def test_it_gives_what_its_rows_give_as_an_external_cohort(study, tmp_path):
    table = cohort().drop(columns="set")
    table[60:].to_csv(tmp_path / "test.csv", index=False)
    ours, theirs = study.result_bytes(), finished(tmp_path, table[:60], None, external=["test.csv"]).result_bytes()
    ours = {name.replace("test_", "external_"): content for name, content in ours.items()}
    assert ours.keys() == theirs.keys()
    assert {name for name in ours if ours[name] != theirs[name]} == {
        "summary.txt",
        "characteristics.csv",
        "left_out.csv",
    }
    assert study.read("left_out").query("name in ['L005', 'L099']")["kind"].tolist() == ["row", "test row"]


def test_its_tables_follow_from_its_predictions(study):
    def read(name):
        return study.read(f"test_{name}").query("method == 'logistic'")

    cases = read("predictions").merge(study.table[["lesion", "sex"]], left_on="id", right_on="lesion")
    truth = cases["label"] == "malignant"
    assert read("confusion")["count"].tolist() == [*peer.confusion_matrix(cases["label"], cases["predicted"]).flat]
    acted = cases["probability"] >= 0.2
    benefit = ((acted & truth).sum() - (acted & ~truth).sum() / 4) / len(cases)
    assert read("decision_curve").query("threshold == 0.2")["net_benefit"].item() == pytest.approx(benefit)
    bins = read("calibration_curve")
    assert bins["observed"] @ bins["predictions"] == pytest.approx(truth.sum())
    women = cases[truth & (cases["sex"] == "F")]
    sensitivity = read("subgroups").query("value == 'F' and metric == 'sensitivity'")["mean"].item()
    assert sensitivity == pytest.approx((women["predicted"] == "malignant").mean())
    worst = cases.assign(truth=truth).groupby("group")[["truth", "score"]].max()
    by_patient = read("patients").query("level == 'patient' and metric == 'auc'")["mean"].item()
    assert by_patient == pytest.approx(peer.roc_auc_score(worst["truth"], worst["score"]))


def test_the_nested_results_take_a_patients_worst_lesion_too(study):
    cases = study.read("predictions").query("method == 'logistic' and protocol == 'nested'")
    cases = cases.merge(study.read("cohort")[["id", "group"]]).assign(truth=lambda t: t["label"] == "malignant")
    worst = cases.groupby(["split", "group"])[["truth", "score"]].max()
    expected = np.mean([peer.roc_auc_score(split["truth"], split["score"]) for _, split in worst.groupby("split")])
    found = study.read("patients").query("method == 'logistic' and protocol == 'nested' and level == 'patient'")
    assert found.query("metric == 'auc'")["mean"].item() == pytest.approx(expected)


def test_changing_it_refits_nothing(tmp_path):
    project = finished(tmp_path, cohort())
    project.table.loc[80, "f1"] += 1
    project.save_table()
    assert runner.stages(runner.run_here(project)).keys() <= {"load_features", "aggregate", "publish"}


def test_it_may_be_a_file_of_its_own(study, tmp_path):
    for name, rows in cohort().groupby("set"):
        rows.drop(columns="set").to_csv(tmp_path / f"{name}.csv", index=False)
    stacked = finished(
        tmp_path, cohort(), {"column": "file", "value": "test"}, data={"path": ["train.csv", "test.csv"]}
    )
    assert stacked.result_bytes()["test_metrics.csv"] == study.result_bytes()["test_metrics.csv"]


def test_its_spectra_have_no_say_in_the_studys_wavenumbers(tmp_path):
    random = np.random.default_rng(0)
    for name, rows, step in ("train", 20, 2.0), ("test1", 4, 1.0), ("test2", 4, 1.0):  # most files have the finer axis
        axis = np.arange(400, 601, step)
        spectra = pd.DataFrame(np.sin(axis / 9) + random.normal(5, 0.02, (rows, len(axis))), columns=axis)
        cases = {"lesion": [f"{name}-{row}" for row in range(rows)], "diagnosis": ["benign", "malignant"] * (rows // 2)}
        spectra.assign(**cases).to_csv(tmp_path / f"{name}.csv", index=False)
    evaluation = {"test_set": {"column": "file", "value": ["test1", "test2"]}}
    data = {"path": ["test1.csv", "test2.csv", "train.csv"]}
    runner.run_here(project := Project(tmp_path, data=data, evaluation=evaluation, methods=["logistic"]))
    assert list(project.read("class_means")["wavenumber"].unique()) == list(range(400, 601, 2))
    assert len(project.read("test_predictions")) == 8


def copy_of_a_row(table):
    table.iloc[80, :8] = table.iloc[10, :8]
    return table.assign(sex=table["sex"].mask(table.index == 80, table["sex"][10]))


@pytest.mark.parametrize(
    ("change", "test_set", "cause"),
    [
        (None, {"column": "sett"}, "test_set.column: .* has no column 'sett'. Did you mean 'set'"),
        (None, {"value": "tests"}, "no row has 'tests' in the column 'set'. Did you mean 'test'"),
        (None, {"value": ["test", "train"]}, "none is left to train on"),
        (lambda table: table.replace({"P40": "p3"}), {}, "Test set: the patients 'P3' have rows both in it and"),
        (copy_of_a_row, {}, "Test set: some rows have the features of a training row: 'L080 = L010'"),
    ],
)
def test_mistakes_are_named(tmp_path, change, test_set, cause):
    with pytest.raises(InputError, match=cause):
        finished(tmp_path, change(cohort()) if change else cohort(), TEST_SET | test_set)
