"""Slurm's commands, as far as Snakemake's plugin uses them, on a cluster with accounting. Called by their names.

The first job is cancelled as an administrator would. Each other job runs at once, and its peak memory is written down.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

STATE = Path(os.environ["MOCK_SLURM"])


def sbatch(arguments):
    number = len(list(STATE.glob("*.json"))) + 1
    job = {"arguments": arguments, "state": "CANCELLED by 1000", "peak_mb": 0}
    if number > 1:
        command = next(word.partition("=")[2] for word in arguments if word.startswith("--wrap"))
        with (STATE / f"{number}.log").open("w") as log:
            process = psutil.Popen(
                command, shell=True, env=os.environ | {"SLURM_JOB_ID": str(number)}, stdout=log, stderr=log
            )
        while process.poll() is None:
            with suppress(psutil.Error):
                used = sum(child.memory_info().rss for child in process.children(recursive=True))
                job["peak_mb"] = max(job["peak_mb"], used / 2**20)
            time.sleep(0.05)
        job["state"] = "FAILED" if process.returncode else "COMPLETED"
    (STATE / f"{number}.json").write_text(json.dumps(job))
    print(number)


def sacct(arguments):
    if "Account" in shlex.join(arguments):
        return print("guessed")
    if "-j" in arguments:  # the reason for a failure
        return None
    for path in STATE.glob("*.json"):
        print(path.stem, json.loads(path.read_text())["state"], sep="|")


def srun(arguments):
    command = arguments[next(place for place, word in enumerate(arguments) if "python" in word) :]
    sys.exit(subprocess.call(command))


name, *arguments = sys.argv[1:]
{"sbatch": sbatch, "sacct": sacct, "srun": srun}.get(name, lambda _: None)(arguments)
