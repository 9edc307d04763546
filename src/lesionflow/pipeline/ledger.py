"""What the cache holds, and the jobs that would add what it lacks."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeVar

from lesionflow.files import digest
from lesionflow.jobs.job import Job
from lesionflow.jobs.packs import Pack
from lesionflow.pipeline.layout import CACHE, pack_path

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


Holders = dict[str, list[str]]  # by split: the packs that hold it, or will


@dataclass
class Ledger:
    pacing: Pacing
    run: str
    redo: frozenset[str] = frozenset()  # stages whose packs are not to be reused
    jobs: dict[str, Job] = field(default_factory=dict)  # by output
    reused: dict[str, str] = field(default_factory=dict)  # path -> stage
    _planned: dict[tuple[str, str], dict[str, Job]] = field(default_factory=lambda: defaultdict(dict))  # by stage, key

    def cached(self, stage: str, key: str) -> list[Pack]:
        paths = [] if stage in self.redo else sorted((CACHE / stage / key).glob("*.zip"))
        return [pack for pack in map(Pack, paths) if pack.intact()]

    def add(self, stage: str, key: str, covers: dict[str, Any], **spec: Any) -> str:
        output = str(pack_path(stage, key, digest(covers), self.run))
        self.jobs[output] = self._planned[stage, key][output] = Job(stage, output, covers, **spec)
        return output

    def single(self, stage: str, key: str, spec: Callable[[], dict[str, Any]]) -> tuple[str, dict[str, Any]]:
        """The one pack of this key, and what it covers."""
        for pack in self.cached(stage, key):
            self.reused[str(pack.path)] = stage
            return str(pack.path), pack.header
        values: dict[str, Any] = {"covers": {}} | spec()
        return self.add(stage, key, **values), values["covers"]

    def cover(
        self,
        stage: str,
        key: str,
        wanted: Wanted,
        spec: Callable[[list[str], list[Any]], dict[str, Any]],
        depth: int = 0,
        least_depth: int = 0,
    ) -> Holders:
        """Subtract what packs hold from what is wanted, and cut the rest into jobs. `spec` describes one job."""
        shelf = [(str(pack.path), pack.header) for pack in self.cached(stage, key)]
        shelf += [(output, job.covers) for output, job in self._planned[stage, key].items()]
        shelf.sort(key=lambda entry: -entry[1]["depth"])  # a job must not get a shallow pack after a deep one
        points, offers = {}, defaultdict(list)
        for path, covers in shelf:
            if covers["depth"] >= least_depth:
                points[path] = frozenset(map(tuple, covers["points"]))
                for split in covers["splits"]:
                    offers[split].append(path)

        holders: Holders = {}
        lacking: dict[tuple[Any, ...], list[str]] = defaultdict(list)
        for paths, splits in _group(wanted.splits, lambda split: tuple(offers[split])).items():
            missing, useful = set(wanted.points), list[str]()
            for path in paths:
                if not missing.isdisjoint(points[path]):
                    missing, useful = missing - points[path], [*useful, path]
            holders |= {split: list(useful) for split in splits}
            self.reused |= {path: stage for path in useful if path not in self.jobs}
            lacking[tuple(sorted(missing))] += splits

        for missing_points, splits in lacking.items():
            for some_splits, some_points, seconds in self._cut(splits, missing_points, wanted.seconds):
                covers = {"splits": some_splits, "points": some_points, "depth": depth}
                output = self.add(stage, key, covers, seconds=seconds, **spec(some_splits, some_points))
                for split in some_splits:
                    holders[split].append(output)
        return holders

    def _cut(
        self, splits: list[str], points: Sequence[Any], seconds: Callable[[Any], float]
    ) -> Iterator[tuple[list[str], list[Any], float]]:
        if not points:
            return
        count = self.pacing.jobs_for(len(splits) * sum(map(seconds, points)))
        for some_points in _chunks(points, count // len(splits)):
            each = sum(map(seconds, some_points))
            yield from ((some, some_points, each * len(some)) for some in _chunks(splits, count))


def holding(holders: Holders, splits: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(path for split in splits for path in holders[split]))


def _chunks(items: Sequence[T], count: int) -> list[list[T]]:
    count = min(max(count, 1), len(items))
    return [list(items[i * len(items) // count : (i + 1) * len(items) // count]) for i in range(count)]


def _group(items: Sequence[T], key: Callable[[T], Hashable]) -> dict[Any, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups
