"""Do the 95% intervals hold the truth, and how wide are they? On simulated cohorts.

    python benchmarks/interval_coverage.py trial     # the settings on which the rule's details were chosen
    python benchmarks/interval_coverage.py fresh     # other settings, which played no part in that
    python benchmarks/interval_coverage.py auto      # the default method, on small cohorts

The splits, the bootstrap samples and the intervals are lesionflow's own. Except under `auto`, the method is one that
can be fitted a thousand times at once: diagonal LDA on the five features with the highest ANOVA F. The truth is the
method's mean score over fresh training sets of the scheme's size, on fresh patients. The oracle's interval is 3.92
standard deviations of the estimate over cohorts.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from scipy.special import log_softmax
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from lesionflow.arrays import Array
from lesionflow.cohort import Cohort
from lesionflow.config.methods import MethodConfig
from lesionflow.features.binding import bind
from lesionflow.splitting.bootstrap import BOOTSTRAPS, SPLITS_A_BOOTSTRAP, draw_bootstrap
from lesionflow.splitting.design import Design, draw_tests, left_out_sets, with_inner_folds
from lesionflow.statistics.held_out import HeldOut
from lesionflow.statistics.metrics import Metric, brier_metric, defined_mean, metrics_for
from lesionflow.statistics.refitting import refit
from lesionflow.statistics.tested import Tested
from lesionflow.statistics.variance import overlap
from lesionflow.tables.in_memory import run_study

HOLDOUT, KFOLD, LEAVE_ONE_OUT = Design(), Design("kfold", repeats=10), Design("leave_one_out", repeats=1)
SITES = Design("hold_out_by", repeats=1, hold_out_by="site")
SEEDS = 4  # of the splits. Cohorts take turns with them, as drawing splits costs more than these fits.
MAIN = ("auc", "balanced_accuracy", "accuracy", "sensitivity", "specificity")


@dataclass(frozen=True)
class Setting:
    design: Design
    patients: tuple[int, ...]  # of each class
    features: int = 300  # in blocks of 10 that correlate at 0.6
    shift: float = 0.8  # of five features for each class but the first, in standard deviations
    rows: int = 1  # for each patient, correlating at 0.7
    skewed: bool = False
    sites: int = 1  # they shift every feature a little, and differ in how strong the signal is


SETTINGS = {
    "trial": {
        "wide, 60, hold-out": Setting(HOLDOUT, (36, 24)),
        "wide, 60, k-fold": Setting(KFOLD, (36, 24)),
        "wide, 60, leave-one-out": Setting(LEAVE_ONE_OUT, (36, 24)),
        "three classes, 90, hold-out": Setting(HOLDOUT, (30, 30, 30), 50),
        "rare class, 120, k-fold once": Setting(replace(KFOLD, repeats=1), (102, 18), 20),
        "near-perfect, 80, hold-out": Setting(HOLDOUT, (40, 40), 50, 1.8),
        "three sites, 120": Setting(SITES, (60, 60), 50, sites=3),
    },
    "fresh": {
        "wide, 150, hold-out": Setting(HOLDOUT, (90, 60), 500, 0.6),
        "wide, 80, k-fold": Setting(KFOLD, (40, 40), 500, 0.9),
        "wide, 70, leave-one-out": Setting(LEAVE_ONE_OUT, (40, 30), 400, 1.0),
        "wide noise, 50, hold-out": Setting(HOLDOUT, (25, 25), 400, 0.0),
        "skewed, 100, hold-out": Setting(HOLDOUT, (60, 40), 100, 0.7, skewed=True),
        "grouped, 50 x 3, k-fold": Setting(replace(KFOLD, folds=5), (28, 22), 60, rows=3),
        "grouped, three classes, 60 x 2, hold-out": Setting(HOLDOUT, (24, 20, 16), 100, 1.0, rows=2),
        "three classes, 75, leave-one-out": Setting(LEAVE_ONE_OUT, (35, 25, 15), 60, 0.9),
        "rare class, 150, hold-out": Setting(HOLDOUT, (135, 15), 60, 1.0),
        "near-perfect, 60, k-fold": Setting(KFOLD, (35, 25), 100, 2.0),
        "five sites, 200": Setting(SITES, (120, 80), 100, 0.7, sites=5),
    },
    "auto": {"auto, 36, hold-out": Setting(replace(HOLDOUT, repeats=50, inner_folds=3), (20, 16), 20, 0.7)},
}
AUTO = MethodConfig(preset="auto", name="auto").resolve()


def simulate(setting: Setting, seed: list[int], *parts: tuple[int, ...]) -> Cohort:
    """With `parts`, so many patients of each class, one part after the other. The last is at a site of its own."""
    random, parts = np.random.default_rng(seed), parts or (setting.patients,)
    classes = np.concatenate([np.repeat(np.arange(len(part)), part) for part in parts])
    units = np.repeat(np.arange(len(classes)), setting.rows)

    def noise(rows: int) -> Array:
        shared = random.normal(size=(rows, setting.features // 10)).repeat(10, axis=1)
        return np.sqrt(0.6) * shared + np.sqrt(0.4) * random.normal(size=(rows, setting.features))

    features = np.sqrt(0.7) * noise(len(classes))[units] + np.sqrt(0.3) * noise(len(units))
    site, strength = units % setting.sites, np.ones(len(units))
    if setting.sites > 1:
        site = site if len(parts) == 1 else np.where(units < sum(parts[0]), units % (setting.sites - 1), -1)
        features += random.normal(0, 0.2, (setting.sites, setting.features))[site]
        strength = random.normal(1, 0.2, setting.sites)[site]
    for label in range(1, len(setting.patients)):
        columns = np.arange(5) * setting.features // 5 + label - 1
        features[:, columns] += (setting.shift * strength * (classes[units] == label))[:, None]
    return Cohort(
        np.exp(features) if setting.skewed else features,
        [f"f{column}" for column in range(setting.features)],
        classes[units],
        list(map(str, range(len(setting.patients)))),
        list(map(str, range(len(units)))),
        units,
        annotations={"site": list(map(str, site))},
    )


def fit_and_test(cohort: Cohort, train: Array, test: Array) -> Tested:
    """`train` and `test` are (fits, rows): how many times each row is there."""
    x, members = cohort.features, cohort.labels == np.arange(len(cohort.classes))[:, None]
    sizes = np.maximum(train @ members.T, 1e-9)
    means = np.stack([(train * rows) @ x for rows in members], axis=1) / sizes[..., None]
    total, explained = sizes.sum(axis=1, keepdims=True), (sizes[..., None] * means**2).sum(axis=1)
    within = (train @ x**2 - explained) / total
    top = np.argpartition(-(explained - (train @ x) ** 2 / total) / within, 5, axis=1)[:, :5]
    sets, rows = (places.repeat(test[test > 0]) for places in np.nonzero(test))
    centres = np.take_along_axis(means, top[:, None], 2)[sets]
    distances = (x[rows[:, None], top[sets]][:, None] - centres) ** 2 / np.take_along_axis(within, top, 1)[sets, None]
    logs = log_softmax(np.log(sizes[sets]) - distances.sum(axis=2) / 2, axis=1)
    two = len(members) == 2
    tested = Tested.of(cohort, rows, logs[:, 1:] - logs[:, :1] if two else logs, logs.argmax(axis=1))
    return tested._replace(probabilities=np.exp(logs[:, two:]), sets=sets)


@cache
def splits_of(setting: Setting, seed: int) -> dict[str, tuple[Array, Array]]:
    design, cohort = replace(setting.design, seed=seed), simulate(setting, [0])
    tests = {"outer": np.array([*draw_tests(design, cohort)])}
    if design.scheme == "leave_one_out":
        tests["sets"] = np.array([np.isin(cohort.units, units) for units in left_out_sets(design, cohort)])
    found = {name: (1.0 * ~test, 1 * test) for name, test in tests.items()}
    train = np.ones((BOOTSTRAPS, SPLITS_A_BOOTSTRAP, len(cohort.ids)))
    test = np.zeros(train.shape, int)
    for number in range(BOOTSTRAPS):
        copies, drawn = draw_bootstrap(design, cohort, number)
        train[number, : len(drawn)], test[number, : len(drawn)] = copies * ~np.array(drawn), copies * np.array(drawn)
    return found | {"bootstrap": (train.reshape(-1, len(cohort.ids)), test.reshape(-1, len(cohort.ids)))}


def held_out_of(setting: Setting, auto: bool, number: int) -> HeldOut:
    cohort, design = simulate(setting, [1, number]), replace(setting.design, seed=number)
    if auto:
        return run_study(cohort, design, {"auto": AUTO}, bootstrap=True).nested[0].held_out
    splits = splits_of(setting, number % SEEDS)
    found = {name: fit_and_test(cohort, *split) for name, split in splits.items()}
    ratio, scored = (
        overlap(design, *(part.sum() for part in splits["outer"][::-1])),
        "sets" if "sets" in found else "outer",
    )
    singly = found["outer"] if scored == "sets" else None
    return HeldOut(design, found[scored], len(splits[scored][0]), ratio, found["bootstrap"], singly)


def metrics_of(setting: Setting) -> dict[str, Metric]:
    return metrics_for(len(setting.patients)) | {"brier": brier_metric(len(setting.patients))}


def intervals(setting: Setting, auto: bool, number: int) -> list[list[tuple[float, float, float]]]:
    held_out = held_out_of(setting, auto, number)
    found = [
        [rule.estimate(m) for m in metrics_of(setting).values()]
        for rule in (held_out, replace(held_out, bootstrap=None))
    ]
    return [[(e.mean, e.ci_low, e.ci_high) for e in estimates] for estimates in found]


def fresh_scores(setting: Setting, auto: bool, number: int) -> list[float]:
    design, sizes = setting.design, np.array(setting.patients)
    share = {"holdout": 1 - design.test_fraction, "kfold": 1 - 1 / design.folds, "hold_out_by": 1 - 1 / setting.sites}
    trained = np.round(sizes * share[design.scheme]).astype(int) if design.scheme in share else sizes - 1
    cohort = simulate(setting, [2, number], tuple(trained), tuple(sizes * (600 // sizes.sum())))
    test = cohort.units >= trained.sum()
    if auto:
        method = bind("auto", AUTO, cohort.feature_names, np.ones(setting.features, bool))
        tested = refit(method, cohort, with_inner_folds("0", test, design, cohort, design.random(0, number))).tested
    else:
        tested = fit_and_test(cohort, 1.0 * ~test[None], 1 * test[None])
    return [metric.value(tested) for metric in metrics_of(setting).values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("settings", choices=SETTINGS)
    parser.add_argument("--cohorts", type=int, default=400)
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    auto, lines = options.settings == "auto", []
    with ProcessPoolExecutor(options.cores, initializer=threadpool_limits, initargs=(1,)) as pool:
        for name, setting in SETTINGS[options.settings].items():
            fresh = pool.map(partial(fresh_scores, setting, auto), range(600), chunksize=50)
            truth, names = defined_mean(np.array([*fresh]).T), list(metrics_of(setting))
            found = np.array([*pool.map(partial(intervals, setting, auto), range(options.cohorts))])
            for rule, (mean, low, high) in zip(("bootstrap", "quick"), found.transpose(1, 3, 0, 2), strict=True):
                held = np.where(np.isnan(mean), np.nan, (low <= truth) & (truth <= high))
                covered, width = np.nanmean(held, 0), np.nanmean(high - low, 0) / (3.92 * np.nanstd(mean, 0))
                cells = {metric: f"{covered[i]:.1%}, {width[i]:.2f}" for i, metric in enumerate(names)}
                main_width, auc = np.mean([width[names.index(m)] for m in MAIN if m in names]), names.index("auc")
                line = {
                    "setting": name,
                    "rule": rule,
                    "AUC: true, mean": f"{truth[auc]:.3f}, {mean[:, auc].mean():.3f}",
                }
                lines.append(line | {"worst, main width": f"{covered.min():.1%}, {main_width:.2f}"} | cells)
    print("Each cell: the share of intervals that held the truth, and their mean width over the oracle's.")
    print(tabulate(sorted(lines, key=lambda line: line["rule"]), "keys", "github"))


if __name__ == "__main__":
    main()
