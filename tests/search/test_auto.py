import numpy as np
import pytest

from lesionflow.splitting.design import Design
from lesionflow.tables.performance import estimates
from tests.studies import cohort_of, nested, simulated_cohort, study_of

DESIGN = Design(repeats=3, inner_folds=3)


def test_rare_positives_are_still_called():
    labels = np.arange(400) % 25 == 0
    features = np.random.default_rng(0).normal(size=(400, 4)) + 0.8 * labels[:, None]
    found = estimates(study_of(cohort_of(features, labels), DESIGN, "auto").runs[0])
    assert min(found["sensitivity"].mean, found["specificity"].mean) > 0.5


def test_a_family_that_sees_nothing_does_not_drag_the_others_down():
    features = np.random.default_rng(0).normal(size=(160, 3))
    cohort = cohort_of(features, features[:, 0] * features[:, 1] > 0)
    assert nested(cohort, DESIGN, "logistic").mean < 0.65
    assert nested(cohort, DESIGN, "auto").mean > 0.95


def test_wide_noise_averages_chance():
    aucs = [
        nested(simulated_cohort(40, 100, 0, seed), Design(repeats=2, inner_folds=3), "auto").mean for seed in range(90)
    ]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.04)


def test_three_classes_keep_five_cells_of_each_tuned_family():
    study = study_of(simulated_cohort(90, 12, 2, classes=3), DESIGN, "auto")
    results = study.methods[0]
    families = [results.method.searches[pick.search].family for pick in results.picks["0"]]
    assert families == ["svm"] * 5 + ["logistic"] * 5 + ["trees"]
    assert estimates(study.runs[0])["accuracy"].mean > 0.85
