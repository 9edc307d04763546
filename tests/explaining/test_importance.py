from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from lesionflow.classifiers import class_of
from lesionflow.classifiers.base import Classifier, Swap
from lesionflow.config.methods import MethodConfig
from lesionflow.explaining.importance import DONORS, measure, measured_splits
from lesionflow.features.binding import bind
from lesionflow.features.groups import feature_groups, standard_ranks
from lesionflow.features.scaling import varies
from lesionflow.model.fitting import keep_predictor
from lesionflow.model.scoring import score
from lesionflow.search.tuning import tune
from lesionflow.splitting.design import Design, draw_splits
from tests.pipeline.runner import fresh_results, run_here
from tests.project import SMALL_SVM, Project, simulated_table
from tests.studies import cohort_of, simulated_cohort

DESIGN = Design(repeats=1, inner_folds=3)
PLANTED = {"up": 1.2, "down": -1.2, "also": 1.2}


def planted_table(copies, seed, rows=150, noise=40):
    """Noise comes in near-copies too, so that a group's size gives nothing away."""
    random, labels = np.random.default_rng(seed), np.arange(rows) % 2
    shifts = {f"noise{i}": 0 for i in range(noise)} | PLANTED
    columns = {name: random.normal(size=rows) + shift * labels for name, shift in shifts.items()}
    for name in (*PLANTED, "noise0", "noise1"):
        columns |= {f"{name}_{i}": columns[name] + random.normal(0, 0.2, rows) for i in range(copies)}
    diagnosis = np.array(["benign", "malignant"])[labels]
    return pd.DataFrame(columns | {"lesion": [f"L{i}" for i in range(rows)], "diagnosis": diagnosis})


def fitted(cohort, method):
    method = bind("m", MethodConfig.model_validate(method).resolve(), cohort.feature_names, varies(cohort.features))
    return tune(method, cohort, list(draw_splits(DESIGN, cohort))[1])


@pytest.mark.parametrize("copies", [0, 20])
def test_planted_features_lead_and_no_noise_is_above_them(tmp_path, copies):
    methods = ["auto", "logistic", SMALL_SVM | {"k": [5, 20], "gamma": 0.002}]
    project = Project(tmp_path, planted_table(copies, seed=0), methods=methods, evaluation={"repeats": 10})
    run_here(project)
    table = project.read("importance")
    assert list(table)[:3] == ["method", "feature", "importance"]
    assert table["method"].nunique() == 3
    for _, lines in table.groupby("method"):
        source = lines["feature"].str.partition("_")[0]
        planted = source.isin(PLANTED)
        assert planted.sum() == 3 * (copies + 1)
        assert lines["importance"][planted].min() > max(2 * lines["importance"][~planted].max(), 0.02)
        assert set(zip(source[planted], lines["class"][planted], strict=True)) == {
            ("up", "malignant"),
            ("also", "malignant"),
            ("down", "benign"),
        }
        assert set(lines["group"][planted]) == {1, 2, 3}
    medians = project.read("distributions").set_index(["feature", "class"])["median"]
    leader = table["feature"][0]
    assert medians[leader].to_dict() == pytest.approx(project.table.groupby("diagnosis")[leader].median().to_dict())


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "method",
    [
        "auto",
        "logistic",
        "paraconsistent",
        SMALL_SVM | {"always": ["f3"]},
        {"preset": "logistic", "features": ["f1*"], "harmonise_by": "site"},
        {"estimator": "sklearn.naive_bayes.GaussianNB", "ranking": "anova", "k": 4},
    ],
)
def test_a_fall_is_that_of_the_whole_model_on_altered_cases(method, classes):
    cohort = replace(simulated_cohort(210, 12, classes=classes), annotations={"site": ["a"] * 210})
    cohort.features[:, 11] = cohort.features[:, 1] ** 3
    cohort.features[::9, 2] = np.nan
    picks, resampler, *_ = fitted(cohort, method)
    split, predictor = resampler.folds.split, keep_predictor(resampler, picks)
    predictor.members[:] = [
        cell._replace(arrays=resampler.members[p].state) for cell, p in zip(predictor.members, picks, strict=True)
    ]
    donors = split.train[DESIGN.random(DONORS, 0).permutation(len(split.train))[: len(split.test)]]

    def auc(columns):
        features, labels = cohort.features[split.test], cohort.labels[split.test]
        features[:, columns] = cohort.features[np.ix_(donors, columns)]
        scores = score(predictor, features, {"site": ["a"] * len(labels)})[0]
        return roc_auc_score(labels if classes == 2 else np.eye(classes)[labels], scores)

    found = measure(resampler, picks, DESIGN)
    expected = [auc(np.arange(0)) - auc(found.features[found.groups == group]) for group in range(len(found.falls))]
    assert found.falls == pytest.approx(expected, abs=1e-9)
    assert max(expected) > 0.005
    assert len(found.falls) == len(found.features) - 1


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("logistic", {}),
        ("extra_trees", {}),
        ("paraconsistent", {}),
        *(("svm", {"kernel": kernel}) for kernel in ("rbf", "linear", "sigmoid")),
    ],
)
def test_shared_work_gives_the_scores_of_altered_copies(name, options, classes):
    cohort, classifier = simulated_cohort(60, 7, classes=classes), class_of(name)(**options)
    rows = cohort.features.astype(np.float32)
    state = classifier.fit(rows[:40], cohort.labels[:40], {"C": 1, "gamma": 0.1, "coef0": -0.5}).state
    swap = Swap(rows[40:], [(np.array(columns), rows[:20, columns]) for columns in ([0, 4, 5], [1], [6, 2])])
    assert classifier.score_swaps(state, swap) == pytest.approx(
        Classifier.score_swaps(classifier, state, swap), abs=1e-6
    )


