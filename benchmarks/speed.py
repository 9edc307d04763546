"""The whole `pca_svm` study beside the careful LIBSVM loop and GridSearchCV, in CPU time, from one run.

    python benchmarks/speed.py DATA 'label: diagnosis, positive: malignant, independent_rows: true'

The second argument holds the other keys of the config's `data`. The peers would take hours, so they are timed on a
sample of the study's own inner folds, each over the whole grid, and scaled to the number of fits in the study.
"""

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import peers
from threadpoolctl import threadpool_limits

from lesionflow.arrays import Array
from lesionflow.classifiers import classifier_of
from lesionflow.config.loading import load_config
from lesionflow.features.binding import bind
from lesionflow.features.folds import Folds, fresh_projector
from lesionflow.features.scaling import varies
from lesionflow.native.processor import processor
from lesionflow.reading.assemble import read_cohort
from lesionflow.search.bounding import search_for_best
from lesionflow.search.grid import score_points
from lesionflow.splitting.design import draw_splits
from lesionflow.stages.compile_solver import compile_classifiers

CLEAR = 0.01  # a score beyond this is no near-tie


class Cost(NamedTuple):
    cpu: float
    wall: float
    peak_mb: float
    record: dict[str, Any]
    metrics: Sequence[dict[str, str]] = ()
    cache_mb: float = 0.0


def whole_command(config: Path, cores: int) -> Cost:
    """In an empty folder: compiled code is cached, results are not."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        command = [Path(sys.executable).with_name("lesionflow"), "run", config, "--cores", str(cores)]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("The study failed. Run it with `lesionflow run` to see why.")
        wall, results = time.perf_counter() - start, Path(folder, "results", config.stem)
        metrics = list(csv.DictReader((results / "metrics.csv").read_text().splitlines()))
        record = json.loads((results / "run.json").read_bytes())
        cache = sum(path.stat().st_size for path in Path(folder, "results/.cache").rglob("*")) / 2**20
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, record, metrics, cache)


def timed(function: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return function(), time.process_time() - start


def clear_calls(ours: Array, decisions: Array) -> tuple[Array, Array]:
    """Which of our calls differ from LIBSVM's vote, and which votes have no near-tie in them."""
    classes = math.ceil(math.sqrt(2 * decisions.shape[-1]))
    first, second = np.eye(classes)[np.array(np.triu_indices(classes, 1))]
    theirs = ((decisions > 0) @ first + (decisions <= 0) @ second).argmax(axis=-1)
    return ours != theirs, (np.abs(decisions) > CLEAR).all(axis=-1)


def report_agreement(differ: Array, clear: Array) -> None:
    print(f"Calls that differ from LIBSVM's: {differ.sum():,} of {differ.size:,} ({differ.mean():.4%})")
    print(f"  of scores beyond {CLEAR}: {differ[clear].sum():,} of {clear.sum():,} ({differ[clear].mean():.4%})")


def compare(config_file: Path, options: argparse.Namespace) -> None:
    costs = {cores: whole_command(config_file, cores) for cores in options.cores}  # first, while this process is small
    config = load_config([config_file])
    cohort = read_cohort(config.data)
    method = bind("pca_svm", config.methods[0].resolve(), cohort.feature_names, varies(cohort.features))
    (search,) = method.searches
    splits = list(draw_splits(config.design(), cohort))[1:]
    seconds: dict[str, list[float]] = {"search alone": [], "careful loop": [], "GridSearchCV": []}
    ours, theirs, bounded = [], [], []
    for sample in range(options.folds):
        folds = Folds(cohort, splits[sample % len(splits)], fresh_projector(cohort))
        number = sample % len(folds.split.inner)
        train, test = folds.split.inner[number]
        data = search, cohort.features[train], cohort.labels[train], cohort.features[test]
        fold, ranking = timed(partial(folds.get, search.view, number, search.k[-1]))
        found, solving = timed(partial(score_points, search, fold, search.points, search.rungs))
        expected, careful = timed(partial(peers.careful_loop, *data))
        seconds["search alone"].append(ranking + solving)
        seconds["careful loop"].append(careful)
        bounded.append(timed(partial(search_for_best, search, method.metric, folds))[1] / len(folds.split.inner))
        ours.append(classifier_of(search).call(found.scores).ravel())
        theirs.append(expected.reshape(-1, expected.shape[-1]))
        if sample < options.gridsearch_folds:
            seconds["GridSearchCV"].append(timed(partial(peers.grid_search, *data, cohort.labels[test]))[1])

    first = costs[options.cores[0]]
    fits = first.record["fits_by_stage"]["search_grid"]
    print(f"{len(cohort.ids)} rows x {len(cohort.feature_names)} features, {fits:,} search fits, on {processor()}")
    for cores, cost in costs.items():
        print(f"command, {cores} core(s): {cost.cpu:.1f} CPU s, {cost.wall:.1f} s, largest job {cost.peak_mb:.0f} MB")
    print(f"  CPU seconds by stage: {first.record['seconds']}; fits at the cap: {first.record['fits_capped']}")
    for name, samples in seconds.items():
        if samples:
            scaled, alone = np.mean(samples) / search.size * fits, np.mean(samples) / np.mean(seconds["search alone"])
            ratios = (
                "" if alone == 1 else f" = {scaled / first.cpu:,.0f}x the whole command, {alone:,.0f}x the search alone"
            )
            print(f"{name}, scaled from {len(samples)} fold(s): {scaled:,.1f} CPU s{ratios}")
    same_answer = np.mean(seconds["careful loop"]) / np.mean(bounded)
    print(f"For the same best cell, as a bootstrap refit searches: {same_answer:,.0f}x the search alone")
    report_agreement(*clear_calls(np.concatenate(ours), np.concatenate(theirs)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("keys")
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--folds", type=int, default=10, help="folds to time the careful loop on")
    parser.add_argument("--gridsearch-folds", type=int, default=1)
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2], help="ratios are against the first")
    options = parser.parse_args()
    path = options.data if options.data.startswith("example:") else str(Path(options.data).resolve())
    compile_classifiers()
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        config = Path(folder, "speed.yaml")
        config.write_text(
            f"data: {{path: {json.dumps(path)}, {options.keys}}}\n"
            f"evaluation: {{repeats: {options.repeats}, intervals: quick}}\nmethods: [pca_svm]\nreport: false\n"
        )
        compare(config, options)


if __name__ == "__main__":
    main()
