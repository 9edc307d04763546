"""Whatever reports a k reports the one that was used, where a ranking has fewer columns to give."""

import json

import pytest

from lesionflow.splitting.design import Design
from lesionflow.tables.stability import grid_edges
from tests.pipeline.runner import cut_search, run_here
from tests.project import simulated_table
from tests.studies import simulated_cohort, study_of

SVM = {"preset": "pca_svm", "C": [1, 8], "gamma": 0.01}


def run(project, table, **method):
    project.table = table
    project.save_table()
    run_here(cut_search(project.set(methods=[SVM | method], evaluation={"inner_folds": 2}), 3))


def reported(project):
    model = json.loads((project.results / "models/pca_svm.json").read_bytes())["model"]
    return {
        "choices": set(project.read("choices")["k"]),
        "stability": set(project.read("stability").query("setting == 'k'")["value"]),
        "grid": project.read("grid")["k"].tolist(),
        "final": model["predictor"]["members"][0]["setting"]["k"],
        "record": project.record()["methods"]["pca_svm"]["searches"][0]["k"],
    }


def k_edges(project):
    edges = project.read("grid_edges") if (project.results / "grid_edges.csv").exists() else None
    return [] if edges is None else edges.query("setting == 'k'")["edge"].tolist()


def test_n_rows_give_one_component_fewer(project):
    """Of 20 rows, a split trains on 14 and an inner fold of the whole cohort on 10."""
    run(project, simulated_table(20, 60), k=[25, 50])
    assert reported(project) == {"choices": {13}, "stability": {13}, "grid": [9, 9], "final": 19, "record": [19]}
    assert k_edges(project) == []


def test_only_the_values_beyond_the_rank_are_cut(project):
    run(project, simulated_table(20, 60), k="1..30")
    assert reported(project)["grid"] == sorted([*range(1, 10)] * 2)
    assert reported(project)["record"] == [*range(1, 10)]
    assert k_edges(project) == []  # neither end could go further


def test_the_grid_keeps_each_scores_own_k(project):
    run(project, simulated_table(20, 60), k=[2, 5, 30, 40])
    cut = project.read("grid")
    assert k_edges(project) == ["low"]
    run(project, simulated_table(20, 60), k=[2, 5, 9])
    assert cut.equals(project.read("grid"))


def test_the_methods_text_has_the_k_that_was_used(project):
    run(project.set(report=True), simulated_table(20, 60), k=[25, 50])
    page = (project.results / "report.html").read_text()
    assert "principal components (k = 19)" in page
    assert "k = 19; C = " in page  # the final model


@pytest.mark.parametrize(
    ("method", "used"),
    [({"ranking": "anova", "max_correlation": 0.99}, 3), ({"ranking": "pca"}, 3), ({"always": "f0"}, 3)],
)
def test_copies_are_no_further_columns(project, method, used):
    table = simulated_table(60, 3)
    table = table.assign(**{f"twice{i}": 2 * table[f"f{i}"] + 1 for i in range(3)})
    run(project, table, k=[4, 5], **method)
    assert reported(project) == {
        "choices": {used},
        "stability": {used},
        "grid": [used] * 2,
        "final": used,
        "record": [used],
    }


@pytest.mark.parametrize("method", [{"ranking": "mrmr", "k": 5}, {"ranking": "none"}])
def test_constant_columns_with_nothing_to_search(project, method):
    project.table = simulated_table(60, 3).assign(flat=1.0, level=2.0)
    project.save_table()
    run_here(project.set(methods=[SVM | {"C": 1} | method]))
    assert reported(project) == {"choices": {3}, "stability": {3}, "grid": [3], "final": 3, "record": [3]}


def test_a_tie_at_the_edge_of_a_grid_does_not_speak_for_a_wider_one():
    def low_edge(signal, values):
        method = {"preset": "logistic", "C": values, "metric": "auc"}
        study = study_of(simulated_cohort(signal=signal), Design(repeats=4, inner_folds=3), method)
        return next(line for line in grid_edges(study) if line["edge"] == "low")

    tied, beaten = low_edge(30, [0.1, 1, 10]), low_edge(0.8, [0.01, 1000])
    assert (tied["share"], tied["rising"]) == (1, 0)
    assert beaten["share"] == beaten["rising"] > 0


@pytest.mark.parametrize(
    ("method", "edges"), [("auto", {"low"}), ({"preset": "auto", "ranking": "anova"}, {"low", "high"})]
)
def test_a_family_that_tries_all_the_features_has_no_highest_k(method, edges):
    study = study_of(simulated_cohort(columns=50), Design(repeats=2, inner_folds=3), method)
    assert {line["edge"] for line in grid_edges(study) if line["setting"] == "k"} == edges
