"""How often importance ranks three planted features above all noise on simulated cohorts, and its share of the time.

python benchmarks/importance.py [COHORTS]
"""

import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from lesionflow.cohort import Cohort
from lesionflow.config.methods import MethodConfig
from lesionflow.explaining.importance import measure
from lesionflow.features.binding import bind
from lesionflow.features.scaling import varies
from lesionflow.search.tuning import tune
from lesionflow.splitting.design import Design, draw_splits

ROWS, NOISE, PLANTED, SHIFT = 150, 200, 3, 1.0
DESIGN = Design(repeats=10, inner_folds=3)


def planted_cohort(copies: int, seed: int) -> Cohort:
    """The planted features come last, and three of the noise features have copies too."""
    random, labels = np.random.default_rng(seed), np.arange(ROWS) % 2
    values = random.normal(size=(ROWS, NOISE + PLANTED))
    values[:, NOISE:] += SHIFT * labels[:, None]
    copied = np.repeat(values[:, -2 * PLANTED :], copies + 1, axis=1)
    features = np.hstack([values[:, : -2 * PLANTED], copied + random.normal(0, 0.2, copied.shape)])
    names, ids = [f"f{i}" for i in range(features.shape[1])], [f"r{i}" for i in range(ROWS)]
    return Cohort(features, names, labels, ["a", "b"], ids, np.arange(ROWS))


def main(cohorts: int) -> None:
    print("| Method | Copies | Planted above all noise | Least planted | Most noise | Time over tuning's |")
    for preset in "auto", "lasso", "logistic":
        for copies in 0, 20:
            ends, seconds = [], np.zeros(2)
            for cohort in (planted_cohort(copies, seed) for seed in range(cohorts)):
                method = MethodConfig.model_validate(preset).resolve()
                method, falls = bind(preset, method, cohort.feature_names, varies(cohort.features)), []
                for split in list(draw_splits(DESIGN, cohort))[1:]:
                    start, tuned, middle = time.process_time(), tune(method, cohort, split), time.process_time()
                    found = measure(tuned.resampler, tuned.picks, DESIGN)
                    seconds += middle - start, time.process_time() - middle
                    falls.append(found.falls[found.groups])
                noise, planted = np.split(np.mean(falls, axis=0), [-PLANTED * (copies + 1)])
                ends.append((planted.min(), noise.max()))
            least, most = np.array(ends).T
            line = f"{(least > most).sum()} of {cohorts} | {least.mean():.3f} | {most.mean():.3f}"
            print(f"| {preset} | {copies} | {line} | {seconds[1] / seconds[0]:.0%} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(int(sys.argv[1]) if sys.argv[1:] else 10)
