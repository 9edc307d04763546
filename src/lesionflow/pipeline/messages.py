"""What a run tells its user before and after its jobs."""

from collections import Counter
from collections.abc import Sequence

from lesionflow.cache.job import Job
from lesionflow.cache.layout import STAGES
from lesionflow.cache.publishing import KEPT, read_record
from lesionflow.cohort import Cohort
from lesionflow.errors import counted
from lesionflow.pipeline.capacity import needs
from lesionflow.pipeline.plan import Plan

LONG_SECONDS = 120


def cohort_line(cohort: Cohort) -> str:
    counts = [f"{count} {name}" for name, count in cohort.class_sizes().items()]
    if len(counts) == 2:
        counts = [f"{counts[1]} (positive)", counts[0]]
    if aside := int((cohort.labels < 0).sum()):  # listed with the others until their images are measured
        counts.append(f"{aside} in the test set")
    patients = f" from {len(set(cohort.patients))} patients" if cohort.patients else ""
    features = f"{len(cohort.feature_names)} features" if cohort.feature_names else "with images to measure"
    return f"{len(cohort.ids)} cases{patients} ({', '.join(counts)}), {features}"


def reuse_line(plan: Plan, jobs: Sequence[Job]) -> str:
    """`jobs` are those that will run: the plan's, less any that --until leaves out, with any that were forced."""
    counts = Counter(job.stage for job in jobs)
    if not counts:
        return "Reused everything; nothing to compute."
    if plan.extracting:
        return measuring_line(plan, jobs)
    new = sum(job.fits for job in jobs if job.stage == "search_grid")
    stages = ", ".join(f"{stage} x{counts[stage]}" if counts[stage] > 1 else stage for stage in STAGES if counts[stage])
    reused = f"Reusing {max(plan.search_fits - new, 0):,} search fits, computing"
    compiling = "The solver has to be compiled for this processor. That takes about ten seconds, once.\n"
    start = compiling * ("compile_solver" in counts) + (reused if "publish" in counts else "Computing search fits:")
    return f"{start} {new:,}. Jobs: {stages}."


def opening(plan: Plan, cores: int) -> str:
    splits = "" if plan.extracting else f", {plan.splits} splits"
    lines = [f"Study {plan.config.study}: {cohort_line(plan.data.cohort)}{splits}.", *plan.notes]
    if plan.jobs and not plan.extracting:
        lines.append(
            f"It will take {needs(plan.jobs.values(), None if plan.config.execution.cluster_jobs else cores)}."
        )
    return "\n  ".join(lines + quick_hint(plan))


def quick_hint(plan: Plan) -> list[str]:
    if sum(job.seconds for job in plan.jobs.values() if job.stage == "run_bootstrap") < LONG_SECONDS:
        return []
    return ["Most of that is for the intervals. While you explore, `intervals: quick` under `evaluation` skips it."]


def measuring_line(plan: Plan, jobs: Sequence[Job]) -> str:
    every = len(
        {(pack, name) for read in plan.images.values() for one in read.sets for name, pack in one.packs.items()}
    )
    new = sum(len(job.covers["splits"]) for job in jobs)
    return (
        f"Measuring {counted(new, 'image')} in {counted(len(jobs), 'job')}, and reusing {max(every - new, 0):,}. "
        "The rest of the study is planned after that."
    )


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
    if plan.images:
        lines.append(f"Look through {plan.folder}/masks.html, to check that each mask lies on its lesion.")
    hint = " (start with report.html)" if plan.config.report else ""
    return "\n".join([*lines, f"Results are in {plan.folder}/{hint}"])
