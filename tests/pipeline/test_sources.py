"""A stage's key must cover all the code that its jobs run, or an edit or an upgrade would leave stale results."""

import sys
import traceback
from collections import defaultdict

import pytest

from lesionflow import files
from tests.pipeline import runner
from tests.project import SMALL_SVM, simulated_table

PLUMBING = {"errors.py", "files.py", "jobs/job.py", "native/processor.py", "pipeline/layout.py"}  # compute no result


@pytest.fixture
def callers(project, monkeypatch):
    """For each module, the stages that call into it in a study that uses much of the library."""
    called, run_job, package = defaultdict(set), runner.run_job, f"{files.PACKAGE}/"

    def watched(job):
        def note(frame, *_):
            if frame.f_code.co_filename.startswith(package):
                stages = called[frame.f_code.co_filename.removeprefix(package)]
                if job.stage not in stages and not importing(frame):
                    stages.add(job.stage)

        tracer = sys.gettrace()
        sys.settrace(note)
        try:
            run_job(job)
        finally:
            sys.settrace(tracer)

    monkeypatch.setattr(runner, "run_job", watched)
    methods = [SMALL_SVM, SMALL_SVM | {"name": "mrmr", "ranking": "mrmr"}, "logistic", "paraconsistent"]
    wavenumbers = {f"f{i}": str(400 + i) for i in range(8)}
    project.table = project.table.rename(columns=wavenumbers)
    project.save_table()
    simulated_table(seed=1).rename(columns=wavenumbers).assign(lesion=range(60)).to_csv("other.csv", index=False)
    project.set(spectra={"normalise": "snv"})
    external = [{"name": "other", "path": "other.csv"}]
    runner.run_here(project.set(methods=methods, external=external, evaluation={"permutations": 2}))
    return {module: stages - {"publish"} for module, stages in called.items()}


def importing(frame):
    return any("importlib" in outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame))


def test_editing_any_module_that_a_job_calls_runs_that_job_again(project, callers, monkeypatch, request):
    assert "search_grid" in callers["classifiers/svm.py"]
    request.addfinalizer(files.source_digest.cache_clear)
    digests, stale = files.module_digests(), {}
    for module in callers.keys() - PLUMBING:
        monkeypatch.setattr(files, "module_digests", lambda module=module: digests | {module: "edited"})
        files.source_digest.cache_clear()
        if missed := callers[module] - set(runner.stages(project.plan())):
            stale[module] = missed
    assert stale == {}
