"""`auto` on spectra with no `spectra:` block, against PLS-DA and PCA-LDA and against `auto` on the same as a table.

python benchmarks/spectra.py compare benchmarks/cohorts.yaml --root FOLDER
python benchmarks/spectra.py maps FOLDER     # writes a simulated map study, to time with `lesionflow run`
"""

import argparse
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from sklearn.metrics import roc_auc_score
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from lesionflow.cohort import Cohort
from lesionflow.config.data import DataConfig
from lesionflow.config.methods import MethodConfig
from lesionflow.config.preparing import method_for
from lesionflow.features.binding import bind
from lesionflow.features.scaling import varies
from lesionflow.reading.assemble import read_cohort
from lesionflow.search.tuning import tune
from lesionflow.splitting.design import Design, Split, draw_splits

USUAL = {"raw": None, "SNV": {"normalise": "snv"}, "derivative": {"smooth": 9, "derivative": 1, "normalise": "snv"}}


def with_fluorescence(cohort: Cohort, seed: int = 0) -> Cohort:
    """A simulated background and gain that each vary tenfold between patients, and the background's shot noise."""
    random, patients = np.random.default_rng(seed), cohort.units.max() + 1
    across, height = np.linspace(0, 1, cohort.features.shape[1]), np.ptp(cohort.features.mean(axis=0))
    glow, gain = 10 ** random.uniform(0, 1, (2, patients, 1))
    centre, width = random.uniform(0, 0.5, (patients, 1)), random.uniform(0.4, 0.8, (patients, 1))
    background = (2 * height * glow * np.exp(-(((across - centre) / width) ** 2)))[cohort.units]
    noise = random.normal(size=background.shape) * np.sqrt(background * height) / 1000
    return replace(cohort, features=gain[cohort.units] * (cohort.features + background + noise))


def spectral_cohorts(path: Path, root: str) -> Iterator[tuple[str, Cohort]]:
    listed = yaml.load(path.read_bytes(), yaml.BaseLoader)
    os.chdir(root)
    for name in (name for name in listed if "raman" in name):
        yield name, (cohort := read_cohort(DataConfig.model_validate(listed[name])))
        if name == "serum_raman":
            yield f"{name} with simulated fluorescence", with_fluorescence(cohort)


def area(labels: np.ndarray, scores: np.ndarray) -> float:
    classes = [1] if scores.shape[1] == 1 else range(scores.shape[1])
    return float(np.mean([roc_auc_score(labels == label, own) for label, own in zip(classes, scores.T, strict=True)]))


def measure(cohort: Cohort, splits: list[Split], **keys: object) -> tuple[float, float]:
    """The mean nested AUC, and the CPU time."""
    method = method_for(MethodConfig.model_validate(keys), cohort)
    method, aucs, start = bind("", method, cohort.feature_names, varies(cohort.features)), [], time.process_time()
    for split in splits:
        tuned = tune(method, cohort, split)
        aucs.append(area(cohort.labels[split.test], tuned.resampler.outcome(tuned.picks).scores[split.test]))
    return float(np.mean(aucs)), time.process_time() - start


def compare(options: argparse.Namespace) -> None:
    rivals = [(preset, name) for preset in ("pls_da", "pca_lda") for name in USUAL]
    lines = []
    for name, cohort in spectral_cohorts(options.cohorts, options.root):
        splits = list(draw_splits(Design(seed=options.seed, repeats=options.splits, inner_folds=5), cohort))[1:]
        measure(cohort, splits[:1], preset="auto")  # loads the compiled code
        auto, seconds = measure(cohort, splits, preset="auto")
        table, table_seconds = measure(replace(cohort, wavenumbers=None), splits, preset="auto")
        others = [measure(cohort, splits, preset=preset, spectra=USUAL[steps])[0] for preset, steps in rivals]
        lines.append([name, auto, *others, table, seconds / table_seconds])
    header = ["cohort", "auto", *map(", ".join, rivals), "auto as a table", "CPU time over the table's"]
    print(tabulate(lines, header, "github", floatfmt=".3f"))


def maps(options: argparse.Namespace) -> None:
    """40 patients with 500 spectra of 1,000 points each, as Horiba's LabSpec exports them."""
    random, axis = np.random.default_rng(0), np.linspace(600, 1800, 1000)
    bands = 1 / (1 + ((axis - random.uniform(620, 1780, (20, 1))) / random.uniform(5, 25, (20, 1))) ** 2)
    heights, effect = random.uniform(50, 400, 20), random.normal(0, 0.05, 20)
    (options.folder / "maps").mkdir(parents=True)
    for patient in range(40):
        own = heights * np.exp(effect * (patient % 2) + random.normal(0, 0.1, 20) + random.normal(0, 0.1, (500, 20)))
        counts = random.poisson(
            (own @ bands + 10 ** random.uniform(3, 4) * np.exp(-axis / 1500)) * random.uniform(1, 3)
        )
        rows = np.column_stack([*np.divmod(np.arange(500), 25), counts])
        path = options.folder / "maps" / f"{('normal', 'tumour')[patient % 2]}_{patient:02}.txt"
        np.savetxt(path, rows, "%d", "\t", header="\t\t" + "\t".join(f"{x:.3f}" for x in axis), comments="")
    data = {"path": "maps", "label_pattern": "^[a-z]+", "positive": "tumour", "group": "file"}
    (options.folder / "simulated_maps.yaml").write_text(yaml.safe_dump({"data": data, "report": {"simulated": True}}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    comparing, writing = commands.add_parser("compare"), commands.add_parser("maps")
    comparing.add_argument("cohorts", type=Path)
    comparing.add_argument("--root", default=".")
    comparing.add_argument("--splits", type=int, default=10)
    comparing.add_argument("--seed", type=int, default=2)
    comparing.set_defaults(run=compare)
    writing.add_argument("folder", type=Path)
    writing.set_defaults(run=maps)
    options = parser.parse_args()
    with threadpool_limits(1):
        options.run(options)


if __name__ == "__main__":
    main()
