"""Would more patients help? Performance by the size of the training set."""

from collections import defaultdict

import numpy as np

from lesionflow.splitting.learning_curve import SHARES, curve_design, curve_splits
from lesionflow.statistics.differences import difference
from lesionflow.statistics.held_out import HeldOut
from lesionflow.statistics.metrics import OVERALL
from lesionflow.statistics.variance import overlap
from lesionflow.tables.performance import Rows
from lesionflow.tables.study import Study


def learning_curve(study: Study) -> Rows:
    """With the gain from each size to the largest. A size counts only if it could be fitted for every test set."""
    if not (methods := [(found.name, found.learning_curve) for found in study.methods if found.learning_curve]):
        return
    design, units, sizes = curve_design(study.design, study.cohort), study.cohort.units, defaultdict(list)
    for _, splits in curve_splits(design, study.cohort):
        for split in splits:
            sizes[int(split.name) % len(SHARES)].append([len(set(units[rows])) for rows in (split.test, split.train)])
    sets = len(sizes[len(SHARES) - 1])
    means = {place: np.mean(found, axis=0) for place, found in sorted(sizes.items()) if found and len(found) == sets}
    for name, tested in methods:
        curve, (numbers, places) = {}, np.divmod(tested.sets, len(SHARES))
        for place, (test, train) in means.items():
            at_size = tested._replace(sets=numbers).take(places == place)
            held_out = HeldOut(design, at_size, numbers.max() + 1, overlap(design, test, train))
            if held_out.used == sets:  # the method may have refused so few rows
                curve[round(train)] = held_out
        if len(curve) < 2:
            continue
        for metric in "auc", "balanced_accuracy":
            for patients, held_out in curve.items():
                if np.isnan(held_out.mean(OVERALL[metric])):  # as when each site has one class
                    continue
                gain, low, high, _ = difference(OVERALL[metric], curve[max(curve)], held_out)
                line = {"method": name, "patients": patients, "metric": metric}
                yield (
                    line
                    | held_out.estimate(OVERALL[metric])._asdict()
                    | {"gain": gain, "gain_low": low, "gain_high": high}
                )
