"""pip installs, run outside the checkout: `make test-install`. The git URL installs the last commit."""

import os
import subprocess
import sys

import pytest
import yaml

from tests.permissions import OBEYING_MODES, read_only
from tests.project import CHECKOUT, SMALL_SVM, Project

STUDY = {"methods": [SMALL_SVM, "logistic"], "report": True}
EXAMPLES = {
    "pls_da": {"path": "example:simulated_raman", "id": "spectrum", "label": "tissue"},
    "size_only": yaml.safe_load((CHECKOUT / "config/simulated_images.yaml").read_bytes())["data"],
}


def call(*command):
    subprocess.run(command, check=True)


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Shared, so that the dependencies are fetched once. It never holds the development tools."""
    folder = tmp_path_factory.mktemp("install") / "venv"
    call(sys.executable, "-m", "venv", folder)
    return folder


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("checkout"), **STUDY)
    project.run(cores=2)
    return tables(project)


def tables(project):
    return {name: content for name, content in project.result_bytes().items() if name.endswith(".csv")}


@pytest.fixture(params=["wheel", "git"])
def source(request, tmp_path):
    if request.param == "git":
        return "git+" + CHECKOUT.as_uri().replace("://", "://localhost")  # an older pip wants a host after an extra
    call(CHECKOUT / ".uv/bin/uv", "build", "--quiet", "--out-dir", tmp_path / "dist", CHECKOUT)  # by way of the sdist
    return next((tmp_path / "dist").glob("*.whl")).as_uri()


def test_a_read_only_install_runs_a_study(venv, source, expected, tmp_path):
    pip = [venv / "bin/pip", "--quiet", "--disable-pip-version-check"]
    call(*pip, "uninstall", "--yes", "lesionflow")
    call(*pip, "install", "--constraint", CHECKOUT / "requirements.lock", f"lesionflow[images] @ {source}")

    project = Project(tmp_path / "elsewhere", **STUDY)
    home = venv.with_name("home")  # with no compiled code at first
    home.mkdir(exist_ok=True)
    environment = os.environ | {"HOME": home, "XDG_CACHE_HOME": home, "PATH": os.defpath, "PYTHONPATH": ""}
    command = [*OBEYING_MODES, venv / "bin/lesionflow", "run", "study.yaml"]
    with read_only(venv):
        printed = project.call([*command, "--cores", "2"], env=environment)
        assert str(venv) in printed and str(CHECKOUT) not in printed
        assert tables(project) == expected
        assert (project.results / "report.html").is_file()
        assert "nothing to compute" in project.call(command, env=environment)
        project.call([*command, "--report", "jobs.html"], env=environment)
        assert "profiles/slurm" in project.call([*command, "-n", "--workflow-profile", "slurm"], env=environment)
        for method, data in EXAMPLES.items():
            project.config["data"] = {"independent_rows": True} | data
            project.set(study=method, methods=[method]).call(command, env=environment)
            assert project.read("metrics").query("metric == 'auc'")["mean"].min() > 0.55
            assert (project.results / "report.docx").is_file()
