import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as peer

from lesionflow.splitting.design import Design
from lesionflow.splitting.shuffling import shuffled
from lesionflow.tables.catalogue import is_result, result_files
from lesionflow.tables.performance import estimates
from tests.project import SMALL_SVM
from tests.search.test_no_leak import assert_no_leak
from tests.studies import cohort_of, nested, simulated_cohort, study_of

SCHEMES = [
    Design(repeats=3, inner_folds=3),
    Design("kfold", repeats=2, folds=3, inner_folds=3),
    Design("leave_one_out", pairs=30, inner_folds=2),
]


def tables_of(study):
    files = result_files(study)
    assert all(map(is_result, files))
    return {name[:-4]: pd.read_csv(io.BytesIO(content)) for name, content in files.items() if name.endswith(".csv")}


def nested_lines(table, method="pca_svm"):
    return table[(table["method"] == method) & (table["protocol"] == "nested")]


@pytest.mark.parametrize("design", SCHEMES, ids=lambda design: design.scheme)
@pytest.mark.parametrize("classes", [2, 3])
def test_every_method_runs_under_every_scheme(design, classes):
    names = ["pca_svm", "sigmoid_svm", "paraconsistent", "logistic"]
    tables = tables_of(study_of(simulated_cohort(36, 14, 2, classes=classes), design, SMALL_SVM, *names[1:]))
    aucs = tables["metrics"].query("metric == 'auc'")
    assert list(aucs["method"].unique()) == names
    assert ((aucs["ci_low"] <= aucs["mean"]) & (aucs["mean"] <= aucs["ci_high"]) & (aucs["mean"] > 0.8)).all()
    assert len(tables["comparisons"]) == 6 * 2
    assert len(tables["patterns"]) == classes * 14
    assert ("classes" in tables) == (classes > 2)
    assert ("auc_pooled" in set(tables["metrics"]["metric"])) == (design.scheme != "holdout")


def test_leave_one_out_figures_follow_from_the_cases():
    tables = tables_of(study_of(simulated_cohort(30), SCHEMES[2], SMALL_SVM))
    means, cases = nested_lines(tables["metrics"]).set_index("metric")["mean"], nested_lines(tables["predictions"])
    assert len(cases) == 30
    assert means["auc_pooled"] == pytest.approx(peer.roc_auc_score(cases["label"], cases["score"]))
    assert means["accuracy_pooled"] == pytest.approx(peer.accuracy_score(cases["label"], cases["predicted"]))
    pairs = nested_lines(tables["pairs"]).pivot(index="pair", columns="label", values="score")
    assert means["auc"] == pytest.approx((pairs["c1"] > pairs["c0"]).mean())
    assert tables["splits"]["split"].nunique() == 30


