"""What reruns of the `pca_svm` study cost, and a projection to many cores, from one run.

    python benchmarks/reruns.py DATA 'label: diagnosis, positive: malignant, independent_rows: true'

The second argument holds the other keys of the config's `data`.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from projection import Costs, projected_seconds
from speed import Cost

from lesionflow.cache.layout import CACHE, PARSED, RESULTS, STAGES, new_run
from lesionflow.cache.packs import Pack
from lesionflow.cache.planner import Pacing
from lesionflow.cache.publishing import published_files, read_record
from lesionflow.config.loading import load_config
from lesionflow.native.processor import processor
from lesionflow.pipeline.plan import plan_study
from lesionflow.stages.compile_solver import compile_classifiers

CONFIG, FOLDER = Path("reruns.yaml"), RESULTS / "reruns"
FOURTEEN_GAMMAS = {"preset": "pca_svm", "gamma": "2^-9..2^4"}
MANY_REPEATS = 1000


class Study:
    """In the working directory."""

    def __init__(self, data: str, options: argparse.Namespace) -> None:
        self.data, self.options = data, options

    def configure(self, method: object = "pca_svm", repeats: int | None = None) -> None:
        CONFIG.write_text(
            f"data: {{path: {json.dumps(self.data)}, {self.options.keys}}}\nmethods: [{json.dumps(method)}]\n"
            f"evaluation: {{repeats: {repeats or self.options.repeats}, intervals: quick}}\nreport: false\n"
        )

    def start(self, *more: str) -> subprocess.Popen[bytes]:
        command = [Path(sys.executable).with_name("lesionflow"), "run", CONFIG, f"--cores={self.options.cores}", *more]
        with Path("printed.txt").open("w") as printed:
            return subprocess.Popen(command, stdout=printed, stderr=printed, process_group=0)

    def run(self, *more: str) -> Cost:
        start = time.perf_counter()
        _, status, usage = os.wait4(self.start(*more).pid, 0)
        if status:
            sys.exit(Path("printed.txt").read_text())
        wall = time.perf_counter() - start
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, read_record(FOLDER))


def job_packs() -> dict[Path, Pack]:
    return {path: Pack(path) for path in CACHE.glob("*/*/*.zip") if PARSED not in path.parts}


def search_fits(cost: Cost) -> int:
    return int(cost.record["fits_by_stage"].get("search_grid", 0))


def measure(study: Study) -> Costs:
    study.configure()
    first = study.run()
    tables, packs = published_files(FOLDER), job_packs()
    size = sum(path.stat().st_size for path in CACHE.rglob("*") if path.is_file())
    print(
        f"first run: {first.cpu:.1f} CPU s, {first.wall:.1f} s, {len(packs)} jobs, {search_fits(first):,} search fits"
    )
    print(f"cache: {size / 1e6:.0f} MB")
    unchanged = study.run()
    print(f"nothing changed: {unchanged.cpu:.1f} CPU s, {unchanged.wall:.1f} s")

    study.configure(FOURTEEN_GAMMAS)
    wider = study.run()
    print(
        f"a 14th gamma: {wider.cpu:.1f} CPU s ({wider.cpu / first.cpu:.0%} of the first run), "
        f"{search_fits(wider):,} search fits (1/13 of the first run's is {search_fits(first) // 13:,})"
    )
    added = [pack.header["seconds"] for path, pack in job_packs().items() if path not in packs]
    dispatch = max(wider.cpu - sum(added) - unchanged.cpu, 0) / len(added)
    costs = Costs.measured(packs.values(), study.options.repeats, unchanged.wall, dispatch)

    shutil.rmtree(RESULTS)
    study.configure()
    doomed = study.start()
    time.sleep(first.wall / 2)
    os.killpg(doomed.pid, signal.SIGKILL)
    doomed.wait()
    rest = study.run()
    verdict = "the same" if published_files(FOLDER) == tables else "OTHER"
    print(
        f"finishing after kill -9 at {first.wall / 2:.1f} s: {rest.cpu:.1f} CPU s ({rest.cpu / first.cpu:.0%} of the "
        f"first run), {search_fits(rest):,} search fits, {verdict} bytes"
    )

    shutil.rmtree(RESULTS)
    study.configure(repeats=MANY_REPEATS)
    print(f"dry run for {MANY_REPEATS:,} repeats, empty cache: {study.run('-n').wall:.1f} s")
    return costs


def project(study: Study, costs: Costs) -> None:
    overhead = study.options.slurm_overhead
    print(
        f"\nProjection, not a measurement. From {costs.planning:.1f} s of planning, {costs.dispatch:.2f} s of the main "
        f"process a job, and each stage's work (+ start-up a job):"
    )
    print("  " + ", ".join(f"{s} {costs.work[s]:.1f} (+{costs.startup[s]:.1f})" for s in STAGES if s in costs.work))
    print(f"Slurm is taken to add {overhead:g} s a job, with no wait in the queue.")
    for repeats in sorted({study.options.repeats, MANY_REPEATS}):
        study.configure(repeats=repeats)
        for cores in study.options.cores, 64, 1000:
            figures = []
            for name, pacing, added in (
                ("one machine", Pacing.on_cores(cores), 0),
                ("Slurm", Pacing.on_cluster(cores), overhead),
            ):
                plan = plan_study(load_config([CONFIG]), pacing, new_run())
                figures.append(f"{name} {projected_seconds(plan, costs, cores, added):.0f} s ({len(plan.jobs)} jobs)")
            print(f"{repeats:>5,} repeats, {cores:>5,} cores: {', '.join(figures)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("keys")
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument(
        "--slurm-overhead", type=float, default=5, help="seconds a job, as `make test-cluster` prints them"
    )
    options = parser.parse_args()
    study = Study(options.data if options.data.startswith("example:") else str(Path(options.data).resolve()), options)
    compile_classifiers()
    print(f"{options.repeats} repeats on {options.cores} cores of {processor()}")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        project(study, measure(study))


if __name__ == "__main__":
    main()
