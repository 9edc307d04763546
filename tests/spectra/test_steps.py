import numpy as np
import pytest
from pydantic import ValidationError

from lesionflow.config.spectra import SpectraConfig
from lesionflow.errors import InputError
from lesionflow.spectra.steps import apply_steps

AXIS = np.arange(400.0, 1000.0, 2)
BANDS = 50 / (1 + ((AXIS - 600) / 5) ** 2) + 20 / (1 + ((AXIS - 800) / 10) ** 2)
NOISY = BANDS + np.random.default_rng(0).normal(0, 0.2, (3, len(AXIS)))
EVERY_STEP = {"despike": 8, "baseline": "arpls", "smooth": 7, "derivative": 1, "normalise": "snv"}


def test_spikes_go_and_narrow_bands_stay():
    spiked = NOISY.copy()
    spiked[0, 40] += 30
    spiked[1, 150:152] += [100, 70]
    cleaned = apply_steps(spiked, AXIS, {"despike": 8})
    assert np.argwhere(cleaned != spiked).tolist() == [[0, 40], [1, 150], [1, 151]]
    np.testing.assert_allclose(cleaned, NOISY, atol=1)


@pytest.mark.parametrize("method", ["arpls", "asls", "airpls", "modpoly", "imodpoly"])
def test_a_baseline_is_removed(method):
    glow = 500 - 0.3 * AXIS + 1e-4 * (AXIS - 700) ** 2
    np.testing.assert_allclose(apply_steps(NOISY + glow, AXIS, {"baseline": method}), NOISY, atol=3)


@pytest.mark.parametrize(("order", "expected"), [(1, 2 * AXIS), (2, np.full_like(AXIS, 2))])
def test_a_derivative_is_by_wavenumber(order, expected):
    derived = apply_steps(AXIS[None] ** 2, AXIS, {"smooth": 9, "derivative": order})
    np.testing.assert_allclose(derived[0], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("kind", "size"),
    [("snv", np.std), ("vector", np.linalg.norm), ("minmax", np.max), ("area", lambda y: np.trapezoid(abs(y), AXIS))],
)
def test_normalising_gives_size_one(kind, size):
    assert list(map(size, apply_steps(NOISY, AXIS, {"normalise": kind}))) == pytest.approx([1, 1, 1])


def test_a_spectrum_does_not_depend_on_the_others():
    assert apply_steps(NOISY, AXIS, EVERY_STEP)[1].tolist() == apply_steps(NOISY[1:2], AXIS, EVERY_STEP)[0].tolist()


def test_gaps_stay_gaps_and_flat_spectra_stay_finite():
    odd = np.vstack([NOISY[0], np.zeros_like(AXIS), np.full_like(AXIS, np.nan)])
    odd[0, [0, 77]] = np.nan
    np.testing.assert_array_equal(np.isfinite(apply_steps(odd, AXIS, EVERY_STEP)), np.isfinite(odd))


@pytest.mark.parametrize(
    "steps",
    [{"crop": [9, 1]}, {"smooth": 8}, {"derivative": 1}, {"baseline_degree": 3}, {"smooth": 3, "smooth_degree": 3}],
)
def test_steps_that_contradict_each_other_are_refused(steps):
    with pytest.raises(ValidationError, match=f"`{next(iter(steps))}`"):
        SpectraConfig(**steps)


def test_a_window_longer_than_the_spectrum_is_refused():
    with pytest.raises(InputError, match=r"spectra\.smooth needs 9 points, and the spectra have 5"):
        SpectraConfig(smooth=9).check_axis([1, 2, 3, 4, 5])
