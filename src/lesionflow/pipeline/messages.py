"""What a run tells its user before and after its jobs."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from lesionflow.cache.job import Job
from lesionflow.cache.layout import STAGES
from lesionflow.cache.publishing import KEPT, read_record
from lesionflow.cohort import Cohort
from lesionflow.pipeline.plan import Plan


def cohort_line(cohort: Cohort) -> str:
    counts = [f"{count} {name}" for name, count in zip(cohort.classes, np.bincount(cohort.labels), strict=True)]
    if len(counts) == 2:
        counts = [f"{counts[1]} (positive)", counts[0]]
    patients = f" from {len(set(cohort.patients))} patients" if cohort.patients else ""
    return f"{len(cohort.ids)} cases{patients} ({', '.join(counts)}), {len(cohort.feature_names)} features"


def reuse_line(plan: Plan, jobs: Sequence[Job]) -> str:
    """`jobs` are those that will run: the plan's, less any that --until leaves out, with any that were forced."""
    counts = Counter(job.stage for job in jobs)
    if not counts:
        return "Reused everything; nothing to compute."
    new = sum(job.fits for job in jobs if job.stage == "search_grid")
    stages = ", ".join(f"{stage} x{counts[stage]}" if counts[stage] > 1 else stage for stage in STAGES if counts[stage])
    reused = f"Reusing {max(plan.search_fits - new, 0):,} search fits, computing"
    compiling = "The solver has to be compiled for this processor. That takes up to half a minute, once.\n"
    start = compiling * ("compile_solver" in counts) + (reused if "publish" in counts else "Computing search fits:")
    return f"{start} {new:,}. Jobs: {stages}."


def opening(plan: Plan) -> str:
    cohort = f"Study {plan.config.study}: {cohort_line(plan.data.cohort)}, {plan.splits} splits."
    return "\n".join([cohort, *(f"  {note}" for note in plan.notes)])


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
