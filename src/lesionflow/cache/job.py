"""A job, frozen beside the pack that it makes. A job reads nothing but its spec and the packs that this names."""

import gc
import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

from lesionflow.cache.layout import RUNS, progress_of, run_of, spec_of, stage_of
from lesionflow.cache.packs import PackWriter, writing
from lesionflow.cache.specs import from_json
from lesionflow.errors import InputError
from lesionflow.files import file_digest
from lesionflow.sources import path_of, version_of

Spec = TypeVar("Spec")
SOURCES = "sources.json"  # in a run's folder: the code that the planner saw
RUN_VARIABLE = "LESIONFLOW_RUN"  # the run under way, which for a forced job is not the one that named its pack


@dataclass(frozen=True)
class Job:
    output: str
    spec: dict[str, Any]  # its stage's, as JSON
    inputs: dict[str, list[str]] = field(default_factory=dict)
    covers: dict[str, Any] = field(default_factory=dict)  # goes into its pack's header
    seconds: float = 1.0  # an estimate
    memory_mb: int = 500
    fits: int = 0  # to be made
    cache_mb: float = 0.0  # the size of its pack, roughly
    cores: int = 1  # it works on one, and keeps the others from jobs for which there is no memory

    @property
    def stage(self) -> str:
        return stage_of(self.output)

    @property
    def needs(self) -> list[str]:
        return [path for paths in self.inputs.values() for path in paths]

    @property
    def steps(self) -> int:
        """How many times it reports progress: after each split, and at its end."""
        return len(self.covers.get("splits", ())) + 1

    def freeze(self) -> None:
        spec_of(self.output).parent.mkdir(parents=True, exist_ok=True)
        spec_of(self.output).write_text(json.dumps(vars(self)))

    @classmethod
    def of(cls, pack: Path | str) -> Self:
        return cls(**json.loads(spec_of(pack).read_bytes()))


class Output(PackWriter):
    """The pack that a running job fills."""

    run: str
    progress: Path
    fits = 0

    def step(self, count: int = 1) -> None:
        """One more of the job's splits is done. The progress display watches the length of this file."""
        with self.progress.open("ab") as file:
            file.write(b"." * count)


def run_job(kind: type[Spec], work: Callable[[Spec, Output], None]) -> None:
    """Make the pack that is named on the command line. It appears only if all goes well."""
    gc.freeze()
    gc.enable()
    path, startup = Path(sys.argv[1]), time.process_time()
    run = os.environ.get(RUN_VARIABLE) or run_of(path)
    try:
        progress_of(path, run).write_bytes(b"")  # fails if a later run has taken over
        job = Job.of(path)
        with writing(path) as pack:
            output = Output(pack.archive)
            output.header, output.run, output.progress = pack.header, run, progress_of(path, run)
            work(from_json(kind, job.spec), output)
            _check_code(job.stage, json.loads((RUNS / run / SOURCES).read_bytes()))
            output.step(job.steps)
            output.header |= job.covers | {"run": run, "fits": output.fits}
            output.header |= {"seconds": time.process_time(), "startup_seconds": startup}
    except (InputError, OSError) as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit("out of memory. Run fewer jobs at once, or give each more.")


def _check_code(stage: str, planned: dict[str, Any]) -> None:
    """A pack is named by the code that the planner saw, so no other code may fill it."""
    used = {getattr(module, "__file__", None) for name, module in sys.modules.items() if "lesionflow" in name}
    for name, digest in planned["files"].items():
        if (name == f"scripts/{stage}.py" or str(path_of(name)) in used) and file_digest(path_of(name)) != digest:
            raise InputError(f"lesionflow's {name} has changed since this run was planned. Run it again.")
    for name, wanted in planned["libraries"].items() if sys.executable != planned["python"] else ():
        if version_of(name) != wanted:
            raise InputError(
                f"the job's Python ({sys.executable}) has {name} {version_of(name)}, and the run was planned with "
                f"{wanted}. Start the run from an environment with the same versions."
            )
