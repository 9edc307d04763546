"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lesionflow.arrays import Array
from lesionflow.classifiers.base import Classifier, ClassWeight, Fitted, State, Swap, row_weights, smoothed_log_odds
from lesionflow.native.jit import entry, inner
from lesionflow.native.known_answers import near
from lesionflow.native.simd import (
    LANES,
    aligned,
    if_less,
    last_at_largest,
    load,
    maximum,
    minimum,
    spread,
    store,
    total,
)
from lesionflow.recipe import Setting

MOST_LEAVES = 200  # a tree, roughly: in a large cohort nodes stop splitting earlier, which bounds the model's size
SMALLEST_SPLIT = 4
LEAF = -1
DECK = 2048  # columns, in several shuffles: a node tries neighbours in the deck, which one vector holds
LARGEST_DECK = 2**22  # values


class Forest(NamedTuple):
    """By node. A node's left child follows it."""

    column: Array  # or LEAF
    threshold: Array
    right: Array
    shares: Array  # (nodes, classes)
    roots: Array


class Scratch(NamedTuple):
    order: Array  # of the rows; each node owns a stretch of it
    stack: Array  # (start, stop, the node whose right child this is)
    sums: Array  # each class's weight in the node
    left: Array  # (classes, LANES): and left of each lane's cut
    lanes: Array  # (2, LANES): 0, 1, 2 ... and the cuts
    fractions: Array  # uniform numbers, which place the cuts in their ranges
    random: Array


