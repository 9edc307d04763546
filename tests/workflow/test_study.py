"""The workflow from end to end, as users run it."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lesionflow.cache.layout import STAGES
from tests.project import BIN, CHECKOUT, SMALL_SVM, Project, simulated_table


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    table = simulated_table(90)
    table.iloc[::11, 2] = np.nan
    project = Project(tmp_path_factory.mktemp("finished"), table, methods=[SMALL_SVM, "logistic"])
    project.printed = project.run()
    return project


def test_gridsearchcv_rebuilds_the_study_from_splits_csv(finished):
    table = finished.table.set_index("lesion")
    features, positive = table.drop(columns="diagnosis"), table["diagnosis"] == "malignant"
    pipeline = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), PCA(svd_solver="full"), SVC())
    axes = {"pca__n_components": "k", "svc__C": "C", "svc__gamma": "gamma"}

    def search(rows):
        grid = {name: SMALL_SVM[axis] for name, axis in axes.items()}
        found = GridSearchCV(pipeline, grid, cv=PredefinedSplit(rows["inner_fold"].astype(int)))
        return found.fit(features.loc[rows["id"]], positive[rows["id"]])

    once = search(finished.read("cohort"))
    grid = finished.read("grid").query("method == 'pca_svm'")
    np.testing.assert_allclose(grid["cv_score"], once.cv_results_["mean_test_score"])
    for (protocol, split), chosen in (
        finished.read("choices").query("method == 'pca_svm'").groupby(["protocol", "split"])
    ):
        train = finished.read("splits").query(f"split == {split} and role == 'train'")
        found = search(train) if protocol == "nested" else once
        setting = {name: chosen[axis].item() for name, axis in axes.items()}
        assert chosen["cv_score"].item() == pytest.approx(found.best_score_)
        place = found.cv_results_["params"].index(setting)
        assert found.cv_results_["mean_test_score"][place] == pytest.approx(found.best_score_)
        model = pipeline.set_params(**setting).fit(features.loc[train["id"]], positive[train["id"]])
        ours = finished.read("predictions").query(
            f"method == 'pca_svm' and protocol == '{protocol}' and split == {split}"
        )
        np.testing.assert_allclose(ours["score"], model.decision_function(features.loc[ours["id"]]), atol=0.005)


def test_metrics_follow_from_the_predictions(finished):
    metrics = finished.read("metrics").set_index(["method", "protocol", "metric"])
    assert len(metrics) == 2 * 2 * 9
    for key, lines in finished.read("predictions").groupby(["method", "protocol"]):
        aucs = [roc_auc_score(split["label"] == "malignant", split["score"]) for _, split in lines.groupby("split")]
        assert metrics.loc[(*key, "auc"), ["mean", "sd"]].tolist() == pytest.approx(
            [np.mean(aucs), np.std(aucs, ddof=1)]
        )
        assert ((lines["score"] > 0) == (lines["predicted"] == "malignant")).all()
        assert f"{np.mean(aucs):.3f}" in finished.printed


def test_the_record_counts_the_fits(finished):
    record = finished.record()
    assert record["fits_by_stage"]["search_grid"] == (4 + 1) * 3 * (8 + 11)
    assert record["fits_capped"] == 0
    assert set(finished.read("apparent")["protocol"]) == {"nested", "tuned_once", "final"}


def test_same_bytes_with_two_cores_and_tiny_packs(finished, tmp_path):
    other = Project(tmp_path, finished.table, **finished.config | {"execution": {"pack_seconds": 0.002}})
    other.run(cores=2)
    assert len(list(tmp_path.glob("results/.cache/search_grid/*/*"))) > 4
    assert other.result_bytes() == finished.result_bytes()


def test_each_stage_can_be_stopped_at(project):
    for stage in STAGES[STAGES.index("load_features") : STAGES.index("run_bootstrap")]:
        assert f"Jobs: {stage}." in (project.run("--until", stage) if len(stage) % 2 else project.run(stage))
        assert not project.results.exists()
    assert "Jobs: aggregate, publish." in project.run("--until", "aggregate")
    assert (project.results / "metrics.csv").exists()


def test_plain_snakemake_stops_at_a_stage_and_keeps_no_as_text(project):
    project.table = simulated_table(classes=("YES", "NO"))
    project.save_table()
    del project.config["study"]
    path = project.set(data={"positive": "NO"}, report=True).folder / "study.yaml"
    path.write_text(path.read_text().replace("'NO'", "NO"))
    command = [BIN / "snakemake", "--snakefile", CHECKOUT / "Snakefile", "--configfile", "study.yaml", "--cores", "1"]
    assert "Jobs: load_features, make_splits." in project.call([*command, "until_make_splits"])
    project.call([*command, "--until", "aggregate"])
    project.config["study"] = "study"
    assert project.record()["config"]["data"]["positive"] == "NO"
    assert not (project.results / "report.html").exists()


def test_a_users_config_takes_nothing_from_the_example(project):
    del project.config["data"]["positive"]
    command = [BIN / "snakemake", "--snakefile", CHECKOUT / "Snakefile", "--configfile", "study.yaml"]
    assert "data.positive" in project.set().call(command, succeeds=False)


@pytest.mark.parametrize(
    ("config", "edit", "cause"),
    [
        ({"data": {"path": "absent.csv"}}, None, "absent.csv"),
        ({"data": {"label": "diagnose"}}, None, "'diagnose'"),
        ({"evaluation": {"repeat": 3}}, None, "'repeats'"),
        ({"methods": [SMALL_SVM | {"C": [-1]}]}, None, "above 0"),
        ({}, lambda t: t.assign(f3=t["f3"].astype(str).mask(t.index == 4, "oops")), "oops"),
        ({}, lambda t: t.assign(diagnosis="malignant"), "single class"),
        ({}, lambda t: t.assign(diagnosis=["malignant"] * 2 + ["benign"] * 88), "'malignant' has 2"),
    ],
)
def test_bad_input_is_one_message_and_costs_no_results(finished, tmp_path, config, edit, cause):
    project = Project(tmp_path, (edit or (lambda table: table))(finished.table), **config)
    project.results.mkdir(parents=True)
    (project.results / "metrics.csv").write_text("earlier")
    lines = [line for line in project.run(succeeds=False).splitlines() if cause in line]
    assert len(lines) == 1
    assert lines[0].startswith("lesionflow: ")
    assert project.result_bytes() == {"metrics.csv": b"earlier"}
