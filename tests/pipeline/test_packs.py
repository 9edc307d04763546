import errno
import json

import numpy as np
import pytest

from lesionflow.cache.job import SOURCES
from lesionflow.cache.layout import RUNS
from lesionflow.cache.packs import Pack, writing
from tests.pipeline.runner import packs, run_here, run_job


def test_a_pack_that_passes_as_intact_reads_back_exactly(tmp_path):
    path = tmp_path / "pack.zip"
    with writing(path) as pack:
        pack.add("values", np.arange(9.0))
        pack.header["splits"] = ["0"]
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place])
        assert not Pack(path).intact()
        for mask in 0x08, 0xFF:
            path.write_bytes(whole[:place] + bytes([whole[place] ^ mask]) + whole[place + 1 :])
            if Pack(path).intact(thoroughly=True):
                assert Pack(path).header == {"splits": ["0"]}
                assert Pack(path)["values"].tolist() == list(range(9))


def test_a_pack_that_fails_halfway_leaves_nothing(tmp_path):
    with pytest.raises(OSError), writing(tmp_path / "pack.zip") as pack:
        pack.add("values", np.arange(9.0))
        raise OSError
    assert list(tmp_path.iterdir()) == []


def test_a_job_whose_code_changed_while_it_waited_stores_nothing(project):
    plan = run_here(project, stop_after=3)
    sources = RUNS / plan.run / SOURCES
    sources.write_text(json.dumps(json.loads(sources.read_bytes()) | {"files": {"solver/smo.py": "as it was"}}))
    with pytest.raises(SystemExit, match=r"solver/smo\.py has changed"):
        run_job([*plan.jobs.values()][3])
    assert packs(project, "search_grid") == []


def test_a_job_that_outlived_its_run_cannot_publish_over_a_later_one(project):
    stale = run_here(project, stop_after=-1)
    run_here(project.set(seed=1))
    published = project.result_bytes()
    with pytest.raises(SystemExit):
        run_job([*stale.jobs.values()][-1])
    assert project.result_bytes() == published


def test_a_job_in_another_environment_needs_the_planned_versions(project):
    plan = run_here(project, stop_after=0)
    sources = RUNS / plan.run / SOURCES
    sources.write_text(
        json.dumps(json.loads(sources.read_bytes()) | {"python": "another", "libraries": {"numpy": "1.0"}})
    )
    with pytest.raises(SystemExit, match=r"has numpy .*, and the run was planned with 1\.0"):
        run_job(next(iter(plan.jobs.values())))


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOTSUP, 524])
def test_a_file_system_without_locks_runs_unchecked(project, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, "no locks here")

    monkeypatch.setattr("fcntl.flock", refuse)
    run_here(project)
    assert (project.results / "metrics.csv").exists()
