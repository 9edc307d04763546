"""A real one-node Slurm on loopback, with all its state in a temporary folder. It needs root."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

PACKAGES = "slurmctld slurmd slurm-client munge"


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def wait_until(condition, explain, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.2)


def jobs():
    """What Slurm knows of each job so far."""
    lines = ask("scontrol", "--oneliner", "show", "jobs").splitlines()
    return [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in lines if "JobId=" in line]


@contextmanager
def one_node_cluster():
    assert os.geteuid() == 0 and shutil.which("slurmd"), f"This needs root and Debian's {PACKAGES}."
    # Kept off other interfaces, Slurm binds to whatever the host's name resolves to.
    assert socket.gethostbyname(socket.gethostname()) == "127.0.0.1", "The host's name must resolve to 127.0.0.1."
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        stack.enter_context(patch.dict(os.environ, _configure(folder)))

        def logs():
            return "\n".join(path.read_text() for path in folder.glob("*.log"))

        subprocess.run(["mungekey", "--create", "--keyfile", folder / "munge.key"], check=True)
        files = {"key-file": "munge.key", "socket": "munge.sock", "pid-file": "munged.pid", "seed-file": "munge.seed"}
        munged = ["munged", "--foreground", *(f"--{option}={folder / name}" for option, name in files.items())]
        stack.enter_context(_daemon(munged, folder))
        wait_until((folder / "munge.sock").exists, logs)
        stack.enter_context(_daemon(["slurmctld", "-D"], folder))
        stack.enter_context(_daemon(["slurmd", "-D", "-N", "localhost"], folder))
        wait_until(lambda: ask("sinfo", "--noheader", "--format=%T") == "idle", logs)
        try:
            yield
        finally:
            ask("scancel", "--me")
            wait_until(lambda: not ask("squeue", "--noheader"), logs)


def _configure(folder):
    """Returns the variables that point Slurm's commands at this cluster and at no other."""
    folder.chmod(0o755)  # munged insists
    for name in "state", "spool", "bin":
        (folder / name).mkdir()
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        ports = {"controller_port": first.getsockname()[1], "node_port": second.getsockname()[1]}
    config = folder / "slurm.conf"
    config.write_text(Path(__file__).with_name("slurm.conf.in").read_text().format(folder=folder, **ports))
    # Snakemake unsets SLURM_CONF before it calls srun. This puts it back, so that nothing is written under /etc.
    (folder / "bin/srun").write_text(f'#!/bin/sh\nSLURM_CONF={config} exec {shutil.which("srun")} "$@"\n')
    (folder / "bin/srun").chmod(0o755)
    return {"SLURM_CONF": str(config), "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}


@contextmanager
def _daemon(command, folder):
    """In a session of its own, so that Ctrl-C leaves it there to cancel the jobs."""
    with (folder / f"{command[0]}.log").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
    try:
        yield
    finally:
        process.terminate()
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
