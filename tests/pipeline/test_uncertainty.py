"""The bootstrap, the learning curve and the clinical comparison, from the config to the page."""

import glob
from unittest.mock import patch

import numpy as np
import pytest

from lesionflow import load_model
from lesionflow.errors import InputError
from lesionflow.features.transform import named_columns
from lesionflow.report.text.names import model_title
from lesionflow.stages import run_bootstrap
from tests.pipeline.runner import run_here, stages
from tests.project import SMALL_SVM, simulated_table

FIXED = {"preset": "logistic", "C": 1}
BOOTSTRAP = {"intervals": None, "inner_folds": 2}


def page(project):
    return " ".join((project.results / "report.html").read_text().split())


def test_the_bootstrap_is_the_default_and_is_kept_when_repeats_or_subgroups_change(project):
    project.table = project.table.assign(patient=[row // 2 for row in range(60)], sex=["F", "M", "M"] * 20)
    project.save_table()
    data = {"group": "patient", "independent_rows": None, "exclude": "sex"}
    run_here(project.set(methods=[FIXED], data=data, report=True))
    quick = project.read("metrics")
    assert set(quick["interval"]) == {"approximate"}
    assert "pproximate" in (project.results / "summary.txt").read_text()
    assert "Approximate 95% CI" in page(project)
    assert "Brackets hold approximate" in page(project)

    planned = stages(project.set(evaluation={"intervals": None}).plan())
    assert set(planned) == {"run_bootstrap", "aggregate", "report", "publish"}
    run_here(project)
    assert project.read("metrics")["mean"].equals(quick["mean"])
    assert "pproximate" not in page(project)
    assert "arXiv:2307.00260" in page(project)

    assert "run_bootstrap" not in stages(project.set(evaluation={"repeats": 6, "subgroups": "sex"}).plan())
    run_here(project)
    for name in "metrics", "subgroups", "patients", "calibration":
        table = project.read(name)
        assert set(table["interval"]) == {"bootstrap"}
        perfect = (table["mean"] == 1) & (table["ci_high"] == 1)
        assert ((table["ci_low"] < table["mean"]) & ((table["mean"] < table["ci_high"]) | perfect)).all()
    assert "run_bootstrap" in stages(project.set(evaluation={"operating_point": "youden"}).plan())


def test_the_bootstrap_copes_with_a_class_of_three(project):
    project.table = project.table.assign(diagnosis=["malignant"] * 3 + ["benign"] * 57)
    project.save_table()
    run_here(project.set(methods=[FIXED], evaluation=BOOTSTRAP | {"scheme": "leave_one_out", "pairs": 20}))
    found = project.read("metrics").query("metric == 'sensitivity'")
    assert (found["ci_high"] - found["ci_low"] > 0.55).all()


def test_few_sites_lead_with_their_own_results(project):
    project.table = project.table.assign(site=["north", "south", "east"] * 20)
    project.save_table()
    run_here(project.set(methods=[FIXED], evaluation=BOOTSTRAP | {"hold_out_by": "site"}, report=True))
    assert page(project).index("at north (20 cases)") < page(project).index("was asked to tell")
    assert page(project).index("By site:") < page(project).index("Nested performance")
    assert set(project.read("subgroups")["interval"]) == {"one model"}


def test_the_learning_curve_rises_where_patients_are_what_is_lacking(project):
    project.table = simulated_table(60, 200, signal=0.35)
    project.save_table()
    run_here(project.set(methods=[FIXED], evaluation={"learning_curve": True}, report=True))
    curve = project.read("learning_curve").query("metric == 'auc'")
    assert curve["patients"].tolist() == [12, 18, 30, 42, 54]
    assert curve["gain"].iloc[0] == pytest.approx(curve["mean"].iloc[-1] - curve["mean"].iloc[0])
    assert curve["gain"].iloc[0] > 0.05
    assert "a model trained on about 42 cases" in page(project)
    assert "From 30 training cases to 54" in page(project)


def test_with_clinical_variables_the_default_study_asks_what_imaging_adds(project):
    project.table = simulated_table(signal=3).assign(age=range(20, 80), sex=["F", "M"] * 30)
    project.save_table()
    del project.config["methods"]
    run_here(project.set(data={"clinical": ["age", "sex"]}, report=True))
    used = project.read("selected_features").groupby("method")["feature"].agg(lambda names: {n[:3] for n in names})
    assert used["clinical"] == {"age", "sex"}
    assert used["imaging"] == {f"f{column}" for column in range(8)}
    assert used["combined"] == used["clinical"] | used["imaging"]
    assert "Does imaging add anything to the clinical variables? Yes" in page(project)
    assert "The answer: combined" in page(project)


def test_only_a_named_method_is_called_primary(project):
    run_here(project.set(methods=[SMALL_SVM, FIXED], report=True))
    assert "primary" not in page(project)
    run_here(project.set(primary="logistic"))
    assert "The answer: logistic" in page(project)
    assert f"{model_title('logistic')} was prespecified as the primary one" in page(project)
    with pytest.raises(InputError, match=r"no method is called 'logistik'.*logistic"):
        project.set(primary="logistik").plan()


def test_naming_a_clinical_variable_refits_the_methods_that_scale_it_apart(project):
    run_here(project.set(methods=[{"preset": "pls_da", "k": 1}]))
    before = project.read("predictions")["score"]
    run_here(project.set(data={"clinical": "f0"}))
    assert not project.read("predictions")["score"].equals(before)


def test_an_estimator_that_refuses_a_small_training_set_loses_only_that_refit(project):
    project.table = simulated_table(24).assign(site=["north", "south", "east"] * 8)
    project.save_table()
    neighbours = {"estimator": "sklearn.neighbors.KNeighborsClassifier", "name": "neighbours"}
    evaluation = BOOTSTRAP | {"hold_out_by": "site", "learning_curve": True, "importance": False}
    with patch.object(run_bootstrap, "BOOTSTRAPS", 6):
        run_here(project.set(methods=[neighbours, FIXED], evaluation=evaluation))
    assert set(project.read("metrics")["interval"]) == {"bootstrap"}
    sizes = project.read("learning_curve").query("metric == 'auc'").groupby("method")["patients"].agg(list)
    assert sizes["neighbours"] == sizes["logistic"][-2:]


def test_sites_of_one_class_lead_with_their_accuracy_and_the_pooled_auc_has_a_caution(project):
    project.table = project.table.assign(site=project.table["diagnosis"].str[0] + ["1", "2"] * 30)
    project.save_table()
    run_here(project.set(methods=[FIXED], evaluation={"hold_out_by": "site", "learning_curve": True}, report=True))
    accuracy = project.read("subgroups").query("value == 'b1' and metric == 'accuracy'")["mean"].item()
    assert f"the accuracy of logistic was {accuracy:.3f}" in page(project)
    assert "undefined at" not in page(project)
    assert "it may be far too low" in page(project)
    assert "bootstrap samples of the stored scores" in page(project)
    assert "There is no learning curve" in page(project)
    assert not (project.results / "learning_curve.csv").exists()


@pytest.mark.parametrize("name", ["ECOG>=2", "f[1]"])
def test_the_default_methods_take_a_clinical_column_by_its_name_and_not_as_a_pattern(project, name):
    project.table = project.table.assign(**{name: ["low", "high", "none"] * 20})
    project.save_table()
    del project.config["methods"]
    plan = project.set(data={"clinical": glob.escape(name)}).plan()
    cohort, views = plan.data.cohort, {m.name: m.resolve().searches[0].view for m in plan.config.methods}
    used = {
        key: [cohort.feature_names[c] for c in named_columns(view, cohort.feature_names)[1]]
        for key, view in views.items()
    }
    assert used["clinical"] == cohort.clinical
    assert used["imaging"] == [f"f{column}" for column in range(8)]


def test_a_clinical_model_beside_raw_spectra_is_not_said_to_be_tuned_alike(project):
    spectra = np.random.default_rng(0).normal(size=(24, 40)).cumsum(axis=1) + 50
    bands = {str(1000 + 4 * place): values for place, values in enumerate(spectra.T)}
    project.table = simulated_table(24)[["lesion", "diagnosis"]].assign(age=range(40, 64), **bands)
    project.save_table()
    del project.config["methods"]
    evaluation = {"repeats": 2, "inner_folds": 2, "importance": False}
    run_here(project.set(data={"clinical": "age"}, evaluation=evaluation, report=True))
    assert "Does imaging add anything" in page(project)
    assert "tuned alike" not in page(project)


def predicted_by_saved_model(project, method):
    project.save_table()
    run_here(project.set(methods=[method]))
    return load_model(project.results / "models" / "logistic.json").predict(project.table)


def test_predictions_in_python_explain_their_cut_off(project):
    found = predicted_by_saved_model(project, FIXED)
    assert f"is above {found['probability_cutoff'][0]:.3g}. The cut-off need not be 0.5" in found.attrs["notes"][-1]


def test_no_cut_off_is_claimed_where_every_probability_is_the_same(project):
    project.table = simulated_table(signal=0, seed=1)
    found = predicted_by_saved_model(project, FIXED)
    assert (found["probability"].nunique(), found["predicted"].nunique()) == (1, 2)
    assert "every case gets the same probability" in found.attrs["notes"][-1]


def test_calls_of_a_less_probable_class_are_counted_and_explained(project):
    project.table = simulated_table(classes=("a", "b", "c")).assign(diagnosis=["a"] * 44 + ["b", "c"] * 8)
    found = predicted_by_saved_model(project.set(data={"positive": None}), FIXED | {"class_weight": "balanced"})
    others = (found["probability"] < found.filter(like="probability_").max(axis=1)).sum()
    assert f"In {others} cases the class that is called is not the most probable" in found.attrs["notes"][-1]


def test_a_cohort_of_six_has_no_learning_curve_and_its_pooled_curves_are_called_biased(project):
    project.table = simulated_table(6)
    project.save_table()
    run_here(project.set(methods=[FIXED], evaluation={"scheme": "leave_one_out", "learning_curve": True}, report=True))
    assert not (project.results / "learning_curve.csv").exists()
    assert "There is no learning curve" in page(project)
    assert "scores of plain leave-one-out, which biases them downward. The legend" in page(project)
