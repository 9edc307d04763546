"""One score from the cells that a method kept."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lesionflow.arrays import Array
from lesionflow.calibration import fit_platt, output_members
from lesionflow.recipe import Method
from lesionflow.search.selection import Pick

LEAST_SPREAD = 1e-9  # a cell whose scores vary less is left out
LEAST_SLOPE = 1e-3  # if no family shows any signal, cases are still ordered


class Blend(NamedTuple):
    weights: Array  # (cells, outputs)
    offsets: Array  # (outputs,)

    def scores(self, members: Sequence[Array]) -> Array:
        weighted = (weight * scores for weight, scores in zip(self.weights, members, strict=True))
        return np.asarray(sum(weighted) + self.offsets)


def fit_blend(method: Method, picks: Sequence[Pick], inner: Sequence[Array], labels: Array) -> Blend:
    """`inner` has each cell's held-out scores on the training rows. A lone cell's score is left as it is.

    Otherwise the cells of a family are standardised and averaged, each family's mean is turned into log odds with
    the class priors taken out, and those are averaged. A family that tells the classes apart less weighs less.
    """
    scores = np.array(inner)
    weights, offsets = np.ones((len(picks), scores.shape[2])), np.zeros(scores.shape[2])
    if len(picks) == 1:
        return Blend(weights, offsets)
    spreads = scores.std(axis=1)
    weights = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > LEAST_SPREAD)
    for searches in method.families.values():
        cells = np.array([pick.search in searches for pick in picks])
        for output, members in enumerate(output_members(labels, len(offsets))):
            family = weights[cells, output] @ scores[cells, :, output] / cells.sum()
            slope, intercept = fit_platt(family, members, balanced=True)
            if slope < LEAST_SLOPE:
                slope, intercept = LEAST_SLOPE, -LEAST_SLOPE * family.mean()
            weights[cells, output] *= slope / cells.sum()
            offsets[output] += intercept
    return Blend(weights / len(method.families), offsets / len(method.families))
