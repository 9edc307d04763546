import html
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax

from lesionflow.model.file import load_model
from lesionflow.model.predicting import predict, read_new_cases
from lesionflow.report.figures import signatures
from lesionflow.report.formatting import MINUS
from lesionflow.report.signatures import TIMES
from tests.pipeline.runner import run_here
from tests.project import SMALL_SVM, Project, simulated_table

LINEAR = [
    {"preset": "lasso", "always": ["sex", "<b>age</b>"], "C": [0.02, 0.1, 0.2]},
    {"preset": "lasso", "name": "net", "l1_ratio": [0.3, 0.6], "ranking": "anova", "k": [3, 6]},
    {"preset": "logistic", "ranking": "pca", "k": 3, "always": ["f1"]},
    {"preset": "pca_svm", "name": "svm", "kernel": "linear", "k": 4, "C": 1},
    {"preset": "auto", "name": "blend", "classifier": "logistic", "scaling": "standard", "C": [0.1, 1]},
    {"estimator": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis", "name": "lda", "features": ["f*"]},
]
OTHERS = [
    SMALL_SVM,
    {"preset": "logistic", "name": "robust", "scaling": "robust"},
    {"estimator": "sklearn.svm.SVC", "parameters": {"kernel": "poly"}},
    {"estimator": "sklearn.neighbors.RadiusNeighborsClassifier", "parameters": {"radius": 5.5}},
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table = simulated_table(90)
    table["f0"] += 1e5  # far from 0 for its spread
    table.loc[::8, "f1"] = np.nan
    table["sex"], table["<b>age</b>"] = np.array(["F", "M", "M"])[np.arange(90) % 3], np.arange(90) % 41 + 35
    project = Project(tmp_path_factory.mktemp("linear"), table, methods=LINEAR + OTHERS, report={"dpi": 72})
    with pytest.MonkeyPatch.context() as patch:
        project.nomograms, draw = {}, signatures._nomogram

        def keep(results, method, *arguments):
            project.nomograms[method] = draw(results, method, *arguments)
            return project.nomograms[method]

        patch.setattr(signatures, "_nomogram", keep)
        run_here(project)
    return project


def predicted(project, method, file="data.csv"):
    model = load_model(project.results / f"models/{method}.json")
    return predict(model, read_new_cases(model, [project.folder / file]))


def values_of(table, feature):
    column, _, level = feature.partition("=")
    return (table[column] == level).astype(float) if level else table[column]


def by_hand(table, lines):
    assert lines["feature"].iloc[0] == "(intercept)"
    terms = (
        line.coefficient * values_of(table, line.feature).fillna(line.if_missing) for line in lines[1:].itertuples()
    )
    return np.asarray(lines["coefficient"].iloc[0] + sum(terms))


def test_coefficients_give_the_scores_and_probabilities_of_predict(study):
    table, platt = study.read("coefficients"), study.read("score_to_probability").set_index("method")
    assert list(table)[:3] == ["method", "feature", "coefficient"]
    assert set(table["method"]) == {"lasso", "net", "logistic", "svm", "blend", "lda"}
    for method, lines in table.groupby("method"):
        scores, found = by_hand(study.table, lines), predicted(study, method)
        assert scores == pytest.approx(found.scores[:, 0], abs=1e-5), method
        chances = expit(platt["slope"][method] * scores + platt["intercept"][method])
        assert chances == pytest.approx(found.probabilities[:, 0], abs=1e-5)


def test_an_odds_ratio_is_for_one_sd_more(study):
    table = study.read("coefficients").query("feature == 'f3'").set_index("method")
    study.table.assign(f3=study.table["f3"] + study.table["f3"].std(ddof=0)).to_csv(
        study.folder / "more.csv", index=False
    )
    for method, log_odds in ("logistic", lambda found: found.scores), ("svm", lambda found: logit(found.probabilities)):
        rise = log_odds(predicted(study, method, "more.csv")) - log_odds(predicted(study, method))
        assert np.exp(rise) == pytest.approx(table["odds_ratio_per_sd"][method], rel=1e-4)


def test_the_printed_formula_gives_them_too(study):
    page = (study.results / "report.html").read_text()
    assert "<b>age</b>" not in page
    formulas = re.findall(r"model of (\w+), with each feature in its own units, is: score = (.*?)\. The prob", page)
    assert len(formulas) == len(LINEAR)
    for method, formula in formulas:
        intercept, *terms = re.split(r" (?=[-+] )", html.unescape(formula).replace(MINUS, "-"))
        scores = float(intercept)
        for number, feature in (term.split(f" {TIMES} ") for term in terms):
            values = values_of(study.table, feature.strip("[]"))
            scores += float(number.replace(" ", "")) * values.fillna(values.median())
        assert scores.to_numpy() == pytest.approx(predicted(study, method).scores[:, 0], abs=1e-3), method


def test_the_nomogram_reads_as_the_model_predicts(study):
    axes = study.nomograms["lasso"].figure.axes[0]
    names = [label.get_text() for label in axes.get_yticklabels()]

    def ticks(name):
        own = (text for text in axes.texts if round(text.get_position()[1]) == names.index(name))
        return {text.get_text(): text.get_position()[0] for text in own}

    def scale(name):
        return np.array([(float(text.replace(MINUS, "-")), place) for text, place in ticks(name).items()]).T

    cases = study.table.dropna()
    points = sum(np.polyval(np.polyfit(*scale(name), 1), cases[name]) for name in names[1:-2] if name != "sex")
    points += cases["sex"].map(ticks("sex"))
    chances, places = scale(names[-1])
    read = np.polyval(np.polyfit(places, logit(chances), 1), np.polyval(np.polyfit(*scale("Total points"), 1), points))
    assert expit(read) == pytest.approx(predicted(study, "lasso").probabilities[cases.index, 0], abs=2e-3)


def test_a_levels_odds_ratio_is_against_the_commonest(study):
    lines = study.read("coefficients").query("method == 'lasso'").set_index("level")
    for sex in "FM":
        study.table.assign(sex=sex).to_csv(study.folder / f"{sex}.csv", index=False)
    rise = predicted(study, "lasso", "F.csv").scores - predicted(study, "lasso", "M.csv").scores
    assert np.exp(rise) == pytest.approx(lines["odds_ratio"]["F"], rel=1e-4)
    assert (lines["versus"]["F"], lines["odds_ratio"]["M"]) == ("M", 1)


def test_a_lasso_model_needs_only_its_own_features(study):
    lines = study.read("coefficients").query("method == 'lasso'")[1:].set_index("feature")
    columns = list({name.partition("=")[0] for name in lines.index})
    assert {"sex", "<b>age</b>"} < set(columns)
    assert set(study.read("final_features").query("method == 'lasso'")["feature"]) == set(lines.index)
    study.table[columns].to_csv(study.folder / "few.csv", index=False)
    assert np.array_equal(predicted(study, "lasso", "few.csv").scores, predicted(study, "lasso").scores)
    shares = study.read("selected_features").query("method == 'lasso'").set_index("feature")["share"]
    assert lines["share_chosen"].to_dict() == shares.reindex(lines.index, fill_value=0).to_dict()


def test_the_path_passes_through_the_final_model_and_the_search(study):
    tuning, grid = (study.read(name).query("method == 'lasso'") for name in ("lasso_tuning", "grid"))
    assert list(tuning["cv_score"]) == list(grid["cv_score"])
    path = study.read("lasso_path").query("method == 'lasso'").merge(tuning[tuning["chosen"]], on="C")
    lines = study.read("coefficients").query("method == 'lasso'")[1:].set_index("feature")
    expected = (lines["coefficient"] * lines["sd"]).to_dict()
    assert path.set_index("feature")["coefficient_per_sd"].to_dict() == pytest.approx(expected, abs=1e-4)


def test_with_three_classes_the_sums_are_a_softmaxs(tmp_path):
    table = simulated_table(75, classes=("a", "b", "c"))
    project = Project(tmp_path, table, methods=["lasso"], data={"positive": None}, report={"dpi": 72})
    run_here(project)
    sums = np.column_stack([by_hand(table, lines) for _, lines in project.read("coefficients").groupby("class")])
    assert logit(softmax(sums, axis=1)) == pytest.approx(predicted(project, "lasso").scores, abs=1e-5)


def test_a_long_formula_is_left_to_its_file(tmp_path):
    methods = [{"preset": "logistic", "name": f"top{k}", "ranking": "anova", "k": k, "C": 1} for k in (10, 11, 41)]
    project = Project(tmp_path, simulated_table(60, 45), methods=methods, report={"dpi": 72})
    run_here(project)
    page = (project.results / "report.html").read_text()
    assert "model of top11, with each feature" in page
    assert "model of top41 is linear, with 41 terms" in page
    assert [path.stem for path in project.results.glob("figures/nomogram*.svg")] == ["nomogram_top10"]


def test_a_lasso_that_keeps_nothing_is_reported_as_such(tmp_path):
    project = Project(tmp_path, methods=[{"preset": "lasso", "C": [1e-4, 1e-3]}], report={"dpi": 72})
    run_here(project)
    assert list(project.read("coefficients")["feature"]) == ["(intercept)"]
    assert not project.read("importance")["importance"].any()
    assert "which keeps 0 features" in (project.results / "report.html").read_text()
    assert pd.Series(predicted(project, "lasso").scores[:, 0]).nunique() == 1
