"""What the cache holds, and the jobs that would add what it lacks."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self, TypeVar

from lesionflow.cache.job import Job
from lesionflow.cache.layout import CACHE, pack_path
from lesionflow.cache.packs import Pack
from lesionflow.cache.specs import Cells, inputs_of
from lesionflow.files import digest

T = TypeVar("T")
WHOLE_SPLIT = [()]  # the one "point" of a stage that has no grid
MOST_WORKERS = 10_000  # stands in for `--jobs unlimited`
MOST_ROUNDS = 100  # jobs for each worker: shorter ones would save under 1% in a crash, and burden the scheduler


class Pacing(NamedTuple):
    """How long a job should be: long enough to be worth starting, short enough to share out and to lose in a crash."""

    workers: int = 1
    shortest: float = 1.0
    longest: float = 6.0

    @classmethod
    def on_cores(cls, cores: int) -> Self:
        """A crash loses a job on each core, so a lone core can afford longer ones."""
        return cls(cores, longest=12.0) if cores == 1 else cls(cores)

    @classmethod
    def on_cluster(cls, jobs_at_once: int) -> Self:
        return cls(min(jobs_at_once, MOST_WORKERS), shortest=60, longest=600)

    def jobs_for(self, seconds: float) -> int:
        count = max(math.ceil(seconds / self.longest), 1)
        balanced = -(-count // self.workers) * self.workers
        return min(max(count, min(balanced, int(seconds / self.shortest))), MOST_ROUNDS * self.workers)


class Wanted(NamedTuple):
    splits: Sequence[str]
    seconds: Callable[[Any], float]  # for one point on one split
    points: Sequence[Any] = WHOLE_SPLIT
    depth: int = 0  # of new rankings
    least_depth: int = 0  # of those that will do
    memory_mb: int = 500
    fits: Callable[[Cells], int] = lambda cells: 0
    cell_bytes: float = 0.0  # stored for one point on one split


class PacksBySplit(dict[str, list[str]]):
    """The packs that hold each split, or will."""

    def of(self, splits: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(path for split in splits for path in self.get(split, ())))


@dataclass
class Planner:
    pacing: Pacing
    run: str
    jobs: dict[str, Job] = field(default_factory=dict)  # by output, each after those that it needs
    reused: dict[str, None] = field(default_factory=dict)  # paths, in their order
    _planned: dict[tuple[str, str], list[Job]] = field(default_factory=lambda: defaultdict(list))  # by stage and key

    def cached(self, stage: str, key: str) -> list[Pack]:
        return [pack for pack in map(Pack, sorted((CACHE / stage / key).glob("*.zip"))) if pack.intact()]

    def add(self, stage: str, key: str, spec: Any, covers: dict[str, Any] | None = None, **cost: Any) -> str:
        """A new job. Returns its pack."""
        output = str(pack_path(stage, key, digest(covers), self.run))
        self.jobs[output] = Job(output, asdict(spec), inputs_of(spec), covers or {}, **cost)
        self._planned[stage, key].append(self.jobs[output])
        return output

    def reuse(self, stage: str, key: str) -> Pack | None:
        """The pack of a stage that has one for each key, if it is there."""
        for pack in self.cached(stage, key):
            self.reused[str(pack.path)] = None
            return pack
        return None

    def single(self, stage: str, key: str, spec: Any, **cost: Any) -> str:
        pack = self.reuse(stage, key)
        return str(pack.path) if pack else self.add(stage, key, spec, **cost)

    def cover(self, stage: str, key: str, wanted: Wanted, spec: Callable[[Cells], Any]) -> PacksBySplit:
        """Subtract what packs hold from what is wanted, and cut the rest into jobs. `spec` describes one job."""
        known = [(str(pack.path), pack.header) for pack in self.cached(stage, key)]
        known += [(job.output, job.covers) for job in self._planned[stage, key]]
        known.sort(key=lambda entry: -entry[1]["depth"])  # a job must not get a shallow pack after a deep one
        points, offers = {}, defaultdict(list)
        for path, covers in known:
            if covers["depth"] >= wanted.least_depth:
                points[path] = frozenset(map(tuple, covers["points"]))
                for split in covers["splits"]:
                    offers[split].append(path)

        packs = PacksBySplit()
        lacking: dict[tuple[Any, ...], list[str]] = defaultdict(list)
        for paths, splits in _group(wanted.splits, lambda split: tuple(offers[split])).items():
            missing, useful = set(wanted.points), list[str]()
            for path in paths:
                if not missing.isdisjoint(points[path]):
                    missing, useful = missing - points[path], [*useful, path]
            packs |= {split: list(useful) for split in splits}
            self.reused |= dict.fromkeys(path for path in useful if path not in self.jobs)
            lacking[tuple(point for point in wanted.points if point in missing)] += splits

        for missing_points, splits in lacking.items():
            for some_splits, some_points, seconds in self._cut(splits, missing_points, wanted.seconds):
                cells = Cells(splits=some_splits, points=some_points, depth=wanted.depth)
                cost = {"seconds": seconds, "memory_mb": wanted.memory_mb, "fits": wanted.fits(cells)}
                cost["cache_mb"] = wanted.cell_bytes * len(some_splits) * len(some_points) / 2**20
                output = self.add(stage, key, spec(cells), vars(cells), **cost)
                for split in some_splits:
                    packs[split].append(output)
        return packs

    def _cut(
        self, splits: list[str], points: Sequence[Any], seconds: Callable[[Any], float]
    ) -> Iterator[tuple[list[str], list[Any], float]]:
        if not points:
            return
        count = self.pacing.jobs_for(len(splits) * sum(map(seconds, points)))
        for some_points in _chunks(points, count // len(splits)):
            each = sum(map(seconds, some_points))
            yield from ((some, some_points, each * len(some)) for some in _chunks(splits, count))


def _chunks(items: Sequence[T], count: int) -> list[list[T]]:
    count = min(max(count, 1), len(items))
    return [list(items[i * len(items) // count : (i + 1) * len(items) // count]) for i in range(count)]


def _group(items: Sequence[T], key: Callable[[T], Hashable]) -> dict[Any, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
