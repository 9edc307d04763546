"""What the one-node Slurm of tests/cluster cannot show, since it has no accounting database."""

import json
import os
import sys
from pathlib import Path

COMMANDS = ("sbatch", "sacct", "sacctmgr", "srun", "scancel", "scontrol", "sinfo", "squeue", "sshare")


def test_a_job_that_sacct_calls_cancelled_by_someone_is_submitted_again(project, tmp_path):
    for name in COMMANDS:
        (tmp_path / name).write_text(
            f'#!/bin/sh\nexec {sys.executable} {Path(__file__).with_name("mock_slurm.py")} {name} "$@"\n'
        )
        (tmp_path / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "MOCK_SLURM": str(tmp_path)}
    config = project.set(methods=["logistic"]).folder.joinpath("study.yaml").rename("it's a $tudy.yaml")
    command = [
        *project.command()[:2],
        config,
        "--workflow-profile",
        "slurm",
        "--slurm-no-account",
        "--config",
        "seed=007",
    ]
    command += ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
    project.call(command, env=environment, timeout=300)
    assert (project.results / "metrics.csv").exists()

    jobs = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("*.json"))]
    assert [job["state"] for job in jobs] == ["CANCELLED by 1000", "COMPLETED", "COMPLETED"]
    assert not any("guessed" in job["arguments"] for job in jobs)
    declared = int(jobs[0]["arguments"][jobs[0]["arguments"].index("--mem") + 1])
    assert 0 < jobs[1]["peak_mb"] < declared
