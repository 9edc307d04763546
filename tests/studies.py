"""Simulated cohorts, and whole studies run in this process on the workflow's own fit-and-score code."""

import numpy as np

from lesionflow.cohort import Cohort
from lesionflow.config.methods import MethodConfig
from lesionflow.config.preparing import method_for
from lesionflow.tables.in_memory import run_study
from lesionflow.tables.performance import estimates


def cohort_of(features, labels, units=None, **more):
    labels = np.asarray(labels, int)
    return Cohort(
        features=np.asarray(features, float),
        feature_names=[f"f{i}" for i in range(np.shape(features)[1])],
        labels=labels,
        classes=[f"c{i}" for i in range(labels.max() + 1)],
        ids=[f"r{i}" for i in range(len(labels))],
        units=np.arange(len(labels)) if units is None else np.asarray(units),
        patients=None if units is None else [f"p{unit}" for unit in units],
        **more,
    )


def simulated_cohort(rows=60, columns=8, signal=1.0, seed=0, classes=2):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(rows) % classes)
    shifts = random.normal(size=(classes, columns)) / 2
    return cohort_of(random.normal(size=(rows, columns)) + signal * shifts[labels], labels)


def study_of(cohort, design, *methods):
    configs = [MethodConfig.model_validate(method) for method in methods]
    return run_study(cohort, design, {config.name: method_for(config, cohort) for config in configs})


def nested(cohort, design, method, metric="auc"):
    return estimates(study_of(cohort, design, method).runs[0])[metric]
