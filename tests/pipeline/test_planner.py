from collections import Counter
from dataclasses import make_dataclass
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lesionflow.cache.planner import MOST_ROUNDS, Pacing, Planner, Wanted

Spec = make_dataclass("Spec", [])


def cover(planner, splits, points, seconds, **depths):
    wanted = Wanted([str(split) for split in splits], lambda _: seconds, [(point,) for point in points], **depths)
    return planner.cover("search_grid", "no such key", wanted, lambda _: Spec())


@given(
    st.lists(st.tuples(*[st.sets(st.integers(0, 6), min_size=1)] * 2), min_size=1, max_size=4),
    st.sampled_from([0.01, 0.7, 30]),
    st.integers(1, 8),
)
def test_each_wanted_cell_is_planned_once(requests, seconds, workers):
    planner, wanted = Planner(Pacing(workers), "0"), set()
    for splits, points in requests:
        for split, paths in cover(planner, splits, points, seconds).items():
            assert all(split in planner.jobs[path].covers["splits"] for path in paths)
            assert points <= {point for path in paths for (point,) in planner.jobs[path].covers["points"]}
        wanted |= {(str(split), (point,)) for split, point in product(splits, points)}
    cells = (product(job.covers["splits"], job.covers["points"]) for job in planner.jobs.values())
    assert Counter(cell for some in cells for cell in some) == Counter(wanted)


@pytest.mark.parametrize(("seconds", "jobs"), [(0.001, 1), (0.02, 13), (1, 100), (5, 400)])
def test_cluster_packs_are_worth_queueing_for(seconds, jobs):
    planner = Planner(Pacing.on_cluster(100), "0")
    cover(planner, range(400), range(100), seconds)
    assert len(planner.jobs) == jobs
    assert jobs == 1 or all(55 <= job.seconds <= 600 for job in planner.jobs.values())


def test_the_number_of_jobs_stays_in_proportion_to_the_workers():
    planner = Planner(Pacing(4), "0")
    cover(planner, range(1000), range(390), 60)
    assert len(planner.jobs) == 4 * MOST_ROUNDS


def test_the_deepest_ranking_is_preferred():
    planner = Planner(Pacing(), "0")
    shallow = cover(planner, [0], [0], 1, depth=48, least_depth=5)
    deep = cover(planner, [0], [0], 1, depth=76, least_depth=60)
    assert cover(planner, [0], [0], 1, depth=48, least_depth=5) == deep != shallow
