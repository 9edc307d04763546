"""Signs of a failed measurement. Each is read from one spectrum, whatever its scale."""

import numpy as np

from lesionflow.arrays import Array
from lesionflow.spectra.spikes import noise_of

SHORTEST_PLATEAU = 3  # points
TREND_DEGREE = 3
NOISIEST = 3.0  # a signal below a third of the noise cannot be measured


def is_empty(spectra: Array) -> Array:
    return np.asarray(np.ptp(spectra, axis=1) == 0)


def is_saturated(spectra: Array) -> Array:
    """A flat top that is reached abruptly. A broad band whose values were rounded is reached in the smallest steps."""
    top = spectra == spectra.max(axis=1, keepdims=True)
    windows = np.lib.stride_tricks.sliding_window_view(top, SHORTEST_PLATEAU, axis=1)
    flat: Array = np.asarray(windows.all(axis=2)).max(axis=1)
    for row in np.flatnonzero(flat):
        steps = np.abs(np.diff(spectra[row]))
        edges = steps[top[row, 1:] != top[row, :-1]]
        blanked = spectra[row].max() == 0
        flat[row] = len(edges) > 0 and not blanked and edges.max() > 4 * steps[steps > 0].min()
    return flat


def noisiness(spectra: Array) -> Array:
    """The noise over the bands: over the SD that is left without it and without a slow background."""
    trends = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, spectra.shape[1]), TREND_DEGREE))[0]
    noise, rest = noise_of(spectra), spectra - spectra @ trends @ trends.T
    signal = np.sqrt(np.maximum(rest.var(axis=1) - noise**2, (noise / NOISIEST) ** 2))
    return np.asarray(noise / np.where(signal > 0, signal, 1))
