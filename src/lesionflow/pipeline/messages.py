"""What a run tells its user before and after its jobs."""

from collections import Counter

import numpy as np

from lesionflow.cohort import Cohort
from lesionflow.jobs.publishing import KEPT, read_record
from lesionflow.pipeline.layout import STAGES
from lesionflow.pipeline.plan import Plan


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def cohort_line(cohort: Cohort) -> str:
    counts = [f"{count} {name}" for name, count in zip(cohort.classes, np.bincount(cohort.labels), strict=True)]
    if len(counts) == 2:
        counts = [f"{counts[1]} (positive)", counts[0]]
    patients = f" from {len(set(cohort.patients))} patients" if cohort.patients else ""
    return f"{len(cohort.ids)} cases{patients} ({', '.join(counts)}), {len(cohort.feature_names)} features"


def reuse_line(plan: Plan) -> str:
    new = sum(job.fits for job in plan.jobs.values() if job.stage == "search_grid")
    if not plan.jobs:
        return "Reused everything; nothing to compute."
    counts = Counter(job.stage for job in plan.jobs.values())
    stages = ", ".join(f"{stage} x{counts[stage]}" if counts[stage] > 1 else stage for stage in STAGES if counts[stage])
    reused = (
        f"Reusing {plan.search_fits - new:,} search fits, computing" if plan.publishes else "Computing search fits:"
    )
    return f"{reused} {new:,}. Jobs: {stages}."


def opening(plan: Plan) -> str:
    lines = [f"Study {plan.config.study}: {cohort_line(plan.survey.cohort)}, {plan.splits} splits."]
    lines += [f"  {note}" for note in plan.notes]
    if any(job.stage == "compile_solver" for job in plan.jobs.values()):
        lines.append("The solver has to be compiled for this processor. That takes about half a minute, once.")
    return "\n".join([*lines, reuse_line(plan)])


def closing(plan: Plan) -> str:
    lines = ["", (plan.folder / "summary.txt").read_text(encoding="utf-8")]
    for name, count in read_record(plan.folder)["fits_capped_by_method"].items():
        if count:
            lines.append(
                f"{count:,} fits of {name} stopped at the iteration cap, short of the tolerance. "
                "Try a smaller C or, for an `estimator`, a larger max_iter."
            )
    if (plan.folder / KEPT).is_dir():
        lines.append(f"Result files that you had changed are in {plan.folder / KEPT}/")
    hint = " (start with report.html)" if plan.config.report else ""
    return "\n".join([*lines, f"Results are in {plan.folder}/{hint}"])
