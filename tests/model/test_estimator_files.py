"""Model files of scikit-learn classifiers, honest and forged."""

import io
import json
import re
import sys
import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import skops.io
from sklearn.utils import all_estimators

from lesionflow.classifiers.scikit_learn import saving
from lesionflow.classifiers.scikit_learn.scores import scores_of
from lesionflow.errors import InputError
from lesionflow.model.file import load_model, model_bytes
from lesionflow.model.scoring import score
from lesionflow.splitting.design import Design
from lesionflow.tables.models import final_model
from tests.project import CHECKOUT
from tests.studies import simulated_cohort, study_of

KINDS = dict(all_estimators("classifier"))
SAVED = re.findall(r"`(\w+)`", re.search(r"\| Saved \|.*", (CHECKOUT / "docs/models.md").read_text())[0])
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning", "ignore::FutureWarning")


def fitted(name, classes=2):
    cohort, estimator = simulated_cohort(classes=classes), KINDS[name]()
    quick = {"n_estimators": 3, "random_state": 0, "Cs": 2}
    estimator.set_params(**{key: value for key, value in quick.items() if key in estimator.get_params()})
    return estimator.fit(cohort.features, cohort.labels)


@cache
def honest_model():
    study = study_of(simulated_cohort(), Design(repeats=1, inner_folds=2), {"estimator": "sklearn.svm.SVC"})
    return final_model(study.nested[0], study.methods[0].predictor)


def forged(path, **changes):
    """With a valid checksum, which anyone can compute."""
    model = honest_model()
    members = [model.predictor.members[0]._replace(**changes)]
    path.write_bytes(model_bytes(replace(model, predictor=replace(model.predictor, members=members))))
    return path


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", SAVED)
def test_those_that_the_manual_lists_are_saved_and_always_with_the_same_bytes(name, classes):
    estimator, rows = fitted(name, classes), simulated_cohort(seed=1).features
    arrays = saving.to_arrays(estimator, 8)
    assert np.array_equal(scores_of(saving.from_arrays(arrays), rows), scores_of(estimator, rows))
    assert arrays["skops"].tobytes() == saving.to_arrays(fitted(name, classes), 8)["skops"].tobytes()


@pytest.mark.parametrize("name", ["KNeighborsClassifier", "HistGradientBoostingClassifier", "LabelSpreading"])
def test_others_are_not(name):
    assert saving.to_arrays(fitted(name), 8) is None


@pytest.fixture
def planted(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("class Thing: pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    assert sys.modules.pop("planted", None) is None


@pytest.mark.parametrize("loader", ["ObjectNode", "DictNode", "NdArrayNode", "TypeNode", "TupleNode", "ListNode"])
def test_a_type_that_the_file_names_is_not_imported(planted, tmp_path, loader):
    def rename(node):
        return node | {"__module__": "planted", "__class__": "Thing"} if node.get("__loader__") == loader else node

    arrays, content = honest_model().predictor.members[0].arrays, io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(arrays["skops"].tobytes())) as source, zipfile.ZipFile(content, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            target.writestr(name, json.dumps(json.loads(data, object_hook=rename)) if name == "schema.json" else data)
    with pytest.raises(InputError, match="not safe to open"):
        load_model(forged(tmp_path / "m.json", arrays=arrays | {"skops": np.frombuffer(content.getvalue(), np.uint8)}))


def test_nor_is_its_estimator_or_its_classifier(planted, tmp_path):
    options, rows = honest_model().predictor.members[0].options, simulated_cohort().features
    honest = load_model(forged(tmp_path / "m.json"))
    renamed = load_model(forged(tmp_path / "m.json", options=options | {"estimator": "planted.Thing"}))
    assert np.array_equal(score(renamed.predictor, rows, {})[0], score(honest.predictor, rows, {})[0])
    with pytest.raises(InputError, match="has no classifier"):
        load_model(forged(tmp_path / "m.json", classifier="planted:Thing"))
    with pytest.raises(InputError, match="holds no fitted classifier"):
        load_model(forged(tmp_path / "m.json", options=options | {"estimator": "planted.Thing"}, arrays=None))


def root_with(field, value):
    def damage(estimator):
        tree = np.ravel(np.array(getattr(estimator, "estimators_", [estimator]), object))[-1].tree_
        getattr(tree, field)[0] = value

    return damage


def wider_member(forest):
    forest.estimators_[0].n_features_in_ = 10**7
    forest.estimators_[0].tree_.feature[0] = 10**6


ENSEMBLES = ("RandomForestClassifier", "GradientBoostingClassifier", "AdaBoostClassifier", "BaggingClassifier")
ROOTS = (("children_left", 10**6), ("children_right", -5), ("children_right", 0), ("feature", 8), ("feature", -2))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        *((name, root_with(*root)) for name in ("DecisionTreeClassifier", *ENSEMBLES) for root in ROOTS),
        ("RandomForestClassifier", wider_member),
        ("RandomForestClassifier", lambda forest: vars(forest).pop("n_features_in_")),
        ("GradientBoostingClassifier", lambda boosting: setattr(boosting, "estimators_", boosting.estimators_.T)),
        ("SVC", lambda svm: setattr(svm, "_dual_coef_", svm._dual_coef_[:, :1].copy())),
        ("SVC", lambda svm: setattr(svm, "_intercept_", np.zeros(0))),
        ("SVC", lambda svm: setattr(svm, "kernel", "precomputed")),
        ("GaussianNB", lambda bayes: setattr(bayes, "predict_proba", np.exp)),
    ],
)
def test_what_could_leave_its_arrays_is_refused_before_it_scores(monkeypatch, name, damage):
    estimator, scored = fitted(name), []
    arrays = saving.to_arrays(estimator, 8)
    damage(estimator)
    monkeypatch.setattr(saving, "scores_of", lambda *given: scored.append(given))
    with pytest.raises(InputError, match="not safe to open"):
        saving.from_arrays(arrays | {"skops": np.frombuffer(skops.io.dumps(estimator), np.uint8)})
    assert scored == []


def test_a_model_that_now_scores_differently_is_refused():
    arrays = saving.to_arrays(fitted("LogisticRegression"), 8)
    with pytest.raises(InputError, match="no longer gives the scores"):
        saving.from_arrays(arrays | {"probe_scores": arrays["probe_scores"] + 0.001})
