"""Cohorts and splits for the permutation test."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from lesionflow.cohort import Cohort
from lesionflow.splitting.design import SHUFFLE, Design


def null_design(design: Design, splits: int) -> Design:
    """A shorter design. Leave-one-out has no AUC within a split, so hold-out splits stand in for it."""
    if design.scheme == "kfold":
        return replace(design, repeats=max(splits // design.folds, 1))
    if design.scheme == "hold_out_by":
        return design
    return replace(design, scheme="holdout", repeats=splits, pairs=0)


def shuffled(cohort: Cohort, design: Design) -> Cohort:
    """Labels moved between patients, and within sites where sites are held out.

    If any patient has several labels, whole label vectors move, between patients with as many rows. Where those are
    all alike, as with a tumour and a normal sample from everyone, that would move nothing, so each is shuffled alone.
    """
    if design.shuffle == 0:
        return cohort
    patients = np.split(np.argsort(cohort.units, kind="stable"), np.bincount(cohort.units).cumsum()[:-1])
    mixed = any(np.ptp(cohort.labels[rows]) for rows in patients)
    sites, random = cohort.annotation(design.hold_out_by), design.random(SHUFFLE, 0)
    alike = defaultdict(list)
    for rows in patients:
        alike[len(rows) * mixed, None if sites is None else sites[rows[0]]].append(rows)
    labels = cohort.labels.copy()
    for group in alike.values():
        stuck = mixed and len({cohort.labels[rows].tobytes() for rows in group}) == 1
        for rows, donor in zip(group, random.permutation(len(group)), strict=True):
            labels[rows] = cohort.labels[group[donor] if mixed else group[donor][0]]
            if stuck:
                labels[rows] = random.permutation(labels[rows])
    return replace(cohort, labels=labels)
