"""Our reconstruction of SPA-PAL2v: class patterns from paraconsistent logic, and a vote of the wavenumbers."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from lesionflow.arrays import Array, Arrays
from lesionflow.classifiers.base import Classifier, Fitted, State, Swap
from lesionflow.native.jit import entry, inner
from lesionflow.native.known_answers import near
from lesionflow.native.simd import LANES, aligned, if_less, load, maximum, minimum, padded, sqrt, store
from lesionflow.recipe import Setting

TIE = 1e-6  # distances this close are equal: the columns arrive in float32


@dataclass(frozen=True)
class Paraconsistent(Classifier):
    """A score is a class's evidence, its share of the votes; with two classes, the second's less the first's."""

    bounds: Literal["pooled", "per_class"] = field(
        default="pooled",
        metadata={
            "description": "Whether the paraconsistent classifier scales intensities over all classes or within each."
        },
    )

    def fit(self, train: Array, labels: Array, setting: Setting) -> Fitted:
        blocks = [train[labels == label].astype(float) for label in range(labels.max() + 1)]
        low, high = np.array([block.min(axis=0) for block in blocks]), np.array([block.max(axis=0) for block in blocks])
        if self.bounds == "pooled":
            low[:], high[:] = low.min(axis=0), high.max(axis=0)
        used = np.flatnonzero((low < high).all(axis=0))
        low, high = low[:, used], high[:, used]
        patterns = [extract(_degrees(block[:, used], *ends)) for block, *ends in zip(blocks, low, high, strict=True)]
        return Fitted({"used": used, "low": low, "high": high, "patterns": np.array(patterns)})

    def score(self, state: State, rows: Array) -> Array:
        return _scores(evidence(state, rows))

    def score_swaps(self, state: State, swap: Swap) -> Array:
        """Only the changed columns vote again."""
        if not len(state["used"]):
            return super().score_swaps(state, swap)
        votes, shares = _votes(state, swap.rows[:, state["used"]], slice(None)), []
        plain = votes.mean(axis=2)
        for columns, values in swap.changes:
            _, voters, places = np.intersect1d(state["used"], columns, return_indices=True)
            shares.append(
                plain + (_votes(state, values[:, places], voters) - votes[..., voters]).sum(axis=2) / votes.shape[2]
            )
        return _scores(np.array([*shares, plain]).swapaxes(1, 2).round(12))

    def describe(self, classes: int) -> str:
        bounds = "over all classes" if self.bounds == "pooled" else "within each class"
        return (
            f"a reconstruction of the paraconsistent SPA-PAL2v classifier (values are scaled to their range {bounds}, "
            "each class is condensed to a pattern, and each input votes for the nearest pattern)"
        )

    def seconds(self, rows: int, classes: int, k: int, rungs: int, features: int) -> float:
        return 3e-4 + rows * k * (1e-8 + 5e-11 * rows / classes)

    def memory(self, rows: int, k: int) -> int:
        return 128 * rows * k


def evidence(fitted: Arrays, rows: Array) -> Array:
    """Each column votes for the class whose pattern is nearest, and a tied vote is shared. (rows, classes)."""
    classes, columns = fitted["patterns"].shape
    if not columns:
        return np.full((len(rows), classes), 1 / classes)
    votes = _votes(fitted, rows[:, fitted["used"]], slice(None))
    return np.asarray(votes.mean(axis=2).T.round(12))  # equal counts stay equal


def _votes(fitted: Arrays, values: Array, voters: Array | slice) -> Array:
    """(classes, rows, voters), for the values of these of the used columns."""
    low, high, patterns = (fitted[part][:, None, voters] for part in ("low", "high", "patterns"))
    distances = np.abs(_degrees(values, low, high) - patterns)
    nearest = distances <= distances.min(axis=0) + TIE
    return np.asarray(nearest / nearest.sum(axis=0))


def _scores(shares: Array) -> Array:
    return shares[..., 1:] - shares[..., :1] if shares.shape[-1] == 2 else shares


def extract(degrees: Array) -> Array:
    """The contradiction extractor, by column: replace a largest and a smallest by their node, until one is left."""
    blocks = aligned((padded(degrees.shape[1]), len(degrees)), float)
    blocks[: degrees.shape[1]] = degrees.T
    blocks.sort(axis=1)
    blocks = np.ascontiguousarray(blocks.reshape(-1, LANES, len(degrees)).transpose(0, 2, 1))
    _extract(blocks)
    return blocks[:, 0].ravel()[: degrees.shape[1]]


def _degrees(values: Array, low: Array, high: Array) -> Array:
    return np.asarray(np.clip((values - low) / (high - low), 0, 1))


@inner
def node(favourable: Any, unfavourable: Any) -> Any:
    """The analysis node: the evidence that is left once the contradiction is taken out."""
    certainty, contradiction = favourable - unfavourable, favourable + unfavourable - 1
    doubt = 1 - maximum(certainty, 0 - certainty)
    real = 1 - minimum(sqrt(doubt * doubt + contradiction * contradiction), 1)
    return (if_less(certainty, 0, 0 - real, real) + 1) / 2


def _patterns_are_right() -> bool:
    """Two columns worked out from the node's formula, repeated to fill more than one vector."""
    degrees = np.array([(0.6, 0.7, 0.8, 0.9), (0, 0, 0, 1)] * 9).T
    return near(extract(degrees), [0.726138721, 0.25] * 9, 1e-8)


@entry(_patterns_are_right)
def _extract(blocks: Array) -> None:
    """In place on (blocks, ascending values, LANES)."""
    for b in range(len(blocks)):
        values = blocks[b]
        for last in range(len(values) - 1, 0, -1):
            carried = node(load(values, (last, 0)), 1 - load(values, (0, 0)))
            for i in range(1, last):  # merge it back in, closing the gap at the bottom
                value = load(values, (i, 0))
                store(values, (i - 1, 0), minimum(value, carried))
                carried = maximum(value, carried)
            store(values, (last - 1, 0), carried)
