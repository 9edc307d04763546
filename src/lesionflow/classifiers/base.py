"""The interface of a classifier."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from lesionflow.arrays import Array, Arrays
from lesionflow.errors import InputError
from lesionflow.recipe import Point, Setting

SMOOTHING = 0.01
PROBE = 1024.0  # SDs: so far out, the rounding of a score hardly shows in a slope
VALUES_AT_ONCE = 2**22  # bounds the memory of scoring many altered copies of the rows
State = dict[str, Any]
ClassWeight = Literal["none", "balanced"]


class Axis(NamedTuple):
    """A hyperparameter that is tuned. Its name is its config key and its column in the result tables."""

    name: str
    default: str = ""  # its values, in the config's compact form
    kind: Literal["positive", "count", "fraction", "real"] = "real"  # the values that the config accepts
    help: str = ""  # for the config's schema
    symbol: str = ""  # in the report, if not the name
    title: str = ""  # along a figure's axis, if not the symbol
    remark: str = ""  # follows its values in the Methods text

    @property
    def shown(self) -> str:
        return self.symbol or self.name


class Fitted(NamedTuple):
    state: State  # all that scoring needs: arrays of numbers, unless the classifier overrides `to_arrays`
    capped: bool = False  # whether the fit stopped at its iteration cap


class GridScores(NamedTuple):
    scores: Array  # (points, rungs, rows, outputs)
    capped: Array  # (points, rungs)


class Linear(NamedTuple):
    weights: Array  # (outputs, columns)
    intercepts: Array
    log_odds: bool = False  # whether the sums are the logits of a logistic regression. If not, they are the scores.


class Swap(NamedTuple):
    """Rows, and changes to make to them one at a time. Two changes have no column in common, or else all."""

    rows: Array
    changes: list[tuple[Array, Array]]  # some columns, and each row's new values in them


@dataclass(frozen=True)
class Classifier(ABC):
    """A subclass's fields are its options. The config key of the same name sets one.

    It is checked against the field's type and `metadata`, which are arguments of pydantic's `Field`.
    Labels are 0, 1, ... with every class present. With two classes there is one output, higher for class 1;
    with more there is one a class. In a point, k is the number of leading columns to use.
    """

    AXES: ClassVar[tuple[Axis, ...]] = ()  # all that it can have, in the order that breaks ties
    LADDER: ClassVar[str | None] = None  # the axis along which `score_grid` shares work
    SPARSE: ClassVar[bool] = False  # whether a fit selects columns, by its `weights`: see `pruned`

    @abstractmethod
    def fit(self, train: Array, labels: Array, setting: Setting) -> Fitted:
        """Fit on all the columns of `train`. `setting` has a value for each of `axes`."""

    @abstractmethod
    def score(self, state: State, rows: Array) -> Array:
        """(rows, outputs)."""

    @abstractmethod
    def describe(self, classes: int) -> str:
        """What follows "The classifier was" in the Methods text. The grid is added to it."""

    @property
    def axes(self) -> tuple[Axis, ...]:
        """Those that it has with these options."""
        return self.AXES

    def label(self, name: str) -> str:
        """In result tables. `name` is the one it is registered by."""
        return name

    def title(self, name: str) -> str:
        """In the report's tables and figures."""
        return self.label(name).replace("_", " ")

    @property
    def weighting(self) -> str | None:
        """How it weighs the classes, or None if `describe` has said all that is known of that."""
        return str(getattr(self, "class_weight", "none"))

    @property
    def libraries(self) -> list[str]:
        """The distributions, besides NumPy, SciPy and Numba, whose version bears on its results."""
        return []

    def seconds(self, rows: int, classes: int, k: int, rungs: int, features: int) -> float:
        """Roughly what a point of the grid costs, with k columns made from so many features. It changes no result."""
        return rungs * (1e-4 + 1e-8 * rows * k)

    def refit_seconds(self, rows: int, classes: int, k: int, features: int) -> float:
        """And what it costs to fit one cell alone, and to score all the rows with it."""
        return self.seconds(rows, classes, k, 1, features)

    def memory(self, rows: int, k: int) -> int:
        """Bytes that a fit needs."""
        return 32 * rows * k

    def call(self, scores: Array) -> Array:
        return strongest(scores)

    def score_grid(
        self, train: Array, labels: Array, test: Array, points: Sequence[Point], rungs: Sequence[Any]
    ) -> GridScores:
        """Every cell's scores. An override may share work, if a cell then depends on no more than the lower rungs."""
        names, scores, capped = [axis.name for axis in self.axes if axis.name != self.LADDER], [], []
        for k, *values in points:
            setting = dict(zip(names, values, strict=True))
            settings = [setting | {self.LADDER: rung} if self.LADDER else setting for rung in rungs]
            fits = [self.fit(train[:, :k], labels, each) for each in settings]
            scores.append([self.score(fit.state, test[:, :k]) for fit in fits])
            capped.append([fit.capped for fit in fits])
        return GridScores(np.array(scores, float), np.array(capped))

    def score_copies(
        self, train: Array, labels: Array, test: Array, points: Sequence[Point], rungs: Sequence[Any], starts: Array
    ) -> GridScores:
        """As `score_grid`, for a bootstrap's runs of equal rows. An override may merge each into one heavier row."""
        return self.score_grid(train, labels, test, points, rungs)

    def score_swaps(self, state: State, swap: Swap) -> Array:
        """(changes + 1, rows, outputs): after each change, and last with none. An override may share work."""
        rows, changes = swap.rows, [*swap.changes, (np.arange(0), swap.rows[:, :0])]
        step, scores = max(VALUES_AT_ONCE // max(rows.size, 1), 1), []
        for batch in (changes[start : start + step] for start in range(0, len(changes), step)):
            copies = np.tile(rows, (len(batch), 1, 1))
            for copy, (columns, values) in zip(copies, batch, strict=True):
                copy[:, columns] = values
            found = self.score(state, copies.reshape(len(batch) * len(rows), rows.shape[1]))
            scores.append(found.reshape(len(batch), len(rows), -1))
        return np.concatenate(scores)

    def fit_ladder(self, train: Array, labels: Array, setting: Setting, rungs: Sequence[Any]) -> list[Fitted]:
        """A fit at each of these values of the ladder."""
        return [self.fit(train, labels, setting | {str(self.LADDER): rung}) for rung in rungs]

    def keeping(self, bypassed: int) -> "Classifier":
        """Itself, for columns of which the first so many are to be in the model whatever it selects."""
        return self

    def pruned(self, state: State) -> tuple[Array, State]:
        """If it is `SPARSE`: the columns that the fit uses, and its state for rows of those alone."""
        raise NotImplementedError

    def linear(self, state: State, train: Array) -> Linear | None:
        """The fit as a weighted sum of the columns, if it is one. This finds out by trying it."""
        with suppress(InputError):  # an estimator may refuse rows that are unlike its training rows
            plain, rows = self.score(state, train), train.astype(float)
            origin, tolerance = self.score(state, 0 * rows[:1])[0], 1e-5 * np.abs(plain).max()
            if np.abs(self.score(state, -2 * rows) - (3 * origin - 2 * plain)).max() > 10 * tolerance:
                return None
            steps = [(np.array([column]), np.full((1, 1), PROBE)) for column in range(rows.shape[1])]
            weights = (self.score_swaps(state, Swap(0 * rows[:1], steps))[:-1, 0] - origin) / PROBE
            if np.abs(rows @ weights + origin - plain).max() <= tolerance:
                return Linear(weights.T, origin)
        return None

    def try_settings(self, settings: Sequence[Setting], labels: Array, columns: int) -> None:
        """Raise InputError for a setting that cannot be fitted, where the axes' kinds do not rule that out."""
        return

    def to_arrays(self, state: State) -> Arrays | None:
        """What the model file holds, or None if this fit cannot be saved."""
        return state

    def from_arrays(self, arrays: Arrays) -> State:
        """Undoes `to_arrays`. The arrays may come from anyone's file."""
        return arrays


def strongest(scores: Array) -> Array:
    """The class that the scores, (..., outputs), speak for."""
    return np.asarray(scores[..., 0] > 0 if scores.shape[-1] == 1 else scores.argmax(axis=-1)).astype(np.int16)


def smoothed_log_odds(shares: Array) -> Array:
    """Finite even for a unanimous vote."""
    return np.asarray(np.log((shares + SMOOTHING) / (1 - shares + SMOOTHING)))


def row_weights(labels: Array, class_weight: str) -> Array:
    """`balanced` gives each class the same total weight, with a mean of 1 a row."""
    counts = np.bincount(labels)
    return np.asarray(
        len(labels) / (len(counts) * counts[labels]) if class_weight == "balanced" else np.ones(len(labels))
    )


def merged_rows(labels: Array, class_weight: str, starts: Array | None) -> tuple[Array, Array]:
    """The rows to fit on and their weights. Where each run of copies `starts`, that row stands for the run."""
    weights = row_weights(labels, class_weight)
    return (np.arange(len(labels)), weights) if starts is None else (starts, np.add.reduceat(weights, starts))
