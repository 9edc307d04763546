"""What the Snakefile's rules ask of lesionflow. Nothing here knows Snakemake: docs/module.md shows both sides.

Only target rules plan. A cluster node evaluates just its own job's rule, which reads that job's frozen spec.
"""

import gc
import math
import os
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lesionflow.cache.ancestry import put_dates_in_order
from lesionflow.cache.job import Job
from lesionflow.cache.layout import CACHE, RUNS, STAGES, new_run, spec_of, stage_of
from lesionflow.cache.publishing import RECORD, published_files
from lesionflow.errors import InputError
from lesionflow.files import digest, replacing
from lesionflow.pipeline.console import Console
from lesionflow.sources import WORKFLOW, path_of

if TYPE_CHECKING:
    from lesionflow.config.study import StudyConfig
    from lesionflow.pipeline.plan import Plan
    from lesionflow.pipeline.session import Session

SWITCHES = ("study_file", "upstream", "conda_env", "finished")  # keys of Snakemake's config that are not the study's
STUDY_FILE_VARIABLE = "LESIONFLOW_STUDY_FILE"  # how `lesionflow run` gives `study_file`
RUN = new_run()
JOBS: dict[str, Job] = {}  # by output. The studies of one host share the cache, and so their rules and jobs.


def job_of(pack: str) -> Job:
    if pack not in JOBS:
        try:
            JOBS[pack] = Job.of(pack)
        except (OSError, ValueError, TypeError):  # with an input that cannot be made, the pack is a source file
            return Job(pack, {}, defaultdict(lambda: [f"{spec_of(pack)} is lost"]))
    return JOBS[pack]


def memory_mb(pack: str, attempt: int) -> int:
    return job_of(pack).memory_mb << (attempt - 1)


def minutes(pack: str, attempt: int) -> int:
    """Six times the estimate, and time to compile on a new kind of node."""
    return int((5 + math.ceil(job_of(pack).seconds / 10)) * 3 ** (attempt - 1))


