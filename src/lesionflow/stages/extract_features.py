"""Features from images and masks. A pack holds many cases, each under a name for its files' content."""

import json
import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from lesionflow.cache.fingerprints import Fingerprint
from lesionflow.cache.job import Output
from lesionflow.cache.packs import Pack
from lesionflow.errors import InputError
from lesionflow.files import digest
from lesionflow.images.cases import Case, Measurement
from lesionflow.images.headers import Header
from lesionflow.images.settings import Settings
from lesionflow.sources import code_digest

if TYPE_CHECKING:
    from lesionflow.cache.planner import Planner

JOB_SECONDS = 5.0, 90.0  # the shortest and the longest on one machine: importing Z-Rad takes a second or two
BASE_MB, LARGE_LESION_MB = 700, 1300


@dataclass(frozen=True)
class Task:
    image: str
    mask: str
    region: list[str]
    files: dict[str, Fingerprint]

    @property
    def case(self) -> Case:
        return Case(self.image, self.mask, tuple(self.region))


@dataclass(frozen=True)
class Spec:
    settings: Settings
    tasks: dict[str, Task]  # by the name of their content


def key_of(settings: Settings) -> str:
    return digest(asdict(settings), code_digest("scripts/extract_features.py"))


def plan(planner: "Planner", settings: Settings, tasks: dict[str, Task], headers: list[Header]) -> dict[str, str]:
    """The pack that holds each task, or will. `headers` are their images'."""
    from lesionflow.cache.planner import Wanted

    for pack in planner.cached("extract_features", key_of(settings)):
        if not tasks.keys().isdisjoint(pack.header["splits"]) and not pack.intact(thoroughly=True):
            pack.path.unlink(missing_ok=True)
    seconds = sum(_seconds(header, settings) for header in headers) / max(len(headers), 1)
    memory_mb = BASE_MB + LARGE_LESION_MB + 12 * max((header.voxels for header in headers), default=0) // 2**20
    wanted = Wanted(sorted(tasks), lambda _: seconds, memory_mb=memory_mb)  # sorted by digest, so jobs are alike
    packs = planner.cover(
        "extract_features", key_of(settings), wanted, lambda cells: Spec(settings, {n: tasks[n] for n in cells.splits})
    )
    return {name: paths[0] for name, paths in packs.items()}


def run(spec: Spec, output: Output) -> None:
    from lesionflow.images.measuring import measure

    for name, task in spec.tasks.items():
        found, picture = measure(task.case, spec.settings)
        if changed := [path for path, fingerprint in task.files.items() if not fingerprint.fits(path)]:
            raise InputError(f"{changed[0]} has changed since this run was planned. Run it again.")
        output.archive.writestr(f"{name}.json", json.dumps(asdict(found)))
        output.archive.writestr(f"{name}.jpg", picture)
        output.step()


def read_measurement(pack: Pack, name: str) -> Measurement:
    values: dict[str, Any] = json.loads(pack.read(f"{name}.json"))
    return Measurement(**values)


def read_picture(pack: Pack, name: str) -> bytes:
    return pack.read(f"{name}.jpg")


def _seconds(header: Header, settings: Settings) -> float:
    """A header does not tell how large the lesion is, only how large it can be."""
    masks = 2 if settings.perturb else 1
    if not header.spacing:
        return 0.1 * masks + 3e-8 * header.voxels
    field = header.voxels * math.prod(header.spacing) / (settings.spacing or 1) ** 3
    responses = len(settings.log_sigmas) + (1 << settings.dimensions) * ("wavelet" in settings.filters)
    return (0.1 + min(1e-6 * field, 2)) * (1 + 0.6 * responses) * masks + 2e-8 * header.voxels
