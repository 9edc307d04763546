import numpy as np
import pytest
from pybaselines import Baseline
from pydantic import ValidationError
from scipy.signal import savgol_filter

from lesionflow.config.spectra import SpectraConfig
from lesionflow.errors import InputError
from lesionflow.spectra import emsc
from lesionflow.spectra.axis import find_gaps, with_defaults
from lesionflow.spectra.steps import apply_steps
from tests.spectra.samples import as_cohort

AXIS = np.arange(400.0, 1000.0, 2)
BANDS = 50 / (1 + ((AXIS - 600) / 5) ** 2) + 20 / (1 + ((AXIS - 800) / 10) ** 2)
NOISY = BANDS + np.random.default_rng(0).normal(0, 0.2, (3, len(AXIS)))
EVERY_STEP = {"despike": 8, "baseline": "arpls", "smooth": 7, "derivative": 1, "normalise": "snv"}


def test_a_model_of_format_1_despikes_as_it_did():
    spiked = NOISY.copy()
    spiked[0, 40] += 30
    spiked[1, 150:152] += [100, 70]
    cleaned = apply_steps(spiked, AXIS, {"despike": 8})
    assert np.argwhere(cleaned != spiked).tolist() == [[0, 40], [1, 150], [1, 151]]
    np.testing.assert_allclose(cleaned, NOISY, atol=1)


def test_a_model_of_format_1_keeps_its_stiffness_and_its_filter():
    expected = [savgol_filter(y - Baseline(AXIS).arpls(y, lam=1e5)[0], 9, 2) for y in NOISY]
    np.testing.assert_allclose(apply_steps(NOISY, AXIS, {"baseline": "arpls", "smooth": 9}), expected, atol=1e-9)


@pytest.mark.parametrize("step", [0.5, 1.1, 4])
def test_the_default_baseline_stays_out_of_a_broad_band(step):
    axis = np.arange(610, 1720, step)
    broad = 45 * np.exp(-(((axis - 1300) / 90) ** 2))
    spectra = 460 - axis / 10 + broad + np.random.default_rng(0).normal(0, [[0.3], [1.5]], (2, len(axis)))
    left = apply_steps(spectra, axis, with_defaults({"baseline": "arpls"}, axis, []))
    assert left[:, broad > 30].mean(axis=1) == pytest.approx([broad[broad > 30].mean()] * 2, rel=0.05)


@pytest.mark.parametrize("cut", [slice(100, 160), slice(100, 101), slice(3, 50)])
def test_no_filter_runs_across_a_gap(cut):
    axis = np.delete(AXIS, cut)
    steps = with_defaults({"smooth": 9}, axis, find_gaps(axis, AXIS))
    np.testing.assert_allclose(apply_steps(3 * axis[None], axis, steps)[0], 3 * axis)
    np.testing.assert_allclose(apply_steps(3 * axis[None], axis, steps | {"derivative": 1}), 3)


def test_a_gap_in_the_file_is_found_and_a_rounded_axis_has_none():
    joined, rounded = np.delete(AXIS, slice(100, 160)), np.arange(400, 900, 1.1).round()
    assert (find_gaps(joined, joined), find_gaps(rounded, rounded)) == ([[598, 720]], [])


def test_a_band_gets_height_one():
    scaled = apply_steps(NOISY, AXIS, {"normalise": "band", "band": [790, 810]})
    np.testing.assert_allclose(scaled, NOISY / NOISY[:, 195:206].max(axis=1, keepdims=True))


def test_emsc_undoes_gain_and_background():
    spoilt = np.array([3 * BANDS + 1e-3 * (AXIS - 500) ** 2, BANDS / 2 - AXIS])
    np.testing.assert_allclose(emsc.correct(spoilt, AXIS, BANDS, {}), [BANDS, BANDS], atol=1e-9)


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
        SpectraConfig(smooth=9).check_cohort(as_cohort(NOISY[:, :5], [0, 1, 0], AXIS[:5]))
