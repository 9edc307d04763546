"""Methods that name a scikit-learn classifier."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from lesionflow.classifiers import classifier_of, libraries_of
from lesionflow.classifiers.scikit_learn.scores import scores_of
from lesionflow.classifiers.scikit_learn.values import typed
from lesionflow.config.loading import load_config
from lesionflow.config.methods import MethodConfig
from lesionflow.errors import InputError
from lesionflow.splitting.design import WHOLE, Design
from tests.pipeline.runner import fresh_results, run_here, search_fits
from tests.project import BIN, CHECKOUT, SMALL_SVM, Project, simulated_table
from tests.studies import simulated_cohort, study_of

FOREST = {
    "name": "forest",
    "estimator": "sklearn.ensemble.RandomForestClassifier",
    "parameters": {"n_estimators": 5},
    "grid": {"max_depth": [1, None], "max_features": [1, 1.0]},
}
NEIGHBOURS = {"name": "knn", "estimator": "sklearn.neighbors.KNeighborsClassifier", "grid": {"n_neighbors": [3, 9]}}
KERNEL = {"estimator": "sklearn.svm.SVC", "ranking": "anova", "k": [2, 4], "grid": {"gamma": ["scale", 0.1], "C": 2}}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table = simulated_table(100)
    project = Project(tmp_path_factory.mktemp("estimators"), table[:60], report=True, external=["other.csv"])
    project.new = table[60:]
    project.new.to_csv(project.folder / "other.csv", index=False)
    project.printed = project.set(methods=[FOREST, NEIGHBOURS, KERNEL, SMALL_SVM]).run()
    return project


def search_of(keys):
    return MethodConfig.model_validate(keys).resolve().searches[0]


def test_its_axes_are_columns_and_values_stay_as_written(study):
    cells = pd.read_csv(study.results / "grid.csv", dtype=str, na_filter=False).groupby("method")
    forest = cells.get_group("forest")[["max_depth", "max_features"]].to_numpy().tolist()
    assert forest == [["1", "1"], ["1", "1.0"], ["null", "1"], ["null", "1.0"]]
    assert set(cells.get_group("SVC")["gamma"]) == {"scale", "0.1"}
    assert set(cells.get_group("pca_svm")["gamma"]) == {"0.02", "0.2"}
    assert set(study.read("choices").query("method == 'knn'")["n_neighbors"]) <= {3, 9}
    assert "forest" in set(study.read("comparisons")["method"])


def test_the_report_describes_it(study):
    report = (study.results / "report.html").read_text()
    assert "RandomForestClassifier from scikit-learn" in report
    assert "with n_estimators = 5" in report
    assert "(max_depth = 1 or null; max_features = 1 or 1.0)" in report
    assert (study.results / "figures/heat_map_forest.svg").exists()


def test_a_model_that_is_not_saved_is_named_and_still_scores_external_cases(study):
    assert sorted(path.stem for path in study.results.glob("models/*")) == ["SVC", "forest", "pca_svm"]
    assert "knn: its final model was not saved" in study.printed
    assert "The final model was not saved for knn" in (study.results / "report.html").read_text()
    neighbours = int(study.read("unsaved_models")["n_neighbors"].item())
    peer = make_pipeline(StandardScaler(), KNeighborsClassifier(neighbours))
    peer.fit(study.table.iloc[:, :8], study.table["diagnosis"])
    ours = study.read("external_predictions").query("method == 'knn'")
    assert ours["predicted"].tolist() == peer.predict(study.new.iloc[:, :8]).tolist()
    assert ours["score"].rank().tolist() == pd.Series(peer.predict_proba(study.new.iloc[:, :8])[:, 1]).rank().tolist()


@pytest.mark.parametrize("name", ["forest", "SVC"])
def test_a_saved_model_predicts_in_a_new_process(study, name):
    study.call([BIN / "lesionflow", "predict", f"results/s/models/{name}.json", "other.csv", "-o", "out.csv"])
    before = study.read("external_predictions").query("method == @name")
    assert pd.read_csv(study.folder / "out.csv")["score"].tolist() == before["score"].tolist()


def test_the_recorded_config_gives_the_same_methods(study):
    recorded = [MethodConfig.model_validate(keys).resolve() for keys in study.record()["config"]["methods"]]
    assert recorded == [method.resolve() for method in load_config([study.folder / "study.yaml"]).methods]


@pytest.mark.parametrize(
    ("classes", "peer", "grid", "metric", "scoring"),
    [
        (2, SVC(), {"C": [0.1, 10], "kernel": ["rbf", "poly"]}, "auc", "roc_auc"),
        (3, SVC(break_ties=True), {"C": [0.1, 10]}, "accuracy", "accuracy"),
        (2, GaussianNB(), {"var_smoothing": [1e-9, 1.0]}, "auc", "roc_auc"),
        (3, GaussianNB(), {"var_smoothing": [1e-9, 1.0]}, "auc", "roc_auc_ovr"),
        (3, KNeighborsClassifier(), {"n_neighbors": [2, 7]}, "balanced_accuracy", "balanced_accuracy"),
    ],
)
def test_the_search_equals_gridsearchcv(classes, peer, grid, metric, scoring):
    cohort, path = simulated_cohort(classes=classes), f"{type(peer).__module__}.{type(peer).__name__}"
    method = {"estimator": path, "grid": grid, "ranking": "anova", "k": [3, 6], "metric": metric}
    ours = study_of(cohort, Design(repeats=1, inner_folds=3), method)
    folds = np.zeros(60, int)
    for number, (_, rows) in enumerate(next(split for split in ours.splits if split.name == WHOLE).inner):
        folds[rows] = number
    pipeline = make_pipeline(StandardScaler(), SelectKBest(), peer)
    axes = {f"{pipeline.steps[-1][0]}__{name}": values for name, values in grid.items()}
    grids = [axes | {"selectkbest__k": [k]} for k in (3, 6)]
    theirs = GridSearchCV(pipeline, grids, scoring=scoring, cv=PredefinedSplit(folds))
    theirs.fit(cohort.features, cohort.labels)
    np.testing.assert_allclose(ours.methods[0].grid[0], theirs.cv_results_["mean_test_score"])


def test_tiny_probabilities_keep_their_order():
    rows, labels = np.r_[np.linspace(-1, 1, 9), np.linspace(9, 11, 9)][:, None], np.repeat([0, 1], 9)
    bayes, far = GaussianNB().fit(rows, labels), np.linspace(-5, 0, 10)[:, None]
    assert bayes.predict_proba(far)[:, 1].max() < 1e-20
    assert roc_auc_score(np.repeat([0, 1], 5), scores_of(bayes, far)) == 1


def test_an_unset_seed_is_fixed():
    cohort = simulated_cohort()
    forest = classifier_of(search_of(FOREST | {"grid": {}, "parameters": {"n_estimators": 5, "n_jobs": -1}}))
    fitted = forest.fit(cohort.features, cohort.labels, {}).state
    peer = RandomForestClassifier(5, random_state=0).fit(cohort.features, cohort.labels)
    assert np.array_equal(forest.score(fitted, cohort.features), scores_of(peer, cohort.features))
    assert fitted["estimator"].n_jobs == 1


def test_no_columns_leave_the_prior():
    svm = classifier_of(search_of({"estimator": "sklearn.svm.SVC"}))
    assert svm.score(svm.fit(np.empty((4, 0)), np.array([0, 0, 0, 1]), {}).state, np.empty((1, 0))) < 0


def test_a_fit_that_does_not_converge_is_counted():
    cohort, keys = simulated_cohort(), {"estimator": "sklearn.svm.SVC", "grid": {"max_iter": [2, -1]}}
    svm = classifier_of(search_of(keys))
    assert [svm.fit(cohort.features, cohort.labels, {"max_iter": n}).capped for n in ("2", "-1")] == [True, False]


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("[6, 3, 03]", [3, 6]),
        ("[1, 1.0, true, False, null, None, no, 1e-3, .inf]", [1, 1.0, True, False, None, "no", 0.001, float("inf")]),
        ("1..5 step 2", [1, 3, 5]),
        ("[2^-1..2^1, 2^3]", [0.5, 1.0, 2.0, 8]),
        ("1.0..2.0", [1.0, 2.0]),
        ("[[20], [20, 10]]", [(20,), (20, 10)]),
    ],
)
def test_values_are_typed_as_written(tmp_path, written, values):
    method = f"{{estimator: sklearn.svm.SVC, grid: {{C: {written}}}}}"
    (tmp_path / "s.yaml").write_text(f"data: {{path: a.csv, label: y}}\nmethods: [{method}]")
    (search,) = load_config([tmp_path / "s.yaml"]).methods[0].resolve().searches
    assert [repr(typed(value)) for value in search.grid["C"]] == list(map(repr, values))


def test_a_parameter_does_not_take_the_place_of_one_of_our_columns(project):
    method = {"estimator": "sklearn.calibration.CalibratedClassifierCV", "grid": {"method": ["sigmoid", "isotonic"]}}
    run_here(project.set(methods=[method | {"name": "m", "parameters": {"cv": 2}}], evaluation={"repeats": 1}))
    assert project.read("grid")[["method", "param_method"]].to_numpy().tolist() == [["m", "sigmoid"], ["m", "isotonic"]]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"estimator": "sklearn.ensemble.RandomForest"}, "Did you mean 'sklearn.ensemble.RandomForestClassifier'"),
        ({"estimator": "SVC"}, "Did you mean 'sklearn.svm.SVC'"),
        ({"estimator": "absent_package.Model"}, "'absent_package' is not installed"),
        ({"estimator": "os.system"}, "there is no classifier"),
        ({"estimator": "sklearn.svm.SVR"}, "is not a classifier"),
        ({"estimator": "sklearn.ensemble.VotingClassifier"}, "needs the parameter 'estimators'"),
        ({"preset": "auto"}, "either a `preset`"),
        ({"estimator": None}, "either a `preset`"),
        ({"grid": {"gama": [1]}}, "Did you mean 'gamma'"),
        ({"grid": {"C": []}}, "grid.C: needs between 1"),
        ({"grid": {"C": [1, 2]}, "parameters": {"C": 1}}, "under both"),
        ({"parameters": {"class_weight": {"a": 2}}}, "should be a number"),
        ({"grid": {"C": [1, -1], "gamma": [1, 2]}}, "Method 'SVC'.*cannot be fitted with C: -1"),
        ({"grid": {"kernel": ["rbf", "round"]}}, "cannot be fitted with kernel: round"),
        ({"C": 1}, "go under `parameters` or `grid`"),
        ({"classifier": "svm"}, "'classifier' has no effect"),
        ({"k": 3}, "'k' has no effect"),
    ],
)
def test_a_mistake_is_named_before_any_job(project, keys, message):
    with pytest.raises(InputError, match=message):
        project.set(methods=[{"estimator": "sklearn.svm.SVC"} | keys]).plan()


def test_scores_for_pairs_of_classes_are_not_taken_for_those_of_classes():
    cohort = simulated_cohort(classes=3)
    with pytest.raises(InputError, match="decision_function_shape"):
        scores_of(SVC(decision_function_shape="ovo").fit(cohort.features, cohort.labels), cohort.features)


def test_cells_are_reused_and_results_are_those_of_a_fresh_run(project, tmp_path_factory):
    run_here(project.set(methods=[FOREST | {"grid": {"max_features": [1]}}], evaluation={"repeats": 1}))
    run_here(project.set(methods=[FOREST | {"grid": {"max_features": [1, "sqrt"]}}]))
    run_here(project.set(methods=[FOREST | {"grid": {"max_features": [None, 1.0, "sqrt", 1]}}]))
    assert search_fits(project) == 2 * 2 * 3  # two new values, on a split and the whole cohort
    assert project.result_bytes() == fresh_results(project, tmp_path_factory)


def test_a_new_version_of_its_library_fits_it_again(project, monkeypatch):
    assert (libraries_of(search_of(FOREST)), libraries_of(search_of(SMALL_SVM))) == (["scikit-learn", "skops"], [])
    run_here(project.set(methods=[NEIGHBOURS, SMALL_SVM], evaluation={"repeats": 1}))
    monkeypatch.setattr("lesionflow.config.estimators.version", lambda name: "99")
    run_here(project)
    assert search_fits(project) == 2 * 2 * 3


def test_a_class_of_ones_own_runs_and_an_edit_fits_it_again(project, monkeypatch):
    module = Path("own_bayes.py")
    module.write_text("from sklearn.naive_bayes import GaussianNB\nclass Own(GaussianNB): pass\n")
    monkeypatch.syspath_prepend(project.folder)
    method = {"estimator": "own_bayes.Own", "grid": {"var_smoothing": [0.1, 1.0]}}
    run_here(project.set(methods=[method], evaluation={"repeats": 1}))
    assert project.read("unsaved_models")["method"].tolist() == ["Own"]
    module.write_text(module.read_text() + "# edited\n")
    run_here(project)
    assert search_fits(project) == 2 * 2 * 3


def test_other_methods_import_no_scikit_learn():
    code = """
import sys
import lesionflow.report.page, lesionflow.tables.external
from lesionflow.splitting.design import Design
from lesionflow.tables.catalogue import result_files
from tests.studies import simulated_cohort, study_of
result_files(study_of(simulated_cohort(), Design(repeats=1, inner_folds=2), "auto", "paraconsistent"))
print(sorted({"sklearn", "skops", "joblib"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=CHECKOUT, text=True) == "[]\n"
