"""Simulated spectra."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tests.studies import cohort_of

AXIS = np.arange(600.0, 1000.0, 2)


def band(centre, width=6, axis=AXIS):
    return 1 / (1 + ((axis - centre) / width) ** 2)


def raman(rows=40, classes=2, effect=0.3, glow=0.0, seed=0, axis=AXIS):
    """Spectra and labels. The band at 800 tells the classes apart; with `glow`, background and gain vary tenfold."""
    random, labels = np.random.default_rng(seed), np.arange(rows) % classes
    heights = 100 * random.normal(1, 0.08, (rows, 3)) * (1 + np.outer(labels, [0, effect, 0]))
    spectra = heights @ [band(centre, axis=axis) for centre in (680, 800, 930)] + random.normal(0, 1, (rows, len(axis)))
    if glow:
        level, gain, decay = 10 ** random.uniform(0, 1, (3, rows, 1))
        spectra = gain * (spectra + glow * level * np.exp((600 - axis) / 300 / decay))
    return spectra, labels


def as_cohort(spectra, labels, axis=AXIS):
    return replace(cohort_of(spectra, labels, wavenumbers=axis.tolist()), feature_names=[f"{x:g}" for x in axis])


def as_table(spectra, labels, axis=AXIS):
    table = pd.DataFrame(spectra, columns=[f"{x:.12g}" for x in axis])
    ids = [f"L{row:02}" for row in range(len(table))]
    return table.assign(lesion=ids, diagnosis=np.array(["benign", "malignant"])[labels])
