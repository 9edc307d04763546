"""The example of docs/contributing.md, as one module and one line, through everything that a study makes."""

import json
import re
import runpy
import sys
from dataclasses import asdict, dataclass

import jsonschema
import numpy as np
import pytest
from sklearn.base import clone

import lesionflow
from lesionflow.classifiers.base import Axis, Classifier, Fitted
from lesionflow.classifiers.registry import CLASSIFIERS
from lesionflow.config.methods import MethodConfig
from lesionflow.config.schema import json_schema
from lesionflow.errors import InputError
from lesionflow.recipe import Method, Search
from lesionflow.search.selection import Pick, cell_at
from lesionflow.splitting.design import Design
from lesionflow.tables.tuning import grid
from tests.pipeline.runner import run_here, search_fits
from tests.project import CHECKOUT, SMALL_SVM
from tests.studies import simulated_cohort, study_of

CENTROID = {"preset": "logistic", "name": "near", "classifier": "centroid", "centre": "median", "shrinkage": [0, 0.1]}


@pytest.fixture
def centroid(tmp_path, monkeypatch):
    page = (CHECKOUT / "docs/contributing.md").read_text().partition("## Adding a classifier")[2]
    (tmp_path / "centroid.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(CLASSIFIERS, "centroid", "centroid:Centroid")
    yield
    sys.modules.pop("centroid", None)


def test_a_new_axis_reaches_the_tables_the_report_and_the_model(centroid, project):
    run_here(project.set(methods=[CENTROID, SMALL_SVM], report=True))
    choices, cells = project.read("choices"), project.read("grid").query("method == 'near'")
    assert list(choices)[3:] == ["k", "C", "gamma", "cv_score", "coef0", "ranking", "classifier", "shrinkage"]
    assert choices["shrinkage"].notna().equals(choices["classifier"] == "centroid")
    assert cells["shrinkage"].tolist() == [0, 0.1]
    stability = project.read("stability").query("setting == 'shrinkage'").set_index("value")["count"]
    nested = choices.query("method == 'near' and protocol == 'nested'")
    assert stability.to_dict() == nested["shrinkage"].value_counts().to_dict()

    best = cells.loc[cells["cv_score"].idxmax(), "shrinkage"]
    report = (project.results / "report.html").read_text()
    assert "The classifier was the nearest shrunken class median (Δ = 0 or 0.1)" in report
    assert f"unranked; Δ = {best:g}<" in report
    assert (project.results / "figures/score_by_shrinkage_near.svg").exists()

    features, positive = project.table.iloc[:, :8], project.table["diagnosis"] == "malignant"
    rows = ((features - features.mean()) / features.std(ddof=0)).to_numpy()
    centres = np.array([np.median(rows[positive == label], axis=0) for label in (False, True)])
    distances = np.linalg.norm(rows[:, None] - (centres - centres.clip(-best, best)), axis=2)
    predicted = lesionflow.load_model(project.results / "models/near.json").predict(project.table)
    np.testing.assert_allclose(predicted["score"], distances[:, 0] - distances[:, 1], atol=1e-5)

    run_here(project.set(methods=[CENTROID | {"shrinkage": [0, 0.1, 0.3]}, SMALL_SVM], report=False))
    assert search_fits(project) == 5 * 3  # the new value, on each inner fold of four splits and the whole cohort


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shrinkage": 2}, r"methods\[1\].shrinkage: values must lie between 0 and 1"),
        ({"centre": "mode"}, r"methods\[1\].centre: should be 'mean' or 'median'"),
        ({"shrinkag": 0}, "Did you mean 'shrinkage'"),
        ({"classifier": "svm"}, "has no effect on the rbf svm classifier"),
    ],
)
def test_its_keys_are_checked(centroid, project, keys, message):
    with pytest.raises(InputError, match=message):
        project.set(methods=[CENTROID | keys]).plan()


def test_the_schema_and_the_estimator_follow(centroid):
    schema = json.loads(json_schema())
    jsonschema.validate({"data": {"path": "a.csv"}, "methods": [CENTROID]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"data": {"path": "a.csv"}, "methods": [CENTROID | {"centre": "mode"}]}, schema)
    freshly_imported = runpy.run_path(str(CHECKOUT / "src/lesionflow/estimator.py"))["TunedClassifier"]
    tuned = clone(freshly_imported("logistic", classifier="centroid").set_params(shrinkage=0.3))
    cohort = simulated_cohort()
    assert tuned.fit(cohort.features, cohort.labels).best_params_ == {"shrinkage": 0.3}


@dataclass(frozen=True)
class Window(Classifier):
    """Scores by the difference in means over a few columns, so that each cell has a score of its own."""

    AXES = (Axis("first", "1..3", "count"), Axis("width", "1..4", "count"), Axis("power", "1..2"))

    def fit(self, train, labels, setting):
        difference = train[labels == 1].mean(axis=0) - train[labels == 0].mean(axis=0)
        inside = np.isin(np.arange(len(difference)), setting["first"] + np.arange(setting["width"]))
        return Fitted({"weights": inside * np.sign(difference) * np.abs(difference) ** setting["power"]})

    def score(self, state, rows):
        return rows @ state["weights"][:, None]

    def describe(self, classes):
        return "a window"


@pytest.mark.parametrize("ladder", ["first", "width", "power"])
def test_any_axis_can_be_the_ladder(monkeypatch, ladder):
    keys = {"preset": "pca_svm", "classifier": "window", "k": [4, 8], "metric": "auc"}
    monkeypatch.setitem(CLASSIFIERS, "window", f"{__name__}:Window")
    plain = study_of(simulated_cohort(), Design(repeats=2), keys)
    monkeypatch.setattr(Window, "LADDER", ladder)
    climbed = study_of(simulated_cohort(), Design(repeats=2), keys)
    assert climbed.methods[0].method.searches[0].fits_per_point > 1
    assert len({line["cv_score"] for line in grid(plain)}) > 10
    assert list(grid(climbed)) == list(grid(plain))
    assert climbed.methods[0].picks == plain.methods[0].picks
    for key, outcome in plain.methods[0].outcomes.items():
        np.testing.assert_array_equal(climbed.methods[0].outcomes[key].inner, outcome.inner)


@pytest.mark.parametrize(
    "keys", ["auto", "sigmoid_svm", {"estimator": "sklearn.svm.SVC", "grid": {"gamma": ["scale", 1], "C": [1, 2]}}]
)
def test_what_jobs_are_given_survives_json(keys):
    def through_json(value):
        return json.loads(json.dumps(value, sort_keys=True))

    method = MethodConfig.model_validate(keys).resolve()
    assert Method.from_json(through_json(asdict(method))) == method
    for search in method.searches:
        assert Search.from_json(through_json(asdict(search.shared()))) == search.shared()
        assert sorted(map(tuple, through_json(search.points))) == sorted(set(search.points))
        assert Pick.from_json(through_json(pick := Pick(0, cell_at(search, search.size - 1)))) == pick
