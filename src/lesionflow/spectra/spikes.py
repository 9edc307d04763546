"""Cosmic rays."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.spectra import DESPIKE_WINDOW

MAD_TO_SD = 1.4826
WIDEST_SPIKE = 3  # points
NARROWEST_BAND = 8.5  # cm-1, at its foot
SIDE = 3  # points looked at on each side
HIGHEST_SHOULDER = 0.05  # of the height, beyond the noise


def noise_of(spectra: Array, order: int = 2) -> Array:
    """Each one's SD, from differences between neighbours, which bands and spikes hardly move."""
    changes = np.diff(spectra, order)
    spread = np.median(np.abs(changes - np.median(changes, axis=-1, keepdims=True)), axis=-1)
    return np.asarray(MAD_TO_SD * spread / np.sqrt({1: 2, 2: 6}[order]))


def find_spikes(spectra: Array, step: float, threshold: float) -> Array:
    """Which points are spiked. A ray rises straight from its neighbours; even a narrow band lifts them too.

    Where the axis's `step` is so long that a band may fit in those points, a spike has to dwarf the rest as well.
    """
    count, noise = spectra.shape[1], noise_of(spectra)[:, None]
    noise = np.where(noise > 0, noise, np.inf)  # with no noise to go by, nothing stands out from it
    padded, spiked = np.pad(spectra, ((0, 0), (SIDE, SIDE)), "reflect"), np.zeros(spectra.shape, bool)
    for width in range(1, WIDEST_SPIKE + 1):
        rises = padded[:, SIDE : SIDE + count - width + 1] - padded[:, SIDE - 1 : SIDE + count - width]
        rows, starts = np.nonzero(rises > threshold * noise)
        around = padded[rows[:, None], starts[:, None] + np.arange(width + 2 * SIDE)]
        left, peak, right = around[:, SIDE - 1 :: -1], around[:, SIDE:-SIDE], around[:, -SIDE:]
        level, own_noise = (left + right) / 2, noise[rows, 0]
        height = peak.max(axis=1) - level[:, 0]
        found = peak.min(axis=1) - np.maximum(left[:, 0], right[:, 0]) > threshold * own_noise
        found &= np.ptp(level, axis=1) < HIGHEST_SHOULDER * height + 2 * own_noise
        found &= np.maximum(np.ptp(left, axis=1), np.ptp(right, axis=1)) < height / 3 + 2 * own_noise
        if width > 1 and width * step > NARROWEST_BAND:
            found[found] = height[found] > np.ptp(np.sort(spectra[rows[found]])[:, : -2 * WIDEST_SPIKE], axis=1)
        spiked[rows[found, None], starts[found, None] + np.arange(width)] = True
    return spiked


def despike_as_in_format_1(spectrum: Array, axis: Array, threshold: float) -> Array:
    """For the models that were fitted with it. It also trims a band that is two points wide at half its height."""
    from scipy.ndimage import median_filter
    from scipy.signal import find_peaks

    least = threshold * noise_of(spectrum, order=1)
    excess = spectrum - median_filter(spectrum, DESPIKE_WINDOW, mode="mirror")
    _, peaks = find_peaks(spectrum, prominence=least, width=(0, 2.5))
    spiked = np.zeros(len(spectrum), bool)
    for left, right in zip(peaks["left_ips"], peaks["right_ips"], strict=True):
        spiked[int(left) : int(np.ceil(right)) + 1] = True
    spiked &= excess > least
    return np.asarray(np.interp(axis, axis[~spiked], spectrum[~spiked]))
