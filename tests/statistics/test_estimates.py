from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics as peer
from statsmodels.stats.proportion import proportion_confint

from lesionflow.splitting.design import Design
from lesionflow.statistics import metrics, tested
from lesionflow.statistics.held_out import HeldOut
from lesionflow.statistics.intervals import bootstrap_rows
from lesionflow.statistics.variance import between_bootstraps
from tests.studies import cohort_of

METRICS, auc = metrics.metrics_for(2), metrics.AUC.value


def scored(seed, rows=40, shift=1.0):
    labels = np.arange(rows) % 2
    scores = (np.random.default_rng(seed).normal(size=rows) + shift * (labels - 0.5)).round(1)[:, None]
    found = tested.Tested.of(cohort_of(scores, labels), np.arange(rows), scores, (scores[:, 0] > 0) * 1)
    return found._replace(probabilities=expit(scores))


def numbered(tests):
    return tested.pool([test._replace(sets=test.sets + number) for number, test in enumerate(tests)])


def held_out(tests, overlap=3 / 7):
    return HeldOut(Design(), numbered(tests), len(tests), overlap)


def test_metrics_equal_scikit_learns():
    test = scored(0)
    labels, calls = test.labels, test.calls
    assert {name: metric.value(test) for name, metric in METRICS.items()} == pytest.approx(
        {
            "accuracy": peer.accuracy_score(labels, calls),
            "balanced_accuracy": peer.balanced_accuracy_score(labels, calls),
            "auc": peer.roc_auc_score(labels, test.scores[:, 0]),
            "sensitivity": peer.recall_score(labels, calls),
            "specificity": peer.recall_score(labels, calls, pos_label=0),
            "ppv": peer.precision_score(labels, calls),
            "npv": peer.precision_score(labels, calls, pos_label=0),
            "f1": peer.f1_score(labels, calls),
            "mcc": peer.matthews_corrcoef(labels, calls),
        }
    )


def test_auc_is_never_flipped():
    assert auc(scored(0, shift=-20)) == 0


def test_the_quick_interval_is_nadeau_and_bengios():
    tests = [scored(seed)._replace(units=np.arange(40) + 5 * seed) for seed in range(20)]
    values = [auc(test) for test in tests]
    error = np.std(values, ddof=1) * np.sqrt(1 / 20 + 3 / 7)
    expected = (
        np.mean(values),
        np.std(values, ddof=1),
        *stats.t.interval(0.95, 19, np.mean(values), error),
        0,
        "approximate",
    )
    assert held_out(tests).estimate(METRICS["auc"]) == pytest.approx(expected)


def test_no_interval_is_narrower_than_wilsons_on_all_the_patients():
    tests = [scored(seed, shift=20) for seed in range(99)] + [scored(0, shift=2)]
    estimate = held_out(tests).estimate(METRICS["sensitivity"])
    assert estimate.mean > 0.99
    assert estimate.ci_low <= stats.binomtest(20, 20).proportion_ci(method="wilson").low


def test_a_perfect_score_gets_wilsons_interval_on_all_the_patients():
    tests = [scored(0, shift=20).take(np.arange(start, start + 10)) for start in range(0, 40, 10)]
    estimate = held_out(tests).estimate(METRICS["sensitivity"])
    assert estimate[2:4] == pytest.approx(stats.binomtest(20, 20).proportion_ci(method="wilson"))


def test_undefined_values_are_left_out_and_counted():
    never_positive = scored(0)._replace(calls=np.zeros(40, int))
    estimate = held_out([never_positive, scored(1, shift=20)]).estimate(METRICS["ppv"])
    assert (estimate.mean, estimate.undefined) == (1, 1)


def test_copies_of_a_patient_do_not_narrow_an_interval():
    alone = held_out([scored(0)]).estimate(METRICS["accuracy"])
    copied = held_out([scored(0).take(np.repeat(np.arange(40), 9))]).estimate(METRICS["accuracy"])
    assert copied.ci_high - copied.ci_low == pytest.approx(alone.ci_high - alone.ci_low, rel=0.15)


def test_the_bootstrap_draws_whole_patients():
    units = np.array([5, 2, 5, 9, 2, 5])
    counts = np.bincount(next(bootstrap_rows(units, 1)), minlength=6)
    assert counts[0] == counts[2] == counts[5]
    assert counts[1] == counts[4]
    assert counts[[0, 1, 3]].sum() == 3


