"""Averaging a patient's spectra. Neighbours on a map add little to each other but time."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lesionflow.cohort import Cohort, number_by_first_appearance
from lesionflow.config.spectra import ScreeningConfig
from lesionflow.errors import InputError, counted
from lesionflow.reading.account import Account

MOST_SPECTRA = 1000  # of a cohort that is left as it is
MOST_REPLICATES = 10  # of a patient who is left as they are, in any cohort
ROWS_AIMED_AT = 120
FEWEST_BLOCKS = 1


def averaging_rule(patients: Sequence[str] | None, config: ScreeningConfig) -> dict[str, Any]:
    """A patient with more than `average_above` spectra gets `blocks` means of them."""
    if config.average and not patients:
        raise InputError("spectra.average needs to know the patients. Set data.group or data.group_pattern.")
    if config.average:
        return {"average_above": config.average, "blocks": config.average}
    counts = Counter(patients or ())
    if config.average == 0 or counts.total() <= MOST_SPECTRA or max(counts.values()) <= MOST_REPLICATES:
        return {}
    blocks = min(max(ROWS_AIMED_AT // len(counts), FEWEST_BLOCKS), MOST_REPLICATES)
    return {"average_above": MOST_REPLICATES, "blocks": blocks}


def averaged(cases: Cohort, owners: Sequence[str], rules: dict[str, Any], account: Account) -> Cohort:
    """Only consecutive spectra that agree in all else are averaged: owner, class, site and clinical values.

    A case with no owner, or with no spectrum, stays as it is.
    """
    if "blocks" not in rules:
        return cases
    width, alike = len(cases.wavenumbers or ()), defaultdict(list)
    for row, (owner, values) in enumerate(zip(owners, cases.features, strict=True)):
        described = cases.labels[row], values[width:].tobytes(), *(cells[row] for cells in cases.annotations.values())
        alike[(owner, *described) if owner and not np.isnan(values[:width]).all() else row].append(row)
    blocks = []
    for rows in alike.values():
        blocks += np.array_split(rows, rules["blocks"] if len(rows) > rules["average_above"] else len(rows))
    if len(blocks) == len(cases.ids):
        return cases
    blocks.sort(key=lambda block: block[0])
    firsts = [int(block[0]) for block in blocks]
    features = cases.features[firsts]
    for mean, block in zip(features[:, :width], blocks, strict=True):
        spectra = cases.features[block, :width]
        with np.errstate(invalid="ignore"):
            mean[:] = np.nansum(spectra, axis=0) / (~np.isnan(spectra)).sum(axis=0)
    account.note(
        f"Averaged {len(cases.ids):,} spectra into {counted(len(blocks), 'case')}: "
        f"{counted(rules['blocks'], 'block')} of consecutive spectra for each patient and class with more than "
        f"{rules['average_above']}. `average` under `spectra:` in the study sets this."
    )
    return replace(
        cases,
        features=features,
        labels=cases.labels[firsts],
        ids=[cases.ids[block[0]] + f" and {len(block) - 1} more" * (len(block) > 1) for block in blocks],
        units=number_by_first_appearance(cases.units[firsts]),
        patients=cases.patients and [cases.patients[row] for row in firsts],
        annotations={name: [cells[row] for row in firsts] for name, cells in cases.annotations.items()},
    )
