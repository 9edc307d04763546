import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics as peer

from lesionflow.statistics import metrics
from lesionflow.statistics.estimates import on_one_set, over_splits
from lesionflow.statistics.intervals import bootstrap_rows

METRICS = metrics.metrics_for(2)


def scored(seed, rows=40, shift=1.0):
    labels = np.arange(rows) % 2
    scores = (np.random.default_rng(seed).normal(size=rows) + shift * (labels - 0.5)).round(1)
    return metrics.Tested(
        labels, scores[:, None], (scores > 0) * 1, np.arange(rows), np.arange(rows), expit(scores)[:, None]
    )


def test_metrics_equal_scikit_learns():
    tested = scored(0)
    labels, calls = tested.labels, tested.calls
    assert {name: metric.value(tested) for name, metric in METRICS.items()} == pytest.approx(
        {
            "accuracy": peer.accuracy_score(labels, calls),
            "balanced_accuracy": peer.balanced_accuracy_score(labels, calls),
            "auc": peer.roc_auc_score(labels, tested.scores[:, 0]),
            "sensitivity": peer.recall_score(labels, calls),
            "specificity": peer.recall_score(labels, calls, pos_label=0),
            "ppv": peer.precision_score(labels, calls),
            "npv": peer.precision_score(labels, calls, pos_label=0),
            "f1": peer.f1_score(labels, calls),
            "mcc": peer.matthews_corrcoef(labels, calls),
        }
    )


def test_auc_is_never_flipped():
    assert metrics.auc(scored(0, shift=-20)) == 0


def test_the_interval_is_nadeau_and_bengios():
    tests = [scored(seed)._replace(units=np.arange(40) + 5 * seed) for seed in range(20)]
    values = [metrics.auc(tested) for tested in tests]
    error = np.std(values, ddof=1) * np.sqrt(1 / 20 + 3 / 7)
    expected = np.mean(values), np.std(values, ddof=1), *stats.t.interval(0.95, 19, np.mean(values), error), 0
    assert over_splits(METRICS["auc"], tests, 3 / 7) == pytest.approx(expected)


def test_no_interval_is_narrower_than_wilsons_on_all_the_patients():
    tests = [scored(seed, shift=20) for seed in range(99)] + [scored(0, shift=2)]
    estimate = over_splits(METRICS["sensitivity"], tests, 3 / 7)
    assert estimate.mean > 0.99
    assert estimate.ci_low <= stats.binomtest(20, 20).proportion_ci(method="wilson").low


def test_a_perfect_score_gets_wilsons_interval_on_one_test_set():
    estimate = over_splits(METRICS["sensitivity"], [scored(seed, shift=20) for seed in range(5)], 3 / 7)
    assert estimate[2:4] == pytest.approx(stats.binomtest(20, 20).proportion_ci(method="wilson"))


def test_undefined_values_are_left_out_and_counted():
    never_positive = scored(0)._replace(calls=np.zeros(40, int))
    estimate = over_splits(METRICS["ppv"], [never_positive, scored(1, shift=20)], 3 / 7)
    assert (estimate.mean, estimate.undefined) == (1, 1)


def test_copies_of_a_patient_do_not_narrow_an_interval():
    alone = on_one_set(METRICS["accuracy"], scored(0), 0)
    copied = on_one_set(METRICS["accuracy"], scored(0).take(np.repeat(np.arange(40), 9)), 0)
    assert copied.ci_high - copied.ci_low == pytest.approx(alone.ci_high - alone.ci_low, rel=0.15)


def test_the_bootstrap_draws_whole_patients():
    units = np.array([5, 2, 5, 9, 2, 5])
    counts = np.bincount(next(bootstrap_rows(units, 1)), minlength=6)
    assert counts[0] == counts[2] == counts[5]
    assert counts[1] == counts[4]
    assert counts[[0, 1, 3]].sum() == 3
