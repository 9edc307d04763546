"""Reruns through the real command. tests/pipeline/test_reuse.py goes through every kind of change."""

import os
import re
import shutil
import time
from collections import Counter

from lesionflow.native.processor import processor
from tests.pipeline.runner import cut_search, fresh_results, packs, run_here, search_fits
from tests.project import BIN, CHECKOUT, SMALL_SVM, Project

NOTHING = "Reused everything; nothing to compute."


def listed_jobs(printed):
    return Counter(re.findall(r"^(?:local)?rule (?!all:)(\w+):$", printed, re.M))


def test_a_dry_run_tells_what_the_run_then_does(project, tmp_path_factory):
    run_here(project)
    cut_search(project.set(methods=[SMALL_SVM | {"gamma": [0.02, 0.1, 0.2]}]), 2)
    before, published = packs(project), project.result_bytes()
    announced = project.run("-n", cores=2)
    assert (packs(project), project.result_bytes()) == (before, published)
    line = re.search(r"Reusing 120 search fits, computing 60\..*", announced)[0]

    assert line in project.run(cores=2)
    assert listed_jobs(announced) == Counter(path.parts[-3] for path in {*packs(project)} - {*before})
    assert listed_jobs(announced)["search_grid"] > 1
    assert search_fits(project) == 60
    assert project.result_bytes() == fresh_results(project, tmp_path_factory)
    assert not listed_jobs(project.run("-n"))


def test_a_moved_folder_a_reinstall_and_a_lost_snakemake_folder_cost_nothing(project, tmp_path, tmp_path_factory):
    project.run()
    before, record = project.result_bytes(), project.record()
    install = tmp_path / "install"
    for name in "src", "workflow", "scripts", "profiles":
        shutil.copytree(CHECKOUT / name, install / name, copy_function=shutil.copy)
    shutil.copy(CHECKOUT / "Snakefile", install)
    project.folder = project.folder.rename(tmp_path / "moved, with 'spaces'")
    shutil.rmtree(project.folder / ".snakemake")
    reinstalled = os.environ | {"PYTHONPATH": str(install / "src")}
    printed = project.run(env=reinstalled)
    assert NOTHING in printed and str(install) in printed
    assert (project.result_bytes(), project.record()) == (before, record)

    shutil.rmtree(project.folder / ".snakemake")
    for path in packs(project):  # as if from a host whose clock is ahead
        os.utime(path, (time.time() + 3600,) * 2)
    project.set(methods=[SMALL_SVM | {"C": [0.5, 4], "gamma": [0.2, 0.5]}]).run(env=reinstalled)
    assert search_fits(project) == 60
    assert project.result_bytes() == fresh_results(project, tmp_path_factory)

    with (install / "src/lesionflow/solver/smo.py").open("a") as file:
        file.write("# edited\n")
    printed = project.run("-n", env=reinstalled)
    assert "Reusing 0 search fits, computing 120. Jobs: compile_solver, search_grid, " in printed


def test_forcing_a_stage_computes_it_and_what_follows(project):
    run_here(project)
    before = project.result_bytes()
    assert "Jobs: select_top_k, run_resamples, aggregate, publish." in project.run("--forcerun", "select_top_k")
    assert project.result_bytes() == before
    assert not project.plan().jobs


def test_two_studies_at_once_share_the_cache(project, tmp_path_factory):
    configs = [project.config | {"study": name, "methods": [SMALL_SVM | {"k": k}]} for name, k in (("a", 2), ("b", 4))]
    command = "; ".join(
        [f"{BIN}/lesionflow run a.yaml & a=$!", f"{BIN}/lesionflow run b.yaml & b=$!", "wait $a && wait $b"]
    )
    studies = []
    for config in configs:
        studies.append(Project(project.folder, **config))
        (project.folder / "study.yaml").rename(project.folder / f"{config['study']}.yaml")
    project.call(["sh", "-c", command])
    for study in studies:
        assert study.result_bytes() == fresh_results(study, tmp_path_factory)


def test_another_processor_adds_to_the_same_cache(project):
    run_here(project)
    before = project.read("predictions")
    other = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    project.set(evaluation={"repeats": 5}).run(env=other)
    assert search_fits(project) == 3 * 8
    assert project.record()["processors"] == sorted({processor(), "generic"})
    assert project.read("predictions").query("split < 4").reset_index(drop=True).equals(before)
    assert not project.plan().jobs