def test_groups_go_by_rank_correlation_and_keep_a_category_whole():
    random = np.random.default_rng(0)
    first, second, levels = random.normal(size=90), random.normal(size=90).round(), np.eye(3)[np.arange(90) % 3]
    features = np.column_stack([first, second, -np.exp(5 * first), np.ones(90), np.full(90, np.nan), levels])
    cohort = cohort_of(features, np.arange(90) % 2, categories={f"f{5 + i}": ["stage", str(i)] for i in range(3)})
    ranks = standard_ranks(cohort, np.arange(90), np.arange(8))
    assert ranks[:, 0] @ ranks[:, 1] / 90 == pytest.approx(spearmanr(first, second).statistic, abs=1e-6)
    assert feature_groups(cohort, ranks, np.arange(8)).tolist() == [0, 1, 0, 2, 3, 4, 4, 4]


def test_test_rows_have_no_say_in_the_groups():
    cohort = simulated_cohort(60, 6)
    picks, resampler, *_ = fitted(cohort, "logistic")
    cohort.features[resampler.folds.split.test] = 1e6 * cohort.features[resampler.folds.split.test, :1]
    assert measure(resampler, picks, DESIGN).groups.tolist() == list(range(6))


def test_k_fold_is_measured_on_whole_rounds():
    names = ["all", *map(str, range(70)), "pair0"]
    assert measured_splits(Design("kfold", folds=7), names) == names[1:36]
    assert measured_splits(Design("leave_one_out"), names) == names[1:-1]


@pytest.mark.parametrize("classes", [("benign", "malignant"), ("a", "b", "c")])
def test_cases_left_out_singly_are_pooled(tmp_path, classes):
    table = simulated_table(36, 4, signal=0, classes=classes)
    table["f2"] = table["f2"] / table["f2"].std() + 3 * (table["diagnosis"] == classes[1])
    project = Project(tmp_path, table, methods=[{"preset": "logistic", "C": 1}])
    data = {"positive": "malignant" if len(classes) == 2 else None}
    run_here(project.set(evaluation={"scheme": "leave_one_out", "repeats": None, "pairs": 5}, data=data))
    first = project.read("importance").iloc[0]
    assert (first["feature"], first["class"], first["splits"]) == ("f2", classes[1], 36)
    assert first["importance"] > 0.15
    assert np.isnan(first["sd"])


def test_it_does_not_depend_on_the_cache_and_can_be_left_out(project, tmp_path_factory):
    for repeats in 3, 6, 4:
        run_here(project.set(evaluation={"repeats": repeats}))
    before = project.result_bytes()
    assert before == fresh_results(project, tmp_path_factory)
    run_here(project.set(evaluation={"importance": False}))
    assert project.result_bytes() == {
        k: v for k, v in before.items() if k not in ("importance.csv", "distributions.csv")
    }


def test_a_sample_of_a_large_test_set_gives_about_the_same_falls(monkeypatch):
    picks, resampler, *_ = fitted(simulated_cohort(3000, 5, signal=2), "logistic")
    sampled = measure(resampler, picks, DESIGN).falls
    monkeypatch.setattr("lesionflow.explaining.importance.MOST_TESTED", 3000)
    whole = measure(resampler, picks, DESIGN).falls
    assert 0 < np.abs(sampled - whole).max() < 0.03 < whole.max()
