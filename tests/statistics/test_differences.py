import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit
from sklearn.metrics import brier_score_loss, precision_recall_curve, roc_curve
from statsmodels.stats.multitest import multipletests

from lesionflow.statistics import differences, probability
from lesionflow.statistics.metrics import AUC, brier_metric
from lesionflow.tables import curves
from tests.statistics.test_estimates import auc, held_out, scored


def test_without_overlap_it_is_the_paired_t_test():
    first, second = ([scored(seed + start) for seed in range(12)] for start in (0, 50))
    peer = stats.ttest_rel([*map(auc, first)], [*map(auc, second)])
    found = differences.difference(AUC, held_out(first, 0), held_out(second, 0))
    assert found[1:] == pytest.approx((*peer.confidence_interval(), peer.pvalue))
    assert differences.difference(AUC, held_out(first), held_out(second)).p > peer.pvalue
    assert differences.difference(AUC, held_out(first), held_out(first)).p == 1


def test_holm_equals_statsmodels():
    p = np.array([0.04, 0.001, np.nan, 0.03, 0.6])
    adjusted = differences.holm(p)
    assert np.isnan(adjusted[2])
    np.testing.assert_allclose(np.delete(adjusted, 2), multipletests(np.delete(p, 2), method="holm")[1])


def test_delong_equals_its_definition_and_counts_a_patient_once():
    labels, first, second = scored(0).labels, scored(0).scores[:, 0], scored(1).scores[:, 0]
    wins = [(np.sign(scores[labels == 1, None] - scores[labels == 0]) + 1) / 2 for scores in (first, second)]
    gap = wins[0] - wins[1]
    expected = gap.mean(axis=1).var(ddof=1) / 20 + gap.mean(axis=0).var(ddof=1) / 20
    assert differences.delong_variance(scored(0), scored(1)) == pytest.approx(expected)
    rows = np.repeat(np.arange(40), 3)
    assert differences.delong_variance(scored(0).take(rows), scored(1).take(rows)) == pytest.approx(expected)


def test_calibration_figures_equal_their_peers():
    tested = scored(0, 200)._replace(units=np.arange(200) % 70)
    labels, logits = tested.labels, tested.scores[:, 0]
    line = {
        "calibration_slope": probability.calibration_slope(held_out([tested])),
        "calibration_intercept": probability.calibration_intercept(tested),
    }
    assert brier_metric(2).value(tested) == pytest.approx(brier_score_loss(labels, tested.probabilities[:, 0]))
    peers = {
        "calibration_slope": sm.GLM(labels, sm.add_constant(logits, prepend=False), sm.families.Binomial()),
        "calibration_intercept": sm.GLM(labels, np.ones(200), sm.families.Binomial(), offset=logits),
    }
    for name, peer in peers.items():
        fit = peer.fit(cov_type="cluster", cov_kwds={"groups": tested.units}, use_t=True)
        assert line[name].mean == pytest.approx(fit.params[0], abs=1e-6)
        assert line[name][2:4] == pytest.approx(fit.conf_int()[0], abs=0.003)
    assert np.isnan(probability.calibration_slope(held_out([scored(0, shift=20)])).mean)


@pytest.mark.parametrize(("spread", "wild"), [(0.4, 4), (1, 27), (3, 27)])
def test_no_single_prediction_decides_the_slope(spread, wild):
    random = np.random.default_rng(0)
    logits = random.normal(0, spread, (100, 1))
    tested = scored(0, 100)._replace(labels=1 * (random.random(100) < expit(logits[:, 0])), probabilities=expit(logits))
    before = probability.calibration_slope(held_out([tested]))
    tested.probabilities[tested.labels.argmin()] = expit(wild)
    after = probability.calibration_slope(held_out([tested]))
    assert abs(after.mean - before.mean) < (before.ci_high - before.ci_low) / 4


def test_net_benefit_of_a_worked_case():
    tested = scored(0, 4)._replace(probabilities=np.array([[0.2], [0.9], [0.1], [0.1]]))
    benefit = probability.net_benefit(tested, np.array([0.2]))
    assert benefit == pytest.approx(1 / 4 - 1 / 4 * 0.2 / 0.8)


def test_curves_of_one_set_equal_scikit_learns():
    tested = scored(0)
    np.testing.assert_allclose(
        [*curves.roc_curve([tested]).values()], roc_curve(tested.labels, tested.scores, drop_intermediate=False)[:2]
    )
    precision, recall, _ = precision_recall_curve(tested.labels, tested.scores)
    np.testing.assert_allclose([*curves.precision_curve([tested]).values()], [recall[-2::-1], precision[-2::-1]])


def test_the_mean_roc_curve_has_the_mean_area():
    tests = [scored(seed) for seed in range(9)]
    curve = curves.roc_curve(tests)
    assert np.trapezoid(curve["sensitivity"], curve["false_positive_rate"]) == pytest.approx(
        np.mean([*map(auc, tests)]), abs=0.006
    )


def test_with_both_classes_in_a_patient_the_curve_has_the_area_between_patients():
    tested = scored(0, 6)._replace(units=np.arange(6) // 2, scores=np.array([[0, 1, 2, 3, 4, 5.0]]).T)
    curve = curves.roc_curve([tested])
    assert auc(tested) == 0.5
    assert np.trapezoid(curve["sensitivity"], curve["false_positive_rate"]) == pytest.approx(0.5, abs=0.006)