def test_figures_that_small_folds_would_bias_are_taken_over_each_round():
    design = Design("kfold", repeats=2, folds=10, inner_folds=3)
    tables = tables_of(study_of(simulated_cohort(40), design, SMALL_SVM))
    found, cases = nested_lines(tables["metrics"]).set_index("metric"), nested_lines(tables["predictions"])
    rounds = [(part["label"] == "c1", part["predicted"] == "c1") for _, part in cases.groupby(cases["split"] // 10)]
    for name, function in {"ppv": peer.precision_score, "f1": peer.f1_score, "mcc": peer.matthews_corrcoef}.items():
        assert found["mean"][name] == pytest.approx(np.mean([function(*calls) for calls in rounds]))
        assert found["ci_low"][name] < found["mean"][name] < found["ci_high"][name]


def test_three_class_figures_follow_from_the_cases():
    tables = tables_of(study_of(simulated_cohort(90, classes=3), SCHEMES[0], SMALL_SVM))
    cases = nested_lines(tables["predictions"])
    assert (
        nested_lines(tables["confusion"])["count"].tolist()
        == peer.confusion_matrix(cases["label"], cases["predicted"]).ravel().tolist()
    )
    splits = [split for _, split in cases.groupby("split")]
    aucs = [[peer.roc_auc_score(s["label"] == c, s[f"score_{c}"]) for c in ("c0", "c1", "c2")] for s in splits]
    assert nested_lines(tables["metrics"]).query("metric == 'auc'")["mean"].item() == pytest.approx(np.mean(aucs))
    recalls = np.mean([peer.recall_score(s["label"], s["predicted"], average=None) for s in splits], axis=0)
    np.testing.assert_allclose(nested_lines(tables["classes"]).query("metric == 'sensitivity'")["mean"], recalls)
    np.testing.assert_allclose(cases.filter(like="probability_").sum(axis=1), 1)


def test_optimism_patients_cutoffs_and_stability_follow_from_the_cases():
    cohort = simulated_cohort(40)
    rows = np.repeat(np.arange(40), 2)
    cohort = cohort_of(cohort.features[rows] + np.random.default_rng(0).normal(size=(80, 8)), cohort.labels[rows], rows)
    study = study_of(cohort, SCHEMES[0], SMALL_SVM | {"ranking": "anova"})
    tables = tables_of(replace(study, operating_point="youden"))
    means = tables["metrics"].query("metric == 'auc'").set_index("protocol")["mean"]
    assert tables["optimism"].query("metric == 'auc'")["difference"].item() == pytest.approx(
        means["tuned_once"] - means["nested"]
    )
    cases = nested_lines(tables["predictions"]).merge(tables["cohort"][["id", "group"]])
    patients = cases.groupby(["split", "group", "label"], as_index=False)["score"].mean()
    expected = np.mean([peer.roc_auc_score(split["label"], split["score"]) for _, split in patients.groupby("split")])
    assert nested_lines(tables["patients"]).query("level == 'patient' and metric == 'auc'")[
        "mean"
    ].item() == pytest.approx(expected)
    cutoffs = nested_lines(tables["operating_points"]).set_index("split").loc[cases["split"]]
    assert np.array_equal(cases["score"].to_numpy() > cutoffs["score"].to_numpy(), cases["predicted"] == "c1")
    assert tables["selected_features"]["count"].sum() == nested_lines(tables["choices"])["k"].sum()
    assert tables["hard_cases"]["wrong"].sum() == (cases["label"] != cases["predicted"]).sum()
    np.testing.assert_allclose(tables["stability"].groupby("setting")["share"].sum(), 1)


def site_cohort(seed):
    """The site shifts the features and goes with the diagnosis; within a site there is nothing to find."""
    random, site = np.random.default_rng(seed), np.arange(240) % 4
    features = random.normal(size=(240, 12)) + 1.5 * random.normal(size=(4, 12))[site]
    labels = random.random(240) < np.array([0.15, 0.85, 0.2, 0.8])[site]
    return cohort_of(features, labels, annotations={"site": [f"s{number}" for number in site]})


def test_signal_that_is_only_the_site_is_shown_up():
    found = []
    for cohort in map(site_cohort, range(6)):
        study = replace(study_of(cohort, SCHEMES[0], "logistic"), subgroups=["site"])
        tables = tables_of(study)
        within = tables["subgroups"].query("metric == 'auc'")["mean"].mean()
        held_out = nested(cohort, Design("hold_out_by", hold_out_by="site", inner_folds=3), "logistic").mean
        harmonised = nested(cohort, SCHEMES[0], {"preset": "logistic", "harmonise_by": "site"}).mean
        found.append(
            (
                nested_lines(tables["metrics"], "logistic").query("metric == 'auc'")["mean"].item(),
                within,
                held_out,
                harmonised,
            )
        )
    random_splits, *honest = np.mean(found, axis=0)
    assert random_splits > 0.75
    assert honest == pytest.approx([0.5] * 3, abs=0.07)


@pytest.mark.parametrize("preset", [SMALL_SVM, {"preset": "auto"}])
def test_no_leak_with_every_step_on(preset):
    steps = {"harmonise_by": "site", "max_correlation": 0.6, "scaling": "robust", "always": "f0"}
    assert_no_leak(site_cohort(0), Design(repeats=1, inner_folds=3), preset | steps, 1e300)


@pytest.mark.parametrize("classes", [2, 3, 4])
def test_leave_one_out_is_at_chance_on_noise_although_its_pooled_figures_are_not(classes):
    weak = {"preset": "logistic", "C": 1e-4}
    found = [
        estimates(study_of(simulated_cohort(36, 8, 0, seed, classes), SCHEMES[2], weak).runs[0]) for seed in range(12)
    ]
    means = {name: np.mean([each[name].mean for each in found]) for name in found[0]}
    assert means["accuracy_pooled"] == 0
    assert means["auc_pooled"] < 0.1
    assert means["accuracy"] == pytest.approx(1 / classes, abs=0.08)
    assert means["auc"] == pytest.approx(0.5, abs=0.08)


def test_sets_with_one_of_each_class_are_weighted_to_the_cohorts_prevalence():
    labels = np.arange(40) % 4 == 0
    cohort = cohort_of(np.random.default_rng(0).normal(size=(40, 3)) + labels[:, None], labels)
    tables = tables_of(study_of(cohort, replace(SCHEMES[2], pairs=60), "logistic"))
    means = nested_lines(tables["metrics"], "logistic").set_index("metric")["mean"]
    pairs = nested_lines(tables["pairs"], "logistic")
    specificity, sensitivity = (pairs["label"] == pairs["predicted"]).groupby(pairs["label"]).mean()
    assert (means["sensitivity"], means["specificity"]) == pytest.approx((sensitivity, specificity))
    assert means["accuracy"] == pytest.approx(sensitivity / 4 + 3 * specificity / 4)
    assert means["ppv"] == pytest.approx(sensitivity / (sensitivity + 3 * (1 - specificity)))
    assert tables["decision_curve"].query("threshold == 0.25")["treat_all"].item() == pytest.approx(0)


@pytest.mark.parametrize(
    ("point", "more"), [("classifier", []), ("youden", ["balanced_accuracy"]), ({"sensitivity": 0.9}, ["specificity"])]
)
def test_calls_are_compared_only_at_like_cutoffs(point, more):
    study = replace(study_of(simulated_cohort(), SCHEMES[0], SMALL_SVM, "logistic"), operating_point=point)
    tables = tables_of(study)
    assert tables["comparisons"]["metric"].tolist() == ["auc", "brier", *more]
    cases = tables["predictions"]
    assert (cases["probability"] > cases["probability_cutoff"]).equals(cases["predicted"] == "c1")


def test_a_tumour_and_a_normal_sample_from_everyone():
    random, labels, units = np.random.default_rng(0), np.arange(60) % 2, np.arange(60) // 2
    cohort = cohort_of(
        (3 * random.normal(size=30)[units] + 1.5 * labels + random.normal(0, 0.1, 60))[:, None], labels, units
    )
    between_patients = peer.roc_auc_score(labels, cohort.features)
    for design in Design(repeats=40, test_fraction=0.1), Design("kfold", repeats=4), replace(SCHEMES[2], pairs=150):
        assert nested(cohort, design, {"preset": "logistic", "C": 1}).mean == pytest.approx(between_patients, abs=0.05)
    assert 0.3 < np.mean(shuffled(cohort, Design(shuffle=1)).labels == labels) < 0.7
