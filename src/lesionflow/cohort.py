"""The cases of a study, as every stage after reading sees them."""

import hashlib
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from lesionflow.arrays import Array, Arrays
from lesionflow.files import digest

SPECTRUM_FAULT = "(quality control)"  # the annotation that says why a new case's spectrum gets no call

MOST_SUBGROUPS = 50  # in one column
TEST_SET = "(test set)"  # its name among the external cohorts, whose way through the stages it shares


@dataclass(frozen=True)
class Schema:
    """The columns in which new cases have to be given to a model."""

    feature_names: list[str]  # any of a table's training features; or each wavenumber, and then any others
    categories: dict[str, list[str]] = field(default_factory=dict)  # as in the cohort; levels not in it are unseen
    wavenumbers: list[float] | None = None
    tables: list[dict[str, Any]] = field(default_factory=list)  # how the study's further tables were named and joined
    measured: list[list[str]] | None = None  # for each table, the imaging columns that most training cases have
    most_missing: float = 0.5
    screening: dict[str, Any] = field(default_factory=dict)  # how spectra were checked, despiked and averaged
    images: list[dict[str, Any]] = field(default_factory=list)  # the study's `data.images`, with every default
    extracted: list[str] = field(default_factory=list)  # the features that came from those


@dataclass(frozen=True)
class Cohort:
    features: Array  # (rows, columns) of float64: finite, or NaN where missing
    feature_names: list[str]
    labels: Array  # indices into `classes`
    classes: list[str]  # two: negative, then positive. More: sorted.
    ids: list[str]
    units: Array  # rows that share a number stay on one side of every split; numbered as they first appear
    patients: list[str] | None = None  # the group of each row, if the study has groups
    annotations: dict[str, list[str]] = field(default_factory=dict)  # columns such as site, as text
    wavenumbers: list[float] | None = None  # of the first columns, ascending, if the rows are spectra
    categories: dict[str, list[str]] = field(default_factory=dict)  # indicator feature -> [its column, its level]
    clinical: list[str] = field(default_factory=list)  # the features that are not imaging features
    for_new_cases: dict[str, Any] = field(default_factory=dict)  # the rest of the schema
    notes: list[str] = field(default_factory=list)  # what reading did and left out: see lesionflow.notes
    cautions: list[str] = field(default_factory=list)  # where the data speaks against the config
    left_out: list[list[str]] = field(default_factory=list)  # [kind, such as "row" or "column", its name, why, file]
    retested: list[str] = field(default_factory=list)  # the ids of the cases that were measured a second time
    retest: Array = field(default_factory=lambda: np.empty((0, 0)))  # (those cases, columns): what was then found
    screened: list[int] = field(default_factory=list)  # the features that need `min_icc` between the two
    min_icc: float = 0.0
    # The features after each view's own steps. `replace` starts it afresh, so it never outlives them.
    prepared: dict[str, Array] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def retest_places(self) -> Array:
        """For each row its place in `retest`, or -1."""
        places = {name: place for place, name in enumerate(self.retested)}
        return np.array([places.get(name, -1) for name in self.ids], int)

    def fitting_digest(self) -> str:
        """A name for what fits depend on. Ids and the spelling of labels are no part of it."""
        content = hashlib.sha256(np.ascontiguousarray(self.features).data).hexdigest()
        if self.screened:
            twice = self.retest_places >= 0
            second = hashlib.sha256(self.retest[self.retest_places[twice]].data).hexdigest()
            content = digest(content, second, twice.tolist(), self.screened, self.min_icc)
        return digest(content, self.labels.tolist(), self.units.tolist(), self.feature_names, self.wavenumbers)

    @property
    def example_rows(self) -> Array:
        """The first of each class."""
        return np.unique(self.labels, return_index=True)[1]

    def class_sizes(self) -> dict[str, int]:
        return {name: int((self.labels == label).sum()) for label, name in enumerate(self.classes)}

    def schema(self) -> Schema:
        return Schema(self.feature_names, self.categories, self.wavenumbers, **self.for_new_cases)

    def annotation(self, name: str | None) -> Array | None:
        return None if name is None else np.array(self.annotations[name])

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        values = {entry.name: getattr(self, entry.name) for entry in fields(self) if entry.init}
        arrays = {name: values.pop(name) for name in ("features", "labels", "units", "retest")}
        return values, arrays

    @classmethod
    def from_parts(cls, values: dict[str, Any], arrays: Any) -> Self:
        return cls(**values, **arrays)


def number_by_first_appearance(values: Any) -> Array:
    _, first, inverse = np.unique(np.asarray(values), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]
