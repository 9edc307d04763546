"""Do the 95% intervals cover the truth, and does the permutation test hold its level? On simulated cohorts.

    python benchmarks/error_rates.py intervals
    python benchmarks/error_rates.py permutations

Cohorts have two classes and eight Gaussian features, three of them shifted. The truth is the mean score of the
same nested procedure over 400 fresh training sets of the scheme's size, each tested on 2,000 fresh cases.
"""

import argparse
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from lesionflow.cohort import Cohort
from lesionflow.config.methods import MethodConfig
from lesionflow.search.tuning import tune
from lesionflow.splitting.design import TEST, Design, Split, whole_split
from lesionflow.statistics.metrics import Tested, metrics_for
from lesionflow.statistics.permutation import nested_auc
from lesionflow.tables.comparisons import permutation_p
from lesionflow.tables.in_memory import run_study
from lesionflow.tables.performance import estimates

METHOD = MethodConfig(preset="pca_svm", k=[2, 8], C=[0.25, 4], gamma=[0.02, 0.2]).resolve()
SIGNALS = {"none": (0.0, 2), "moderate": (0.7, 2), "strong, 1 in 6 positive": (1.4, 6)}  # shift; cases a positive
SCHEMES = {  # and the share of the cohort that each trains on
    "holdout": (Design("holdout", inner_folds=3), 0.7),
    "kfold": (Design("kfold", repeats=10, inner_folds=3), 0.9),
    "leave_one_out": (Design("leave_one_out", pairs=100, inner_folds=3), 0.98),
}
METRICS = metrics_for(2)


def simulate(cases: int, signal: tuple[float, int], seed: list[int]) -> Cohort:
    shift, labels = signal[0], (np.arange(cases) % signal[1] == 0) * 1
    features = np.random.default_rng(seed).normal(size=(cases, 8)) + shift * labels[:, None] * (np.arange(8) < 3)
    ids = list(map(str, range(cases)))
    return Cohort(features, list("abcdefgh"), labels, ["0", "1"], ids, np.arange(cases))


def fresh_scores(training: int, signal: tuple[float, int], seed: int) -> list[float]:
    cohort, folds = simulate(training + 2000, signal, [1, seed]), np.full(training + 2000, TEST)
    folds[:training] = whole_split(Design(seed=seed, inner_folds=3), simulate(training, signal, [0])).folds
    tuned, rows = tune(METHOD, cohort, Split("0", folds)), np.arange(training, len(folds))
    outcome = tuned.resampler.outcome(tuned.picks)
    tested = Tested(cohort.labels[rows], outcome.scores[rows], outcome.calls[rows], rows, rows, outcome.scores[rows])
    return [metric.value(tested) for metric in METRICS.values()]


def intervals(cases: int, signal: tuple[float, int], design: Design, seed: int) -> list[tuple[float, float]]:
    found = estimates(run_study(simulate(cases, signal, [0, seed]), design, {"svm": METHOD}).runs[0])
    return [(found[name].ci_low, found[name].ci_high) for name in METRICS]


def coverage_lines(pool: ProcessPoolExecutor, cohorts: int, schemes: list[str]) -> Iterator[str]:
    yield f"| scheme | cases | signal | true AUC | {' | '.join(METRICS)} |"
    for scheme in schemes:
        design, share = SCHEMES[scheme]
        for cases in 60, 200:
            for name, signal in SIGNALS.items():
                truth = np.nanmean(
                    list(pool.map(partial(fresh_scores, 2 * round(cases * share / 2), signal), range(400))), 0
                )
                low, high = np.transpose(
                    list(pool.map(partial(intervals, cases, signal, design), range(cohorts))), (2, 0, 1)
                )
                covered = " | ".join(f"{rate:.1%}" for rate in np.mean((low <= truth) & (truth <= high), axis=0))
                yield f"| {scheme} | {cases} | {name} | {truth[list(METRICS).index('auc')]:.2f} | {covered} |"


def null_p(cases: int, seed: int) -> float:
    cohort, design = simulate(cases, SIGNALS["none"], [2, seed]), Design(seed=seed, repeats=3, inner_folds=3)
    observed, *null = (nested_auc(METHOD, cohort, design, shuffle).auc for shuffle in range(20))
    return permutation_p(observed, np.array(null))


def level_lines(pool: ProcessPoolExecutor, cohorts: int) -> Iterator[str]:
    for cases in 60, 200:
        p = np.array(list(pool.map(partial(null_p, cases), range(cohorts))))
        yield f"{cases} cases, 19 shuffles of 3 splits: p <= 0.05 in {np.mean(p <= 0.05):.1%}, mean p {p.mean():.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["intervals", "permutations"])
    parser.add_argument("--cohorts", type=int, default=200)
    parser.add_argument("--schemes", nargs="+", choices=SCHEMES, default=[*SCHEMES])
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.cores, initializer=threadpool_limits, initargs=(1,)) as pool:
        coverage, level = coverage_lines(pool, options.cohorts, options.schemes), level_lines(pool, options.cohorts)
        for line in coverage if options.what == "intervals" else level:
            print(line, flush=True)


if __name__ == "__main__":
    main()
