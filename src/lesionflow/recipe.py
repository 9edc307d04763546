"""What a method is, with its preset and defaults filled in. Plain data, so that jobs need not import the config."""

from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import product
from typing import Any, NamedTuple, Self

Point = tuple[int, float, float]  # k, gamma, coef0: a row of the grid, searched along the whole C ladder at once
NESTED, TUNED_ONCE = PROTOCOLS = ("nested", "tuned_once")
TUNING_METRICS = ("accuracy", "balanced_accuracy", "auc")


class Cell(NamedTuple):
    """One setting. Cells sort in the order that breaks ties."""

    k: int
    C: float
    gamma: float
    coef0: float

    @property
    def point(self) -> Point:
        return self.k, self.gamma, self.coef0


@dataclass(frozen=True)
class View:
    """How training rows become the columns that a classifier sees."""

    ranking: str
    scaling: str = "standard"
    features: tuple[str, ...] = ("*",)  # patterns
    always: tuple[str, ...] = ()  # patterns of features that bypass the ranking
    max_correlation: float | None = None
    harmonise_by: str | None = None

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(**_with_tuples(values))


@dataclass(frozen=True)
class Search:
    """One classifier on one view, over a grid. Axes ascend; one that the classifier lacks is (0,)."""

    view: View
    classifier: str
    options: dict[str, Any] = field(default_factory=dict)
    k: tuple[int, ...] = (0,)
    C: tuple[float, ...] = (0.0,)
    gamma: tuple[float, ...] = (0.0,)
    coef0: tuple[float, ...] = (0.0,)
    family: str = ""

    @property
    def points(self) -> list[Point]:
        return list(product(self.k, self.gamma, self.coef0))

    @property
    def size(self) -> int:
        return len(self.k) * len(self.C) * len(self.gamma) * len(self.coef0)

    def cut_to(self, columns: int) -> Self:
        """Each k beyond so many ranked columns becomes that number."""
        return replace(self, k=tuple(sorted({min(k, columns) for k in self.k})))

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        return cls(**_with_tuples(values, view=View.from_json(values["view"])))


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
    def contested(self) -> list[int]:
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


def matches(name: str, patterns: tuple[str, ...] | list[str]) -> bool:
    """Whether a column is one of those named: literally or by a shell pattern, in any letter case."""
    name = name.casefold()
    return any(name == pattern.casefold() or fnmatchcase(name, pattern.casefold()) for pattern in patterns)