def test_mcc_is_zero_where_every_case_gets_one_call():
    never_positive = scored(0)._replace(calls=np.zeros(40, int))
    estimate = held_out([never_positive, scored(1, shift=20)]).estimate(METRICS["mcc"])
    assert (estimate.mean, estimate.undefined) == (0.5, 0)
    assert np.isnan(METRICS["mcc"].value(scored(0).take(np.arange(0, 40, 2))))


@pytest.mark.parametrize("seed", range(5))
def test_auc_compares_rows_of_different_patients_in_one_test_set(seed):
    random = np.random.default_rng(seed)
    test = scored(seed)._replace(units=random.integers(6, size=40), sets=random.integers(3, size=40))
    test = test._replace(weights=random.uniform(0, 2, 40))
    positive, negative = test.take(test.labels == 1), test.take(test.labels == 0)
    compared = (positive.units[:, None] != negative.units) & (positive.sets[:, None] == negative.sets)
    wins = (np.sign(positive.scores - negative.scores.T) + 1) / 2
    assert auc(test) == pytest.approx(np.average(wins, weights=compared * np.outer(positive.weights, negative.weights)))


def test_the_variance_between_bootstraps_leaves_out_the_noise_of_their_splits():
    random = np.random.default_rng(0)
    values = random.normal(0, 0.1, (4000, 1)) + random.normal(0, 0.3, (4000, 10))
    values[random.random(values.shape) < 0.3] = np.nan
    assert between_bootstraps(np.nanmean(values, axis=1), values) == pytest.approx(0.1**2, rel=0.12)


def test_the_bootstrap_interval_is_wilsons_on_the_effective_size():
    shifts = np.random.default_rng(0).normal(1, 0.6, 100)
    refits = [scored(10 * number + split, shift=shift) for number, shift in enumerate(shifts) for split in range(10)]
    tests = [scored(seed) for seed in range(20)]
    own, values = np.array([*map(auc, tests)]), np.reshape([*map(auc, refits)], (100, 10))
    variance = values.mean(axis=1).var(ddof=1) - values.var(axis=1, ddof=1).mean() / 10 + own.var(ddof=1) / 20
    size = own.mean() * (1 - own.mean()) / variance
    estimate = replace(held_out(tests), bootstrap=numbered(refits)).estimate(metrics.AUC)
    assert estimate[2:4] == pytest.approx(proportion_confint(own.mean() * size, size, method="wilson"))
    assert estimate.interval == "bootstrap"


def test_refits_that_agree_do_not_make_an_interval_narrower_than_the_patients_warrant():
    tests = [scored(0)] * 5
    estimate = replace(held_out(tests), bootstrap=numbered(tests * 200)).estimate(METRICS["sensitivity"])
    assert estimate[2:4] == pytest.approx(proportion_confint(estimate.mean * 20, 20, method="wilson"))


@pytest.mark.parametrize("name", ["auc", "balanced_accuracy", "mcc"])
def test_sites_of_one_class_do_not_narrow_the_interval_of_a_metric_that_leaves_them_out(name):
    def estimate(others):
        large = scored(1, 2 * others)._replace(units=8 + np.arange(2 * others))
        sites = [scored(0, 8), large.take(large.labels == 0), large.take(large.labels == 1)]
        return HeldOut(Design("hold_out_by", hold_out_by="site"), numbered(sites), 3, 0.5).estimate(METRICS[name])

    few, many = estimate(2), estimate(200)
    assert (many.mean, many.ci_low, many.ci_high) == (few.mean, few.ci_low, few.ci_high)
    assert many.ci_high - many.ci_low > 0.4


def test_a_subgroups_leave_pair_out_auc_rests_on_the_pairs_within_it():
    singly = scored(0, shift=20)
    pairs = HeldOut(Design("leave_one_out"), singly._replace(sets=singly.rows // 2), 20, 1 / 39, singly=singly)
    inside = (singly.rows < 2) | np.isin(singly.rows % 4, [0, 3])  # one whole pair, and half of each other one
    found = pairs.part(lambda rows: rows.take(inside[rows.rows])).estimate(metrics.AUC)
    assert found.mean == 1
    assert found.ci_low < 0.5