class Study:
    """One use of the Snakefile: on its own, or as a module of a host."""

    hosted: "dict[int, list[Study]]" = {}  # by the identity of Snakemake's workflow  # noqa: RUF012

    def __init__(self, config: Mapping[str, Any], files: Sequence[Path | str], alone: bool, host: object) -> None:
        """`files` were given with --configfile, and Snakemake has merged them into `config`."""
        self.settings = {key: value for key, value in config.items() if key not in SWITCHES}
        self.switches, self.files, self.alone = config, list(map(Path, files)) if alone else [], alone
        self.study_file = (alone and os.environ.get(STUDY_FILE_VARIABLE)) or config.get("study_file")
        self.session: Session | None = None
        self.refusal: Exception | None = None
        self._extraction: list[str] | None = None
        Study.hosted.setdefault(id(host), []).append(self)
        self.is_first = len(Study.hosted[id(host)]) == 1

    @property
    def name(self) -> str:
        return str(self.settings.get("study") or Path(self.study_file or "study").stem)

    @property
    def awaited(self) -> str:
        """Marks that the host's rules have made the study's tables."""
        return str(CACHE / "awaited" / digest(self.name))

    @property
    def extracted(self) -> str:
        """Marks that this run's images are measured."""
        return str(RUNS / RUN / f"{digest(self.name)}.extracted")

    @property
    def refused(self) -> str:
        """Holds the reason why a hosted study cannot run, for the rule `refuse` to fail with."""
        return str(CACHE / "refused" / digest(self.name))

    def awaited_tables(self) -> list[str]:
        from lesionflow.config.data import listed

        try:
            cohorts = [self.config.data, *self.config.external]
            cohorts += [second.as_data(self.config.data) for second in [self.config.reproducibility] if second]
        except InputError:  # planning says so, and a cluster's node needs no config
            return []
        tables = [path for data in cohorts for source in [data, *data.further] for path in listed(source.path)]
        if not all(Path(path).exists() for path in tables):  # or Snakemake sees no reason to make a deleted one again
            Path(self.awaited).unlink(missing_ok=True)
        return tables

    @cached_property
    def config(self) -> "StudyConfig":
        from lesionflow.config.loading import load_config, without_files

        files = [*map(Path, filter(None, [self.study_file])), *self.files]
        settings = without_files(self.settings, self.files)
        if not files and self.alone and "path" not in settings.get("data", {}):
            files = [WORKFLOW / "config/config.yaml"]
        return load_config(files, settings, typed=not self.alone)

    def extraction(self, cores: int) -> list[str]:
        """What has to be made before the rest of the study can be planned: nothing, unless it has images to measure.

        The specs are for a host, as in `packs`.
        """
        self.packs(cores)
        if self._extraction is None:
            jobs = list(self._plan.jobs) if hasattr(self, "_plan") and self._plan.extracting else []
            specs = [str(spec_of(path)) for path in jobs if not self.alone and spec_of(path).exists()]
            self._extraction = jobs + specs
        return self._extraction

    def resume(self, cores: int, stage: str) -> None:
        """Plans the rest, once the images are measured. `stage` is the last that was asked for."""
        if not (hasattr(self, "_plan") and self._plan.extracting):
            return
        del self._plan
        if console := Console.current if self.alone else None:
            console.stop_progress()
        self.packs(cores)
        if console and hasattr(self, "_plan"):  # Snakemake has given its counts already
            wanted = (job.stage for job in self._plan.jobs.values() if STAGES.index(job.stage) <= STAGES.index(stage))
            console.announce = None
            console.start_progress(self._announce(Counter(wanted), resumed=True))

    def packs(self, cores: int, stage: str = "publish") -> list[str]:
        """All that the study needs of a stage, old and new. The first call plans it."""
        if not hasattr(self, "_plan") and not self.refusal:
            gc.disable()  # imports make much that lasts and no garbage
            try:
                self._plan = self._make_plan(self.config, cores)
            except (InputError, OSError) as error:
                self._refuse(error)
            finally:
                gc.freeze()
                gc.enable()
        if not hasattr(self, "_plan"):
            return [f"{self.refused}.done"]
        plan = self._plan
        if stage != "publish":
            return [path for path in [*plan.reused, *plan.jobs] if stage_of(path) == stage]
        if plan.last is None:
            return [str(plan.folder / RECORD)]
        # A new spec is newer than a host's old outputs, which a pack that does not yet exist cannot be.
        return [plan.last] + [str(spec_of(plan.last))] * (not self.alone and spec_of(plan.last).exists())

    def makes(self, name: str) -> bool:
        """Whether a study's folder can have a file of ours by this name. The host may put its own there too."""
        from lesionflow.tables.catalogue import is_result

        return (
            is_result(name)
            or name.startswith(("report.", "figures/"))
            or name in (RECORD, "features.csv", "masks.html")
        )

    def results(self) -> dict[str, str]:
        """The paths of the published files by their names, if they are current."""
        names = [] if self._plan.jobs else [*published_files(self._plan.folder), RECORD]
        return {name: str(self._plan.folder / name) for name in names}

    def start(self) -> None:
        if self.refusal:
            sys.exit(f"lesionflow: {self.refusal}")

    def succeed(self) -> None:
        from lesionflow.pipeline.messages import closing

        if Console.current:
            Console.current.stop_progress()
        if self.session:
            if ("--until", "aggregate") in pairwise(sys.argv) and not self._plan.extracting:
                self._publish_tables(self.session)
            self.session.succeed()
            if self._plan.extracting:
                print("The images are measured. Run the study again to go on from there.")
            elif self._plan.last is None or Path(self._plan.last).exists():
                print(closing(self._plan))

    def fail(self) -> None:
        if Console.current:
            Console.current.stop_progress()
        if self.session and not self.refusal and not (Console.current and Console.current.interrupted.wait(0.2)):
            print(self.session.failure(), file=sys.stderr)

    def _publish_tables(self, session: "Session") -> None:
        """Tables are only of use where they can be seen, and plain `snakemake --until aggregate` stops before that."""
        from lesionflow.cache.planner import Pacing
        from lesionflow.pipeline.plan import plan_study

        self._plan = plan_study(self.config.model_copy(update={"report": False}), Pacing(), RUN)
        session.freeze(self._plan)
        for job in self._plan.jobs.values():
            subprocess.run([sys.executable, path_of(f"scripts/{job.stage}.py"), job.output], check=True)

    def _make_plan(self, config: "StudyConfig", cores: int) -> "Plan":
        from lesionflow.cache.planner import Pacing
        from lesionflow.pipeline.messages import opening, reuse_line
        from lesionflow.pipeline.plan import plan_study
        from lesionflow.pipeline.session import AlreadyRunning, Session

        console = Console.current if self.alone else None
        try:
            self.session = None if console and console.dry_run else self.session or Session(config.study)
        except AlreadyRunning as refusal:
            if not self.alone:  # a host does not call our `onstart`
                raise
            self.refusal = refusal
        plan = plan_study(config, Pacing.on_cores(cores), RUN)
        if plan.extracting and self._extraction:
            raise InputError("An image, a mask or the table changed while the images were measured. Run again.")
        if plan.jobs and self.switches.get("finished"):
            raise InputError(f"The results of study {config.study!r} are not up to date. Run it first.")
        JOBS.update(plan.earlier | plan.jobs)
        put_dates_in_order(plan.reused, plan.earlier)
        if self.session:
            self.session.freeze(plan)
        if not self.refusal:
            print(opening(plan, cores), file=sys.stderr)
        if console:
            console.announce, console.run = self._announce, RUN
        elif not self.refusal:
            print(reuse_line(plan, list(plan.jobs.values())), file=sys.stderr)
        return plan

    def _announce(self, counts: dict[str, int], resumed: bool = False) -> list[Job]:
        """`counts` are Snakemake's, so they show what --until leaves out and what --forcerun adds."""
        from lesionflow.pipeline.messages import reuse_line

        plan, new = self._plan, Counter(job.stage for job in self._plan.jobs.values())
        jobs = [job for job in plan.jobs.values() if counts.get(job.stage)]
        for stage in STAGES:
            forced = [job for job in plan.earlier.values() if job.stage == stage]
            jobs += forced[: max(counts.get(stage, 0) - new[stage], 0)]
        if self.refusal:
            return []
        print(reuse_line(plan, jobs), file=sys.stderr, flush=True)
        if not (jobs or resumed):  # and Snakemake then calls no `onsuccess`
            self.succeed()
        return jobs

    def _refuse(self, error: Exception) -> None:
        """Snakemake wraps an input function's error in a traceback, and passes over it if a host has old results."""
        self.refusal = error
        if self.alone and not Console.current:
            raise error
        print(f"lesionflow: {error}", file=sys.stderr)
        if self.alone and Console.current:
            Console.current.explained = True
            raise error
        with replacing(Path(self.refused)) as file:
            file.write(f"lesionflow: {error}\n".encode())
