import shutil

import pytest

from lesionflow.cache.job import Job
from lesionflow.errors import InputError
from lesionflow.pipeline import capacity
from tests.pipeline.runner import run_here


@pytest.fixture
def memory(monkeypatch):
    return lambda megabytes: monkeypatch.setattr(capacity, "machine_mb", lambda: megabytes)


@pytest.mark.parametrize("job_mb", [500, 2000, 3000, 7000, 8000])
def test_jobs_that_run_together_fit_the_memory(memory, job_mb):
    memory(8000)
    (job,) = capacity.fitted_to_machine({"a": Job("a", {}, memory_mb=job_mb)}, 8).values()
    assert 8 // job.cores == min(8000 // job_mb, 8)


def test_a_study_that_cannot_fit_is_refused_unless_it_goes_to_a_cluster(project, memory):
    memory(300)
    with pytest.raises(InputError, match=r"of memory for one job, and this computer has 300 MB\. Use fewer cases"):
        project.plan()
    assert {job.cores for job in project.set(execution={"cluster_jobs": 50}).plan().jobs.values()} == {1}


def test_a_cache_larger_than_the_disk_is_refused():
    job = Job("a", {}, cache_mb=2 * shutil.disk_usage(".").total / 2**20)
    with pytest.raises(InputError, match="for its cache, and the disk has"):
        capacity.fitted_to_machine({"a": job}, 1)


def test_the_size_of_the_cache_is_foretold(project):
    project.set(methods=["pca_svm"], evaluation={"repeats": 10})
    foretold = sum(job.cache_mb for job in project.plan().jobs.values())
    run_here(project)
    found = sum(path.stat().st_size for path in (project.folder / "results/.cache").rglob("*.zip")) / 2**20
    assert foretold / 2 < found < foretold * 2
