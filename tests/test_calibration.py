import numpy as np
import pytest
from sklearn.calibration import _sigmoid_calibration
from sklearn.metrics import roc_curve

from lesionflow.calibration import calibrate

LABELS = (np.arange(90) % 3 == 0) * 1
SCORES = (np.random.default_rng(0).normal(size=90) + 1.5 * LABELS)[:, None]


def test_platt_scaling_equals_scikit_learns():
    assert -calibrate(SCORES, LABELS).platt[0] == pytest.approx(_sigmoid_calibration(SCORES[:, 0], LABELS), abs=1e-4)


@pytest.mark.parametrize("scores", [-SCORES, 0 * SCORES + 0.1])
def test_the_slope_is_never_negative(scores):
    np.testing.assert_allclose(calibrate(scores, LABELS).probabilities(scores), 1 / 3, atol=0.01)


def test_youdens_cutoff_is_the_roc_curves_best():
    calls = calibrate(SCORES, LABELS, "youden").calls(SCORES, LABELS)
    false, true, _ = roc_curve(LABELS, SCORES)
    assert calls[LABELS == 1].mean() - calls[LABELS == 0].mean() == pytest.approx(max(true - false))


def test_a_required_sensitivity_holds_on_new_cases():
    random, reached = np.random.default_rng(0), []
    for _ in range(200):
        cutoff = calibrate((random.normal(size=90) + 1.5 * LABELS)[:, None], LABELS, {"sensitivity": 0.9}).cutoff
        reached.append(np.mean(random.normal(1.5, 1, 500) > cutoff))
    assert 0.9 <= np.mean(reached) <= 0.93


def test_one_probability_for_every_case_has_no_cut_off():
    assert np.isnan(calibrate(-SCORES, LABELS).cutoff_probability)
    assert 0 < calibrate(SCORES, LABELS).cutoff_probability < 1
