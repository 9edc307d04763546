"""The fitted part of a model, as plain data."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from lesionflow.arrays import Array
from lesionflow.features.transform import Transform
from lesionflow.recipe import Setting
from lesionflow.search.blending import Blend


class FittedView(NamedTuple):
    harmonise_by: str | None
    transform: Transform


class FittedCell(NamedTuple):
    view: int
    width: int  # how many of the view's columns it takes
    classifier: str
    options: dict[str, Any]
    setting: Setting  # k and the classifier's axes
    arrays: dict[str, Any] | None  # None if the fit cannot be stored. `open_predictor` puts the fit's state here.


@dataclass(frozen=True)
class Predictor:
    views: list[FittedView]
    members: list[FittedCell]
    blend: Blend

    @property
    def columns(self) -> Array:
        """The features that it reads."""
        return np.unique(np.concatenate([view.transform.columns for view in self.views]))

    @property
    def can_be_saved(self) -> bool:
        return all(member.arrays is not None for member in self.members)

    def reading_only(self, columns: Array) -> Self:
        """The same, for a table of just these of the features, ascending."""
        views = [
            FittedView(by, replace(transform, columns=columns.searchsorted(transform.columns)))
            for by, transform in self.views
        ]
        return replace(self, views=views)

    def to_values(self) -> dict[str, Any]:
        views = [{"harmonise_by": by} | vars(transform) for by, transform in self.views]
        return {"views": views, "members": [member._asdict() for member in self.members], "blend": self.blend._asdict()}

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        views = [FittedView(view.pop("harmonise_by"), Transform(**view)) for view in map(dict, values["views"])]
        return cls(views, [FittedCell(**member) for member in values["members"]], Blend(**values["blend"]))
