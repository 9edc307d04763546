from dataclasses import replace

import numpy as np
import pytest

from lesionflow.config.spectra import ScreeningConfig
from lesionflow.errors import InputError
from lesionflow.reading.assemble import read_cases, read_cohort
from lesionflow.spectra.spikes import find_spikes
from tests.reading.samples import config, reasons
from tests.spectra.samples import AXIS, as_table, band, raman


def screened(table, data=None, **keys):
    table.to_csv("t.csv", index=False)
    return read_cohort(config(**data or {}), spectra=ScreeningConfig(**keys))


def spoilt():
    spectra, labels = raman(glow=100)
    spectra[1] = 0
    spectra[2] = np.minimum(spectra[2], np.sort(spectra[2])[-8])
    spectra[3] += np.random.default_rng(0).normal(0, 3 * spectra[3].std(), len(AXIS))
    spectra[4, 70:72] += [9000, 5000]
    return spectra, labels


@pytest.mark.parametrize("shuffled", [False, True])
def test_failed_spectra_are_listed_and_spikes_counted_whatever_the_labels(shuffled):
    spectra, labels = spoilt()
    cohort = screened(as_table(spectra, np.random.default_rng(0).permutation(labels) if shuffled else labels))
    assert reasons(cohort) == {
        "L01": "an empty spectrum",
        "L02": "a saturated spectrum",
        "L03": "a very noisy spectrum",
    }
    assert np.argwhere(cohort.features != np.delete(spectra, [1, 2, 3], axis=0)).tolist() == [[1, 70], [1, 71]]
    assert any(note.startswith("Removed 1 spike from 1 of") and "L04" in note for note in cohort.notes)


def test_screening_can_be_turned_off():
    spectra, labels = spoilt()
    assert screened(as_table(spectra, labels), quality=False, despike=False).features.tolist() == spectra.tolist()


def test_external_spectra_are_screened_as_the_studys_were():
    study = screened(as_table(*spoilt()))
    external = read_cases(config(), study.schema(), classes=study.classes)
    assert (external.ids, external.features.tolist()) == (study.ids, study.features.tolist())


def test_a_broad_rounded_top_is_not_saturation():
    spectra = np.round(np.linspace(20, 30, 12)[:, None] * band(800, 150))
    assert len(screened(as_table(spectra, np.arange(12) % 2)).ids) == 12


def test_missing_values_at_the_top_are_not_saturation():
    spectra, labels = raman(glow=3000)
    spectra[::5, :6] = np.nan
    assert len(screened(as_table(spectra, labels)).ids) == 40


def test_a_cohort_that_is_mostly_saturated_stops():
    spectra, labels = raman()
    with pytest.raises(InputError, match=r"40 with a saturated spectrum.*quality: false"):
        screened(as_table(np.minimum(spectra, 60), labels))


@pytest.mark.parametrize("centre", [798, 800, 801.5])
@pytest.mark.parametrize("shape", [lambda z: 1 / (1 + z**2), lambda z: 0.5 ** (z**2)])
def test_a_band_two_points_wide_is_no_spike(centre, shape):
    axis = np.arange(98.0, 2000, 7)
    spectra = 3000 * shape((axis - centre) / 7) + np.random.default_rng(0).normal(0, 10, (20, len(axis)))
    assert not find_spikes(spectra, 7, 8).any()
    spectra[3, 30] += 300
    assert np.argwhere(find_spikes(spectra, 7, 8)).tolist() == [[3, 30]]


def test_a_peak_that_many_patients_have_stays():
    spectra, labels = raman()
    spectra[::3, 20] += 500
    assert screened(as_table(spectra, labels), despike=8).features.tolist() == spectra.tolist()


def test_replicates_are_averaged_within_patient_and_class():
    spectra, _ = raman(24)
    labels = np.repeat([0, 1, 0, 1, 0, 1, 0, 1], 3)
    table = as_table(spectra, labels).assign(patient=np.repeat(list("aabcdefg"), 3))
    cohort = screened(table, {"group": "patient"}, average=True)
    np.testing.assert_allclose(cohort.features, spectra.reshape(8, 3, -1).mean(axis=1))
    assert (cohort.ids[0], cohort.patients, cohort.units[:3].tolist()) == (
        "L00 and 2 more",
        list("aabcdefg"),
        [0, 0, 1],
    )
    with pytest.raises(InputError, match="needs to know the patients"):
        screened(table.drop(columns="patient"), average=True)


def test_large_maps_are_averaged_in_blocks_and_so_are_new_ones():
    spectra, _ = raman(1200, effect=0, axis=AXIS[:40])
    patients = np.repeat(np.arange(40), 30)
    table = as_table(spectra, patients % 2, AXIS[:40]).assign(patient=patients)
    cohort = screened(table, {"group": "patient"})
    np.testing.assert_allclose(cohort.features, spectra.reshape(120, 10, -1).mean(axis=1))
    assert cohort.notes[-1].startswith("Averaged 1,200 spectra into 120 cases")
    assert read_cases(config(group="patient"), cohort.schema()).features.tolist() == cohort.features.tolist()
    old = replace(cohort.schema(), screening={})
    assert len(read_cases(config(group="patient"), old).ids) == len(
        screened(table, {"group": "patient"}, average=False).ids
    )
