"""What more cores would give: the planner's own jobs, with measured costs, laid out on a simulated machine."""

import heapq
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

from lesionflow.cache.layout import stage_of
from lesionflow.cache.packs import Pack
from lesionflow.pipeline.plan import Plan

SUBMITTED = ("rank_features", "search_grid", "run_resamples", "run_bootstrap", "run_learning_curve", "run_permutations")


class Costs(NamedTuple):
    """In seconds."""

    work: Counter[str]  # by stage, over all its jobs
    startup: dict[str, float]  # by stage, for each job
    splits: int  # that the work was for
    planning: float  # before the first job
    dispatch: float  # of the one main process, for each job

    @classmethod
    def measured(cls, packs: Iterable[Pack], splits: int, planning: float, dispatch: float) -> Self:
        work, startup = Counter[str](), {}
        for pack in packs:
            startup[stage_of(pack.path)] = pack.header["startup_seconds"]
            work[stage_of(pack.path)] += pack.header["seconds"] - pack.header["startup_seconds"]
        return cls(work, startup, splits, planning, dispatch)


def projected_seconds(plan: Plan, costs: Costs, cores: int, submission: float = 0.0) -> float:
    """Work grows in step with the splits. `submission` is what a cluster adds to each job that is not local."""
    estimates = Counter[str]()
    for job in plan.jobs.values():
        estimates[job.stage] += job.seconds
    scale = (plan.splits + 1) / (costs.splits + 1)  # the whole cohort is searched too
    free, ends, dispatched = [0.0] * cores, dict[str, float](), costs.planning
    for output, job in plan.jobs.items():
        ready = max([0.0, *(ends[path] for path in job.needs if path in ends)])
        dispatched = max(dispatched, ready, heapq.heappop(free)) + costs.dispatch
        work = costs.work[job.stage] * scale * job.seconds / estimates[job.stage]
        ends[output] = dispatched + costs.startup.get(job.stage, 0) + work + submission * (job.stage in SUBMITTED)
        heapq.heappush(free, ends[output])
    return max(ends.values())
