"""Each way in, on a simulated table: the first run, both commands, `predict`, and the estimator.

python benchmarks/interfaces.py [--rows 200] [--columns 500]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

import pandas as pd
from shapes import simulate
from speed import timed

from lesionflow import SNAKEFILE, TunedClassifier
from lesionflow.cohort import Cohort
from lesionflow.config.presets import PRESETS
from lesionflow.features.rankings import RANKINGS
from lesionflow.stages.compile_solver import compile_classifiers

CONFIG = (
    "data: {path: table.csv, label: label, positive: 1, independent_rows: true}\nmethods: [pca_svm]\nreport: false\n"
    "evaluation: {intervals: quick}\n"
)


def time_command(title: str, program: str, *arguments: object, **environment: str) -> None:
    start, command = time.perf_counter(), [Path(sys.executable).with_name(program), *arguments]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    print(f"| {title} | {time.perf_counter() - start:.1f} s |", flush=True)


def time_commands(cohort: Cohort) -> None:
    table = pd.DataFrame(cohort.features).add_prefix("feature_").assign(label=cohort.labels)
    table.to_csv("table.csv", index=False)
    table[:100].to_csv("new.csv", index=False)
    Path("study.yaml").write_text(CONFIG)
    run = "lesionflow", "run", "study.yaml", "--cores=2"
    time_command("`lesionflow run -n`", *run, "-n")
    time_command("the first run after installing", *run, XDG_CACHE_HOME=str(Path("compiled").resolve()))
    Path("results").rename("first")
    time_command("`lesionflow run`", *run)
    Path("results").rename("second")
    time_command("`snakemake`", "snakemake", "-s", SNAKEFILE, "--configfile", "study.yaml", "--cores=2")
    model = "results/study/models/pca_svm.json"
    time_command("`lesionflow predict`, 100 cases", "lesionflow", "predict", model, "new.csv", "-o", "out.csv")


def time_estimators(cohort: Cohort) -> None:
    estimators = [TunedClassifier(preset) for preset in PRESETS if preset != "size_only"]
    for estimator in estimators + [TunedClassifier("pca_svm", ranking=name) for name in RANKINGS if name != "pca"]:
        fitting = timed(partial(estimator.fit, cohort.features, cohort.labels))[1]
        scoring = timed(partial(estimator.predict, cohort.features[:100]))[1]
        print(f"| `{estimator}` | fit {fitting:.2f} s, predict {scoring * 1e3:.0f} ms |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--columns", type=int, default=500)
    options = parser.parse_args()
    cohort = simulate(options.rows, options.columns)
    compile_classifiers()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        time_commands(cohort)
    time_estimators(cohort)


if __name__ == "__main__":
    main()
