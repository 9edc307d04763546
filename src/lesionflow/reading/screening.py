"""Quality control and spike removal. Neither is given the labels.

What they take from the cohort, a limit for noise and the places of narrow bands, is kept for new spectra.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lesionflow.arrays import Array
from lesionflow.config.spectra import DEFAULT_DESPIKE, ScreeningConfig
from lesionflow.errors import InputError, counted, listing
from lesionflow.reading.account import Account
from lesionflow.spectra import quality
from lesionflow.spectra.axis import Gaps, spacing, stretches
from lesionflow.spectra.spikes import SIDE, find_spikes
from lesionflow.spectra.steps import bridged

EMPTY, SATURATED, NOISY = FAULTS = ("an empty spectrum", "a saturated spectrum", "a very noisy spectrum")
FEWEST_POINTS = 30  # to judge a spectrum by
TIMES_AS_NOISY = 5  # as the median spectrum
LEAST_NOISY = 0.2  # bands five times the noise are usable however clean the others are
RECURRING = 3, 0.05  # a peak that so many patients have, and such a share of them, is no cosmic ray
ROWS_AT_ONCE = 1000


def quality_rule(spectra: Array, axis: Array, config: ScreeningConfig) -> dict[str, Any]:
    if config.quality is False or len(axis) < FEWEST_POINTS:
        return {}
    ratios = np.concatenate([quality.noisiness(some[~quality.is_empty(some)]) for _, some in _batches(spectra, axis)])
    return {"noise_limit": max(TIMES_AS_NOISY * float(np.median(ratios)) if len(ratios) else 0, LEAST_NOISY)}


def faults_of(spectra: Array, axis: Array, rules: dict[str, Any]) -> Array:
    """For each spectrum one of `FAULTS`, or blank. One with no value at all is left to `gaps`."""
    faults = np.full(len(spectra), "", object)
    for rows, some in _batches(spectra, axis) if "noise_limit" in rules else ():
        unbridged = np.where(np.isnan(spectra[rows]), some.min(axis=1, keepdims=True), some)  # a bridge may be flat
        signs = quality.is_empty(some), quality.is_saturated(unbridged), quality.noisiness(some) > rules["noise_limit"]
        faults[rows] = np.where(np.isnan(spectra[rows]).all(axis=1), "", np.select(signs, FAULTS, ""))
    return faults


def leave_out_faulty(faults: Array, ids: list[str], account: Account) -> None:
    remedy = "`quality: false` under `spectra:` keeps them."
    if not (faults == "").any() or (faults == SATURATED).mean() > 0.5:
        counts = ", ".join(f"{(faults == fault).sum():,} with {fault}" for fault in FAULTS if fault in faults)
        raise InputError(
            f"Most of the {len(faults):,} cases fail quality control: {counts}. "
            f"If only a part of the range is saturated, `crop` under `spectra:` can cut it away. {remedy}"
        )
    for fault in FAULTS:
        account.leave_out("row", [ids[row] for row in np.flatnonzero(faults == fault)], fault, remedy)
    if (share := (faults != "").mean()) > 0.2:
        account.cautions.append(
            f"Quality control left out {share:.0%} of the spectra. The results hold only for spectra that pass it."
        )


def spike_rule(spectra: Array, axis: Array, gaps: Gaps, units: Array, config: ScreeningConfig) -> dict[str, Any]:
    threshold = DEFAULT_DESPIKE * (len(axis) >= FEWEST_POINTS) if config.despike is None else config.despike
    if not threshold:
        return {}
    rows, places = np.nonzero(_spikes(spectra, axis, gaps, threshold))
    patients = np.bincount(np.unique(np.column_stack([places, units[rows]]), axis=0)[:, 0], minlength=len(axis))
    spectra_there = np.bincount(places, minlength=len(axis))  # in maps, rays also strike one place by chance
    fewest, share = RECURRING
    recurring = (patients >= min(fewest, max(len(set(units)), 2))) & (spectra_there >= share * len(spectra))
    return {"despike": threshold, "narrow_bands": axis[recurring].tolist()}


def remove_spikes(spectra: Array, axis: Array, rules: dict[str, Any], ids: list[str], account: Account) -> int:
    """In place. Returns how many there were."""
    if "despike" not in rules:
        return 0
    spiked = _spikes(spectra, axis, rules.get("gaps", []), rules["despike"])
    spiked &= np.convolve(np.isin(axis, rules["narrow_bands"]), np.ones(3), "same") == 0
    rows = np.flatnonzero(spiked.any(axis=1))
    for row in rows:
        sound = ~spiked[row] & ~np.isnan(spectra[row])
        spectra[row, spiked[row]] = np.interp(axis[spiked[row]], axis[sound], spectra[row, sound])
    if count := int((np.diff(spiked[rows].astype(np.int8), axis=1, prepend=0) == 1).sum()):
        account.note(
            f"Removed {counted(count, 'spike')} from {len(rows):,} of the spectra; spectra.despike sets this.",
            listing(ids[row] for row in rows),
        )
    return count


def _spikes(spectra: Array, axis: Array, gaps: Gaps, threshold: float) -> Array:
    spiked = np.zeros(spectra.shape, bool)
    for rows, some in _batches(spectra, axis):
        for part in stretches(axis, gaps):
            if len(axis[part]) > 2 * SIDE:
                spiked[rows, part] = find_spikes(some[:, part], spacing(axis[part]), threshold)
    return np.asarray(spiked & ~np.isnan(spectra))


def _batches(spectra: Array, axis: Array) -> Iterator[tuple[slice, Array]]:
    for start in range(0, len(spectra), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        yield rows, bridged(spectra[rows], axis)
