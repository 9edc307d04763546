"""A linear final model as one weighted sum of the features in their own units."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.classifiers import classifier_of
from lesionflow.features.folds import OUTER
from lesionflow.features.transform import fit_transform
from lesionflow.search.selection import Pick

if TYPE_CHECKING:
    from lesionflow.search.resample import Resampler


class Formula(NamedTuple):
    coefficients: Array  # (outputs, features)
    intercepts: Array
    log_odds: bool  # whether the sums are the logits of a logistic regression. If not, they are the scores.


def formula_of(resampler: "Resampler", picks: Sequence[Pick]) -> Formula | None:
    """None if the model is not linear in the features. Robust scaling, own steps and ComBat bend them."""
    (cohort, split, _), blend = resampler.folds, resampler.blend(picks)
    coefficients, intercepts = np.zeros((len(blend.offsets), len(cohort.feature_names))), blend.offsets.copy()
    for pick, share in zip(picks, blend.weights, strict=True):
        search, member = resampler.method.searches[pick.search], resampler.members[pick]
        if search.view.scaling == "robust" or search.view.harmonise_by or search.view.steps:
            return None
        train = resampler.folds.get(search.view, OUTER, pick.cell.k).train[:, : member.width]
        linear = classifier_of(search).linear(member.state, train)
        if linear is None or (linear.log_odds and len(share) > 1 and len(picks) > 1):  # softmaxes do not add up
            return None
        transform, weights = fit_transform(search.view, cohort, split.train, pick.cell.k, True), linear.weights
        if transform.axes is not None:
            own, components = np.split(weights, [transform.bypassed], axis=1)
            weights = np.hstack([own, components @ transform.axes[:, : components.shape[1]].T])
        mean, sd = transform.learnt["standard"]
        coefficients[:, transform.columns] += share[:, None] * weights / sd
        intercepts += share * (linear.intercepts - weights @ (mean / sd))
    return Formula(coefficients, intercepts, linear is not None and linear.log_odds and len(picks) == 1)
