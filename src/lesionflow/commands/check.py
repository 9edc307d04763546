"""`lesionflow check`: what a run would use and cost. It fits nothing."""

import argparse
import os
from pathlib import Path

import numpy as np

from lesionflow.cohort import Cohort
from lesionflow.config.loading import load_config
from lesionflow.errors import listing
from lesionflow.pipeline.layout import new_run
from lesionflow.pipeline.ledger import Pacing
from lesionflow.pipeline.messages import duration, reuse_line
from lesionflow.pipeline.plan import Plan, plan_study

START_SECONDS = 2.0  # Snakemake's own
JOB_SECONDS = 0.3  # to start Python for a job


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, help="the study's YAML file")
    parser.add_argument("--cores", type=int, default=os.cpu_count() or 1, help="for the time estimate; default: all")
    parser.add_argument("--all", action="store_true", help="list every feature and all that is left out")


def run(arguments: argparse.Namespace) -> None:
    cores = max(arguments.cores, 1)
    plan = plan_study(load_config([arguments.config]), Pacing(cores), new_run())
    cohort = plan.survey.cohort
    print(f"Study {plan.config.study} can run.")
    for title, text in (_cohort_facts(cohort) | _work_facts(plan, cores)).items():
        print(f"  {title + ':':<10}{text}")
    if plan.notes:
        print("Notes:", *plan.notes, sep="\n  ")
    if arguments.all:
        print("Features:", *cohort.feature_names, sep="\n  ")
        print(
            "Left out:", *[f"{kind} {name!r}: {why}" for kind, name, why in cohort.left_out] or ["nothing"], sep="\n  "
        )


def _cohort_facts(cohort: Cohort) -> dict[str, str]:
    classes = [f"{name!r} {count}" for name, count in zip(cohort.classes, np.bincount(cohort.labels), strict=True)]
    axis = cohort.wavenumbers
    kinds = f"wavenumbers from {axis[0]:g} to {axis[-1]:g}" if axis else listing(cohort.feature_names, 4)
    return {
        "Cases": f"{len(cohort.ids):,}",
        "Patients": f"{len(set(cohort.patients)):,}"
        if cohort.patients
        else "no group is set, so each case counts as one",
        "Classes": ", ".join(classes) + (" (positive)" if len(classes) == 2 else ""),
        "Features": f"{len(cohort.feature_names):,}: {kinds}",
    }


def _work_facts(plan: Plan, cores: int) -> dict[str, str]:
    jobs = [job.seconds + JOB_SECONDS for job in plan.jobs.values()]
    seconds = START_SECONDS + max([sum(jobs) / cores, *jobs])
    return {
        "Methods": ", ".join(method.name for method in plan.config.methods),
        "Splits": f"{plan.splits:,} ({plan.config.design().scheme})",
        "Fits": f"{plan.search_fits:,} in the searches. {reuse_line(plan)}",
        "Time": f"roughly {duration(seconds)} on {cores} core{'s' * (cores > 1)}",
    }
