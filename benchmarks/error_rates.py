"""Are the estimates unbiased, and do the tests hold their level? On simulated cohorts, through whole studies.

python benchmarks/error_rates.py noise          # the AUC and the comparisons where there is nothing to find
python benchmarks/error_rates.py paired         # the AUC with one row of each class from every patient
python benchmarks/error_rates.py permutations   # the permutation test on noise
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.config.methods import MethodConfig
from lesionflow.splitting.design import Design
from lesionflow.statistics.metrics import AUC
from lesionflow.statistics.permutation import nested_auc
from lesionflow.tables.comparisons import comparisons, permutation_p
from lesionflow.tables.in_memory import run_study

METHODS = {
    "svm": MethodConfig(preset="pca_svm", k=[2, 8], C=[0.25, 4], gamma=[0.02, 0.2]).resolve(),
    "logistic": MethodConfig(preset="logistic", C=0.1, class_weight="balanced").resolve(),
}
SCHEMES = {
    "hold-out": Design("holdout", repeats=20, inner_folds=2),
    "k-fold": Design("kfold", repeats=2, inner_folds=2),
    "leave-one-out": Design("leave_one_out", repeats=1, pairs=60, inner_folds=2),
    "four sites": Design("hold_out_by", repeats=1, hold_out_by="site", inner_folds=2),
}
TUMOUR_SHIFT, NOISE = 1.0, 0.2  # beside a patient's own level, whose SD is 2


def cohort_of(features: Array, labels: Array, units: Array) -> Cohort:
    names, classes, ids = (list(map(str, range(n))) for n in (features.shape[1], labels.max() + 1, len(labels)))
    return Cohort(features, names, labels, classes, ids, units, annotations={"site": list(map(str, units % 4))})


def noise(cases: int, classes: int, seed: int) -> Cohort:
    features = np.random.default_rng([classes, seed]).normal(size=(cases, 8))
    return cohort_of(features, np.arange(cases) * classes // cases, np.arange(cases))


def on_noise(design: Design, classes: int, seed: int) -> list[float]:
    study = run_study(noise(48, classes, seed), design, METHODS)
    return [*(run.held_out.mean(AUC) for run in study.nested), *(comparisons(study)["p"] < 0.05)]


def noise_lines(pool: ProcessPoolExecutor, cohorts: int) -> Iterator[str]:
    yield f"| scheme | classes | {' | '.join(f'AUC, {name}' for name in METHODS)} | p < 0.05, AUC | p < 0.05, Brier |"
    for scheme, design in SCHEMES.items():
        for classes in 2, 3, 4:
            means = np.mean([*pool.map(partial(on_noise, design, classes), range(cohorts))], axis=0)
            yield f"| {scheme} | {classes} | {' | '.join(f'{mean:.3f}' for mean in means)} |"


def paired_auc(design: Design, seed: int) -> float:
    random, (units, labels) = np.random.default_rng(seed), np.divmod(np.arange(60), 2)
    values = random.normal(0, 2, 30)[units] + TUMOUR_SHIFT * labels + random.normal(0, NOISE, 60)
    study = run_study(cohort_of(values[:, None], labels, units), design, {"logistic": METHODS["logistic"]})
    return study.nested[0].held_out.mean(AUC)


def paired_lines(pool: ProcessPoolExecutor, cohorts: int) -> Iterator[str]:
    yield f"truth: {ndtr(TUMOUR_SHIFT / np.sqrt(2 * (2**2 + NOISE**2))):.3f}"
    for scheme, design in SCHEMES.items():
        yield f"{scheme}: {np.mean([*pool.map(partial(paired_auc, design), range(cohorts))]):.3f}"


def null_p(cases: int, seed: int) -> float:
    cohort, design = noise(cases, 2, seed), Design(seed=seed, repeats=3, inner_folds=3)
    observed, *null = (nested_auc(METHODS["svm"], cohort, design, shuffle).auc for shuffle in range(20))
    return permutation_p(observed, np.array(null))


def permutation_lines(pool: ProcessPoolExecutor, cohorts: int) -> Iterator[str]:
    for cases in 60, 200:
        p = np.array(list(pool.map(partial(null_p, cases), range(cohorts))))
        yield f"{cases} cases, 19 shuffles of 3 splits: p <= 0.05 in {np.mean(p <= 0.05):.1%}, mean p {p.mean():.3f}"


def main() -> None:
    checks = {"noise": noise_lines, "paired": paired_lines, "permutations": permutation_lines}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=checks)
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.cores, initializer=threadpool_limits, initargs=(1,)) as pool:
        for line in checks[options.what](pool, options.cohorts):
            print(line, flush=True)


if __name__ == "__main__":
    main()
