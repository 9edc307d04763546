import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from lesionflow.stages.compile_solver import compile_classifiers
from tests.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def compiled_and_single_threaded():
    """So that no test's job list depends on which test came first."""
    compile_classifiers()
    with threadpool_limits(1):
        yield


@pytest.fixture
def project(tmp_path, monkeypatch):
    made = Project(tmp_path / "project")
    monkeypatch.chdir(made.folder)
    return made