@dataclass(frozen=True)
class ExtraTrees(Classifier):
    """Each node takes the best by Gini of sqrt(columns) random cuts. A score is the log odds of the mean leaf."""

    class_weight: ClassWeight = "none"
    trees: int = field(default=300, metadata={"description": "How many are grown.", "ge": 10, "le": 2000})

    def fit(self, train: Array, labels: Array, setting: Setting) -> Fitted:
        n, classes = len(labels), int(labels.max()) + 1
        room = self.trees * 2 * n  # only what is written to takes memory
        column, right = np.empty((2, room), np.int32)
        shares = np.empty((room, classes), np.float32)
        forest = Forest(column, np.empty(room, np.float32), right, shares, np.empty(self.trees, np.int32))
        train = train if train.shape[1] else np.zeros((n, 1))
        random, width = np.random.default_rng(0), train.shape[1]  # alike for every fit, which depends on its data alone
        shuffles = max(min(DECK, LARGEST_DECK // n) // width, 1)
        deck = np.concatenate([random.permutation(width) for _ in range(shuffles)])
        deck = np.resize(deck, len(deck) + LANES)
        scratch = Scratch(
            np.arange(n, dtype=np.uint32),
            np.empty((n + 1, 3), np.int64),
            np.empty(classes),
            aligned((classes, LANES), np.float32),
            np.tile(np.arange(LANES, dtype=np.float32), (2, 1)),
            random.random(2**14, np.float32),
            np.ones(1, np.uint64),
        )
        table, weights = np.asarray(train, np.float32).take(deck, axis=1), row_weights(labels, self.class_weight)
        tries, smallest = math.ceil(math.sqrt(width)), max(SMALLEST_SPLIT, 2 * n // MOST_LEAVES)
        nodes = _grow(np.ascontiguousarray(table), labels.astype(np.uint32), weights, tries, smallest, forest, scratch)
        forks = column[:nodes] != LEAF
        column[:nodes][forks] = deck[column[:nodes][forks]]
        return Fitted({name: part[:nodes].copy() for name, part in forest._asdict().items()})

    def score(self, state: State, rows: Array) -> Array:
        forest = _typed_forest(*Forest(**state))
        if not _is_sound(forest, rows.shape[1]):
            raise ValueError("the trees do not fit together")
        sums = np.zeros((len(rows), state["shares"].shape[1]))
        _add_leaves(forest, np.array(rows, np.float32, order="C"), sums)
        return _mean_leaf(sums, forest)

    def score_swaps(self, state: State, swap: Swap) -> Array:
        """A tree is walked again only for the changes that turn a row off its path."""
        if sum(len(columns) for columns, _ in swap.changes) > swap.rows.shape[1]:
            return super().score_swaps(state, swap)
        forest, rows = _typed_forest(*Forest(**state)), np.array(swap.rows, np.float32, order="C")
        others, change_of = rows.copy(), np.zeros(rows.shape[1], np.int64)
        for change, (columns, values) in enumerate(swap.changes):
            others[:, columns], change_of[columns] = values, change
        sums = np.zeros((len(swap.changes) + 1, len(rows), forest.shares.shape[1]))
        _add_detours(forest, rows, others, change_of, np.full(len(sums), -1), sums)
        sums[:-1] += sums[-1]
        return _mean_leaf(sums, forest)

    def describe(self, classes: int) -> str:
        return f"{self.trees} extremely randomised trees"

    def seconds(self, rows: int, classes: int, k: int, rungs: int, features: int) -> float:
        return self.trees * rows * math.log2(rows) * (3 + math.sqrt(k) / 8) * 2e-9

    def memory(self, rows: int, k: int) -> int:
        return 32 * rows * k + 4 * LARGEST_DECK + 100 * self.trees * MOST_LEAVES * 4


def _mean_leaf(sums: Array, forest: Forest) -> Array:
    return smoothed_log_odds(sums[..., int(sums.shape[-1] == 2) :] / len(forest.roots))


def _typed_forest(*parts: ArrayLike) -> Forest:
    """In the types that `fit` gives, whatever a file had: compiled code is checked on these."""
    kinds = np.int32, np.float32, np.int32, np.float32, np.int32
    return Forest(*(np.asarray(part, kind) for part, kind in zip(parts, kinds, strict=True)))


def _is_sound(forest: Forest, columns: int) -> bool:
    """Compiled code checks no index, and a forest can come from a file."""
    nodes, forks = len(forest.column), np.flatnonzero(forest.column != LEAF)
    return bool(
        nodes == len(forest.threshold) == len(forest.right) == len(forest.shares)
        and ((forest.roots >= 0) & (forest.roots < nodes)).all()
        and ((forest.column >= LEAF) & (forest.column < columns)).all()
        and ((forest.right[forks] > forks) & (forest.right[forks] < nodes)).all()
    )


@inner
def _uniform(state: Array) -> float:
    """Knuth's 64-bit congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(np.int64(state[0] >> np.uint64(11))) / 2.0**53


def _trees_are_right() -> bool:
    """The first column parts the classes 3 to 1, and the second not at all."""
    rows = np.array([(first, second) for first in (0, 1) for second in (0, 1) for _ in range(4)])
    labels = np.array([0, 0, 0, 1] * 2 + [0, 1, 1, 1] * 2)
    stumps, forest = (Forest(**ExtraTrees().fit(columns, labels, {}).state) for columns in (rows[:, :1], rows))
    return (
        _is_sound(stumps, 1)
        and _is_sound(forest, 2)
        and near(stumps.shares, [(0.5, 0.5), (0.75, 0.25), (0.25, 0.75)] * len(stumps.roots), 0)
        and near((forest.column[forest.roots] == 0).mean(), 7 / 8, 0.08)  # unless two shuffles meet in the second
    )


@entry(_trees_are_right)
def _grow(
    table: Array, labels: Array, weights: Array, tries: int, smallest: int, forest: Forest, scratch: Scratch
) -> int:
    """Returns the number of nodes. Their columns are places in `table`."""
    order, stack, node = scratch.order, scratch.stack, 0
    for tree in range(len(forest.roots)):
        forest.roots[tree], depth = node, 1
        stack[0, 0], stack[0, 1], stack[0, 2] = 0, len(order), LEAF
        while depth:
            depth -= 1
            start, stop, parent = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            if parent != LEAF:
                forest.right[parent] = node
            column, threshold = LEAF, np.float32(0)
            if (
                _weigh(labels, weights, order[start:stop], scratch.sums, forest.shares[node])
                and stop - start >= smallest
            ):
                column, threshold = _best_cut(table, labels, weights, order[start:stop], tries, scratch)
            forest.column[node], forest.threshold[node], forest.right[node] = column, threshold, LEAF
            if column != LEAF:
                middle = start + _partition(table, column, threshold, order[start:stop])
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = middle, stop, node
                stack[depth + 1, 0], stack[depth + 1, 1], stack[depth + 1, 2] = start, middle, LEAF
                depth += 2
            node += 1
    return node


@inner
def _weigh(labels: Array, weights: Array, rows: Array, sums: Array, shares: Array) -> bool:
    """Fill in each class's weight and share. Returns whether there are several classes."""
    whole, present = 0.0, 0
    for label in range(len(sums)):
        sums[label] = 0
    for row in rows:
        sums[labels[row]] += weights[row]
        whole += weights[row]
    for label in range(len(sums)):
        shares[label], present = sums[label] / whole, present + (sums[label] > 0)
    return present > 1


@inner
def _best_cut(
    table: Array, labels: Array, weights: Array, rows: Array, tries: int, scratch: Scratch
) -> tuple[int, np.float32]:
    best, best_column, best_threshold, wanted = np.float32(0), LEAF, np.float32(0), np.float32(tries)
    left, lane = scratch.left, load(scratch.lanes, (0, 0))
    for _ in range(4 * ((tries + LANES - 1) // LANES)):  # a column that is constant in this node is no try
        first = int(_uniform(scratch.random) * (table.shape[1] - LANES))
        low = high = load(table, (rows[0], first))
        for row in rows:
            low, high = minimum(low, load(table, (row, first))), maximum(high, load(table, (row, first)))
        fractions = load(scratch.fractions, int(_uniform(scratch.random) * (len(scratch.fractions) - LANES)))
        cuts = low + fractions * (high - low)
        for label in range(len(left)):
            store(left, (label, 0), 0)
        for row in rows:
            weight = if_less(cuts, load(table, (row, first)), 0, spread(cuts, weights[row]))
            store(left, (labels[row], 0), load(left, (labels[row], 0)) + weight)
        left_size = right_size = left_squares = right_squares = spread(cuts, 0)
        for label in range(len(left)):
            below = load(left, (label, 0))
            above = maximum(spread(cuts, scratch.sums[label]) - below, 0)
            left_size, left_squares = left_size + below, left_squares + below * below
            right_size, right_squares = right_size + above, right_squares + above * above
        tried = if_less(lane, wanted, if_less(cuts, high, 1, 0), 0)
        purities = tried * (left_squares / maximum(left_size, 1e-9) + right_squares / maximum(right_size, 1e-9))
        purity, place = last_at_largest(purities, lane)
        if purity > best:
            store(scratch.lanes, (1, 0), cuts)
            best, best_column, best_threshold = purity, first + int(place), scratch.lanes[1, place]
        wanted -= total(tried)
        if wanted < 1:
            break
    return best_column, best_threshold


@inner
def _partition(table: Array, column: int, threshold: np.float32, rows: Array) -> int:
    """Put the rows at or under the threshold first, and return how many they are."""
    count = 0
    for i in range(len(rows)):
        row = rows[i]
        rows[i], rows[count] = rows[count], row
        count += table[row, column] <= threshold
    return count


def _stump() -> Forest:
    """One tree, which cuts the second column at 0.5."""
    return _typed_forest([1, LEAF, LEAF], [0.5] * 3, [2, LEAF, LEAF], [(0.5, 0.5), (0.75, 0.25), (0, 1)], [0])


def _leaves_are_right() -> bool:
    forest, sums = _stump(), np.zeros((3, 2))
    _add_leaves(forest, np.array([(1, 0), (0, 1), (1, 0.5)], np.float32), sums)
    return near(sums, forest.shares[[1, 2, 1]], 0)


@entry(_leaves_are_right)
def _add_leaves(forest: Forest, rows: Array, sums: Array) -> None:
    for root in forest.roots:
        for i in range(len(rows)):
            node = root
            while forest.column[node] != LEAF:
                node = node + 1 if rows[i, forest.column[node]] <= forest.threshold[node] else forest.right[node]
            for label in range(sums.shape[1]):
                sums[i, label] += forest.shares[node, label]


def _detours_are_right() -> bool:
    rows, sums = np.array([(1, 0), (0, 1)], np.float32), np.zeros((3, 2, 2))
    _add_detours(_stump(), rows, np.ones((2, 2), np.float32), np.arange(2), np.full(3, -1), sums)
    return near(sums.reshape(3, 4), np.array([(0, 0, 0, 0), (-0.75, 0.75, 0, 0), (0.75, 0.25, 0, 1)]), 0)


@entry(_detours_are_right)
def _add_detours(forest: Forest, rows: Array, others: Array, change_of: Array, seen: Array, sums: Array) -> None:
    """Add each row's leaves to the last of `sums`, and to the rest what that change would alter in them."""
    for tree in range(len(forest.roots)):
        for i in range(len(rows)):
            node, walk = forest.roots[tree], tree * len(rows) + i
            leaf = _leaf_below(forest, node, rows[i], others[i], change_of, -1)
            for label in range(sums.shape[2]):
                sums[len(sums) - 1, i, label] += forest.shares[leaf, label]
            while node != leaf:
                column = forest.column[node]
                left, change = rows[i, column] <= forest.threshold[node], change_of[column]
                if left != (others[i, column] <= forest.threshold[node]) and seen[change] != walk:
                    seen[change], reached = walk, _leaf_below(forest, node, rows[i], others[i], change_of, change)
                    for label in range(sums.shape[2]):
                        sums[change, i, label] += np.float64(forest.shares[reached, label]) - forest.shares[leaf, label]
                node = node + 1 if left else forest.right[node]


@inner
def _leaf_below(forest: Forest, node: int, row: Array, other: Array, change_of: Array, change: int) -> int:
    while forest.column[node] != LEAF:
        column = forest.column[node]
        value = other[column] if change_of[column] == change else row[column]
        node = node + 1 if value <= forest.threshold[node] else forest.right[node]
    return node
