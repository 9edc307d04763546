"""What a method is, with its preset and defaults filled in. Plain data, so that jobs need not import the config."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import product
from typing import Any, NamedTuple, Self

Value = float | str  # on an axis. One axis has numbers or text, never both, so that points can be sorted.
Setting = dict[str, Any]  # a value for each axis, by its name
Point = tuple[Any, ...]  # k and a value of each axis but the ladder: the cells that are searched and cached together
NESTED, TUNED_ONCE = PROTOCOLS = ("nested", "tuned_once")
TUNING_METRICS = ("accuracy", "balanced_accuracy", "auc")


class Cell(NamedTuple):
    """One place in a search's grid."""

    k: int
    values: tuple[Value, ...] = ()  # in the order of the search's axes


@dataclass(frozen=True)
class View:
    """How training rows become the columns that a classifier sees."""

    ranking: str
    scaling: str = "standard"
    features: tuple[str, ...] = ("*",)  # patterns
    always: tuple[str, ...] = ()  # patterns of features that bypass the ranking
    max_correlation: float | None = None
    harmonise_by: str | None = None
    without: tuple[str, ...] = ()  # patterns of features that are not used
    steps: str = ""  # its own steps for each spectrum, as JSON so that a view can be a key

    @property
    def components(self) -> bool:
        """Whether its columns are mixtures of features."""
        return self.ranking.startswith(("pca", "pls"))

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(**_with_tuples(values))


@dataclass(frozen=True)
class Search:
    """One classifier on one view, over a grid. Ties go to the smaller k, then to the earlier value of each axis."""

    view: View
    classifier: str
    options: dict[str, Any] = field(default_factory=dict)
    k: tuple[int, ...] = (0,)
    axes: tuple[tuple[str, tuple[Value, ...]], ...] = ()  # name and values; pairs, as JSON objects have no order
    ladder: str | None = None  # the axis whose values share work, and so are fitted together
    label: str = ""  # the classifier's name in result tables
    family: str = ""

    @property
    def grid(self) -> dict[str, tuple[Any, ...]]:
        """The values of k and of each axis."""
        return {"k": self.k, **dict(self.axes)}

    @property
    def size(self) -> int:
        return math.prod(map(len, self.grid.values()))

    @property
    def points(self) -> list[Point]:
        return list(product(*(values for axis, values in self.grid.items() if axis != self.ladder)))

    @property
    def rungs(self) -> tuple[Any, ...]:
        """The ladder's values. Without a ladder a point is one cell, whose rung is None."""
        return (None,) if self.ladder is None else self.grid[self.ladder]

    @property
    def fits_per_point(self) -> int:
        """On one fold."""
        return len(self.rungs)

    def shared(self) -> Self:
        """What all its points have in common: with a point, this is all that the point's scores depend on."""
        axes = tuple((axis, values if axis == self.ladder else ()) for axis, values in self.axes)
        return replace(self, k=(), axes=axes, family="")

    def setting(self, cell: Cell) -> Setting:
        return dict(zip(self.grid, (cell.k, *cell.values), strict=True))

    def locate(self, cell: Cell) -> tuple[Point, int]:
        """The cell's point, and its place on the ladder."""
        setting = self.setting(cell)
        rung = 0 if self.ladder is None else self.rungs.index(setting.pop(self.ladder))
        return tuple(setting.values()), rung

    def cut_to(self, columns: int) -> Self:
        """Each k beyond so many ranked columns becomes that number."""
        return replace(self, k=tuple(sorted({min(k, columns) for k in self.k})))

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        axes = tuple((axis, tuple(offered)) for axis, offered in values["axes"])
        return cls(**_with_tuples(values, view=View.from_json(values["view"]), axes=axes))


@dataclass(frozen=True)
class Method:
    """Each family of searches gives its `best` cells, and their scores are averaged. Most methods have one of each."""

    searches: tuple[Search, ...]
    metric: str = "accuracy"
    best: int = 1

    @property
    def families(self) -> dict[str, list[int]]:
        names = dict.fromkeys(search.family for search in self.searches)
        return {name: [i for i, search in enumerate(self.searches) if search.family == name] for name in names}

    @property
    def grid(self) -> dict[str, tuple[Any, ...]]:
        """The values that any of its searches offers for k and for each axis."""
        offered: dict[str, dict[Any, None]] = {}
        for search in self.searches:
            for axis, values in search.grid.items():
                offered.setdefault(axis, {}).update(dict.fromkeys(values))
        return {axis: in_order(values) for axis, values in offered.items()}

    @property
    def tuned(self) -> list[int]:
        """The searches that have to be run: those whose family has more cells than it keeps."""
        families = self.families.values()
        return sorted(
            i for family in families if sum(self.searches[j].size for j in family) > self.best for i in family
        )

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(**_with_tuples(values, searches=tuple(map(Search.from_json, values["searches"]))))


def _with_tuples(values: dict[str, Any], **replaced: Any) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()} | replaced


def are_numbers(values: Iterable[Value]) -> bool:
    """Whether an axis runs from low to high, even if its numbers are held as text."""
    try:
        return not any(math.isnan(float(value)) for value in values)
    except ValueError:
        return False


def in_order(values: Iterable[Value]) -> tuple[Value, ...]:
    """Numbers ascend. Any other values stay as they were listed."""
    distinct = tuple(dict.fromkeys(values))
    return tuple(sorted(distinct, key=float)) if are_numbers(distinct) else distinct


def matches(name: str, patterns: tuple[str, ...] | list[str]) -> bool:
    """Whether a column is one of those named: literally or by a shell pattern, in any letter case."""
    name = name.casefold()
    return any(name == pattern.casefold() or fnmatchcase(name, pattern.casefold()) for pattern in patterns)
