"""A stage's key must cover all the code that its jobs run, or an edit or an upgrade would leave stale results."""

import ast
import sys
import traceback
from collections import defaultdict

import pytest

from lesionflow import sources
from lesionflow.cache.layout import STAGES
from tests.pipeline import runner
from tests.project import SMALL_SVM, simulated_table


@pytest.fixture
def callers(project, monkeypatch):
    """For each module, the stages that call into it in a study that uses much of the library."""
    called, run_job, package = defaultdict(set), runner.run_job, f"{sources.PACKAGE}/"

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


def test_editing_any_module_that_a_job_calls_runs_that_job_again(project, callers):
    assert "search_grid" in callers["classifiers/svm.py"]
    stale = {}
    for module in callers:
        with runner.edited(module):
            if missed := callers[module] - set(runner.stages(project.plan())):
                stale[module] = missed
    assert stale == {}


def test_editing_a_stages_script_runs_it_again(project):
    evaluation = {"permutations": 1, "intervals": "bootstrap", "learning_curve": True, "inner_folds": 2}
    method = {"preset": "logistic", "ranking": "anova", "k": 2, "C": [1, 2]}
    runner.run_here(project.set(methods=[method], evaluation=evaluation))
    for stage in set(STAGES[1:]) - {"extract_features", "report", "publish"}:
        with runner.edited(f"scripts/{stage}.py"):
            assert {stage, "aggregate"} <= set(runner.stages(project.plan()))


@pytest.mark.parametrize(
    ("change", "refits"),
    [
        ("snakemake", False),
        ("classifiers/registry.py", False),
        ("classifiers/trees.py", False),
        ("report/page.py", False),
        ("pybaselines", True),
        ("numba", True),
    ],
)
def test_fits_are_kept_unless_they_import_what_changed(project, change, refits):
    project.table = project.table.rename(columns={f"f{i}": str(400 + i) for i in range(8)})
    project.save_table()
    runner.run_here(project.set(spectra={"normalise": "snv"}))
    with runner.edited(change):
        assert ("search_grid" in runner.stages(project.plan())) == refits


def test_imports_are_found_as_python_finds_them():
    for name in sources.file_digests():
        nodes = [ast.parse(sources.path_of(name).read_text())]
        found = set()
        while nodes:
            node = nodes.pop()
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, name
                members = (f"{node.module}.{alias.name}" for alias in node.names)
                found |= {
                    node.module,
                    *(m for m in members if sources.PACKAGE.parent.joinpath(*m.split(".")).with_suffix(".py").exists()),
                }
            elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
                nodes += ast.iter_child_nodes(node)
        assert found <= set(sources._imports(name)), name


def test_every_library_has_a_version():
    assert [name for name in sources.imported_by(*sources.file_digests())[1] if not sources.version_of(name)] == []
