"""Studies through a real Slurm: `make test-cluster`."""

import re
import signal
import subprocess
from collections import Counter
from datetime import datetime

import pytest

from lesionflow.cache.layout import stage_of
from lesionflow.cache.packs import Pack
from tests.cluster import slurm
from tests.images.samples import image_project
from tests.pipeline.runner import cut_search, packs
from tests.project import BIN, CHECKOUT, SMALL_SVM, Project
from tests.workflow.gate import held_run

SUBMITTED = {"rank_features", "search_grid", "run_resamples"}
NO_ACCOUNTING = ["--slurm-status-command", "squeue", "--slurm-no-account"]
OPTIONS = [*NO_ACCOUNTING, "--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]


@pytest.fixture(autouse=True)
def cluster():
    with slurm.one_node_cluster():
        yield


def rule_of(job):
    return re.fullmatch(r"rule_(\w+?)_wildcards_.*", job["Comment"])[1]


def minutes(job):
    hours, minutes, _ = map(int, job["TimeLimit"].split(":"))
    return 60 * hours + minutes


def test_from_the_checkout_with_a_job_cancelled_and_the_config_deleted(project, tmp_path, capsys):
    expected = project.set(methods=[SMALL_SVM, "logistic"]).fresh_bytes(tmp_path / "local")
    cut_search(project, 3)
    command = [BIN / "snakemake", "--snakefile", CHECKOUT / "Snakefile", "--config", "study_file=study.yaml"]
    command += ["--workflow-profile", CHECKOUT / "workflow/profiles/slurm", *OPTIONS]
    with held_run(project, command, tmp_path, "search_grid") as run:
        (project.folder / "study.yaml").unlink()
        subprocess.run(["scancel", run.slurm_job], check=True)
        assert run.end() == 0, run.printed()
    assert project.result_bytes() == expected

    jobs = slurm.jobs()
    (cancelled,) = [job for job in jobs if job["JobState"] != "COMPLETED"]
    (retry,) = [job for job in jobs if job["Comment"] == cancelled["Comment"] and job is not cancelled]
    assert (cancelled["JobId"], cancelled["JobState"]) == (run.slurm_job, "CANCELLED")
    assert int(retry["MinMemoryNode"].rstrip("M")) == 2 * int(cancelled["MinMemoryNode"].rstrip("M"))
    assert minutes(retry) == 3 * minutes(cancelled)
    assert all(f"SLURM jobid {job['JobId']} " in run.printed() for job in jobs)

    jobs.remove(cancelled)
    made = [path for path in packs(project) if stage_of(path) in SUBMITTED]
    assert Counter(map(rule_of, jobs)) == Counter(map(stage_of, made))
    with capsys.disabled():
        print(f"\n{len(jobs)} Slurm jobs and 1 cancelled; {overhead(jobs, made):.1f} s of overhead a job, queue aside")


def overhead(jobs, made):
    """The time that a job holds its slot, less the CPU time of its script."""
    held = sum((datetime.fromisoformat(j["EndTime"]) - datetime.fromisoformat(j["StartTime"])).seconds for j in jobs)
    return (held - sum(Pack(path).header["seconds"] for path in made)) / len(jobs)


def test_from_lesionflow_run_with_ctrl_c_and_the_config_edited(tmp_path):
    project = Project(tmp_path / "my study")
    expected = project.fresh_bytes(tmp_path / "local")
    command = [BIN / "lesionflow", "run", "study.yaml", "--workflow-profile", "slurm", *OPTIONS]
    command += ["--default-resources", "slurm_partition=short"]
    for name in "first", "second":
        (tmp_path / name).mkdir()
    with held_run(project, command, tmp_path / "first", "search_grid") as run:
        run.send(signal.SIGINT)
        assert run.end() != 0
        slurm.wait_until(lambda: not slurm.ask("squeue", "--noheader"), run.printed)
    with held_run(project, command, tmp_path / "second", "search_grid") as run:
        project.set(seed=1, methods=["logistic"])
        run.release()
        assert run.end() == 0, run.printed()
    assert project.result_bytes() == expected
    assert [(rule_of(job), job["JobState"], job["Partition"]) for job in slurm.jobs()] == [
        ("rank_features", "COMPLETED", "short"),
        ("search_grid", "CANCELLED", "short"),
        ("search_grid", "COMPLETED", "short"),
        ("run_resamples", "COMPLETED", "short"),
    ]


def test_images_are_measured_on_the_cluster(tmp_path):
    local, project = (image_project(tmp_path / name).set(methods=["logistic"]) for name in ("local", "cluster"))
    local.run()
    project.set(execution={"pack_seconds": 0.7})
    project.call([BIN / "lesionflow", "run", "study.yaml", "--workflow-profile", "slurm", *OPTIONS])
    assert project.result_bytes() == local.result_bytes()
    assert Counter(map(rule_of, slurm.jobs()))["extract_features"] == 2
