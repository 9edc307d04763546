"""A job's frozen spec, and running it. A job reads nothing but this spec and the packs that it names."""

import gc
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from lesionflow.errors import InputError
from lesionflow.files import PACKAGE, file_digest
from lesionflow.jobs.packs import Pack, PackWriter, writing

SOURCES = "sources.json"  # beside the specs: the digest of each module when the run was planned


@dataclass(frozen=True)
class Job:
    stage: str
    output: str
    covers: dict[str, Any]  # what its pack will hold, such as splits and points; the planner reads it from the header
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, list[str]] = field(default_factory=dict)
    seconds: float = 1.0  # an estimate
    memory_mb: int = 500
    fits: int = 0  # to be made

    def pack(self, name: str) -> Pack:
        return Pack(self.inputs[name][0])

    def packs(self, name: str) -> list[Pack]:
        return [Pack(path) for path in self.inputs[name]]

    @classmethod
    def read(cls, path: Path | str) -> Self:
        return cls(**json.loads(Path(path).read_bytes()))


class Output(PackWriter):
    """The pack that a running job fills."""

    progress: Path
    fits = 0

    def step(self) -> None:
        """One more of the job's splits is done. The progress display watches the length of this file."""
        with self.progress.open("ab") as file:
            file.write(b".")


@contextmanager
def running() -> Iterator[tuple[Job, Output]]:
    """The job whose spec is named on the command line, and its pack, which appears only if all goes well."""
    gc.freeze()
    gc.enable()
    spec, startup = Path(sys.argv[1]), time.process_time()
    try:
        job = Job.read(spec)
        with writing(Path(job.output)) as pack:
            output = Output(pack.archive)
            output.header, output.progress = pack.header, spec.with_suffix(".progress")
            output.progress.write_bytes(b"")
            yield job, output
            _check_sources(spec.with_name(SOURCES))
            output.header |= job.covers | {"made_from": job.inputs, "fits": output.fits}
            output.header |= {"seconds": time.process_time(), "startup_seconds": startup}
    except (InputError, OSError) as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit("out of memory. Run fewer jobs at once, or give each more.")


def _check_sources(planned: Path) -> None:
    """A pack is named by the code that the planner saw, so no other code may fill it."""
    imported = {getattr(module, "__file__", None) for name, module in sys.modules.items() if "lesionflow" in name}
    for name, digest in json.loads(planned.read_bytes()).items():
        if str(PACKAGE / name) in imported and file_digest(PACKAGE / name) != digest:
            raise InputError(f"lesionflow's {name} has changed since this run was planned. Run it again.")
