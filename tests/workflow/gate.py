"""Holding a real run still at a known job, so that no test has to guess how long anything takes."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

PATIENCE = 600  # seconds; only so that a broken run fails instead of hanging

# Python imports this at start-up. Once the stage has enough packs, the first of its jobs to come by waits.
HOOK = """
import glob, os, sys, time

if any(word.endswith("/{stage}.py") for word in sys.orig_argv):
    if len(glob.glob("results/.cache/{stage}/*/*.zip")) >= {packs}:
        try:
            os.symlink(os.environ.get("SLURM_JOB_ID", "local"), {held!r})
        except FileExistsError:
            pass
        else:
            while not os.path.exists({opened!r}):
                time.sleep(0.05)
"""


class HeldRun:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder

    def wait_until_held(self):
        deadline = time.monotonic() + PATIENCE
        while not (self.folder / "held").is_symlink():
            assert self.process.poll() is None and time.monotonic() < deadline, self.printed()
            time.sleep(0.05)

    @property
    def slurm_job(self):
        return os.readlink(self.folder / "held")

    def send(self, number):
        """To the run and its jobs, as a terminal does."""
        os.killpg(self.process.pid, number)

    def release(self):
        (self.folder / "opened").touch()

    def end(self):
        """The exit status."""
        return self.process.wait(PATIENCE)

    def printed(self):
        return (self.folder / "printed").read_text()


@contextmanager
def held_run(project, command, folder, stage, packs=0):
    """A run in the background, held before a job of `stage` once the cache has that many packs of it."""
    marks = {name: str(folder / name) for name in ("held", "opened")}
    (folder / "sitecustomize.py").write_text(HOOK.format(stage=stage, packs=packs, **marks))
    with (folder / "printed").open("w") as printed:
        process = subprocess.Popen(
            command,
            cwd=project.folder,
            env=os.environ | {"PYTHONPATH": str(folder)},
            stdout=printed,
            stderr=printed,
            process_group=0,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell job ignores it
        )
    run = HeldRun(process, folder)
    try:
        run.wait_until_held()
        yield run
    finally:
        run.release()
        if process.poll() is None:
            with suppress(ProcessLookupError):
                run.send(signal.SIGKILL)
            process.wait()
