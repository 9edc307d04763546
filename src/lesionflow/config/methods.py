"""An entry of `methods`: a preset, with any overrides."""

from collections.abc import Iterable
from dataclasses import asdict, fields
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from lesionflow.classifiers import CLASSIFIERS
from lesionflow.config.axes import Axis, CountAxis, PositiveAxis, expand
from lesionflow.config.presets import DEFAULT_K, PRESETS
from lesionflow.config.section import FileName, Names, Section
from lesionflow.errors import suggestion
from lesionflow.features.rankings import RANKINGS
from lesionflow.recipe import Method, Search, View

EVERY_COLUMN = 10**9  # the k of a search without a ranking, until it is cut to the cohort
MOST_CELLS = 1_000_000


def _one_of(known: Iterable[str]) -> Any:
    def check(name: str) -> str:
        if name not in known:
            raise ValueError(f"unknown value {name!r}. {suggestion(name, known)}")
        return name

    return AfterValidator(check)


class MethodConfig(Section):
    """A key that is left out keeps the preset's value."""

    preset: Annotated[str, _one_of(PRESETS), Field(json_schema_extra={"enum": [*PRESETS]})]
    name: FileName
    """What the method is called in the results. Defaults to the preset's name."""
    features: Names | None = None
    """Names or patterns of the features that this method may use. Default: all."""
    always: Names | None = None
    """Names or patterns of features that bypass the ranking and are always used."""
    scaling: Literal["standard", "robust"] | None = None
    """`robust` softens heavy tails before standardising."""
    harmonise_by: str | None = None
    """The column that names the site or scanner, whose effect ComBat removes. It is no feature."""
    max_correlation: float | None = Field(default=None, gt=0, lt=1)
    """Drop each feature that correlates more than this with one kept before it."""
    ranking: Annotated[str, _one_of(RANKINGS), Field(json_schema_extra={"enum": [*RANKINGS]})] | None = None
    k: CountAxis | None = None
    """How many of the ranked columns to keep. Cut to the number there are."""
    classifier: Annotated[str, _one_of(CLASSIFIERS), Field(json_schema_extra={"enum": [*CLASSIFIERS]})] | None = None
    kernel: Literal["rbf", "linear", "sigmoid"] | None = None
    C: PositiveAxis | None = None
    gamma: PositiveAxis | None = None
    gamma_scale: Literal["absolute", "relative"] | None = None
    """`relative` divides gamma by the summed variance of the kept columns."""
    coef0: Axis | None = None
    """The sigmoid kernel's offset."""
    class_weight: Literal["none", "balanced"] | None = None
    bounds: Literal["pooled", "per_class"] | None = None
    """Whether the paraconsistent classifier scales intensities over all classes or within each."""
    metric: Literal["accuracy", "balanced_accuracy", "auc"] | None = None
    """What tuning maximises."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, values: Any) -> Any:
        values = {"preset": values} if isinstance(values, str) else values
        if isinstance(values, dict) and values.get("name") is None:
            return values | {"name": values.get("preset")}
        return values

    @model_validator(mode="after")
    def _resolves(self) -> Self:
        if (cells := sum(search.size for search in self.resolve().searches)) > MOST_CELLS:
            raise ValueError(f"the grid has {cells:,} cells, and the limit is {MOST_CELLS:,}")
        return self

    def resolve(self) -> Method:
        preset = PRESETS[self.preset]
        overrides = self.model_dump(exclude_none=True, exclude={"preset", "name", "metric"})
        built = [_search(entry | overrides) for entry in preset.searches]
        for key in overrides:
            if not any(key in used for _, used in built):
                search = built[0][0]
                what = " ".join([search.options.get("kernel", ""), search.classifier]).strip()
                raise ValueError(f"{key!r} has no effect on the {what} classifier with ranking {search.view.ranking!r}")
        searches = [search for search, _ in built]
        distinct = tuple(search for i, search in enumerate(searches) if search not in searches[:i])
        return Method(distinct, self.metric or preset.metric, preset.best)


def _search(keys: dict[str, Any]) -> tuple[Search, set[str]]:
    """The search that these keys describe, and the keys that bear on it."""

    def pick(kind: Any) -> dict[str, Any]:
        values = {field.name: keys[field.name] for field in fields(kind) if field.name in keys}
        return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}

    kind = CLASSIFIERS[keys["classifier"]]
    view, classifier = View(**pick(View)), kind(**pick(kind))
    axes: dict[str, Any] = {axis: expand(keys.get(axis, kind.default_grid[axis])) for axis in classifier.axes}
    if view.ranking != "none":
        axes["k"] = tuple(int(k) for k in expand(keys.get("k", DEFAULT_K)))
    search = Search(
        view, keys["classifier"], asdict(classifier), family=keys.get("family", ""), **{"k": (EVERY_COLUMN,)} | axes
    )
    return search, {"classifier", *axes, *asdict(view), *asdict(classifier)}
