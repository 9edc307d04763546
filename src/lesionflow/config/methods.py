"""An entry of `methods`: a preset with any overrides, or a scikit-learn estimator."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict, fields, replace
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from lesionflow.classifiers import ESTIMATOR, built_in, class_of
from lesionflow.classifiers.base import Classifier
from lesionflow.config.axes import CountAxis, expand
from lesionflow.config.classifier_keys import classifier_keys, typed_keys
from lesionflow.config.estimators import EstimatorName, Parameter, ParameterAxis, estimator_options
from lesionflow.config.presets import DEFAULT_K, ESTIMATOR_DEFAULTS, PRESETS
from lesionflow.config.section import FileName, Names, Section
from lesionflow.config.spectra import StepsConfig
from lesionflow.errors import suggestion
from lesionflow.features.rankings import RANKINGS
from lesionflow.images import SIZE
from lesionflow.recipe import Method, Search, Value, View

EVERY_COLUMN = 10**9  # the k of a search without a ranking, until it is cut to the cohort
MOST_CELLS = 1_000_000


def _one_of(known: Callable[[], Iterable[str]]) -> Any:
    def check(name: str) -> str:
        if name not in known():
            raise ValueError(f"unknown value {name!r}. {suggestion(name, known())}")
        return name

    return AfterValidator(check)


class MethodConfig(Section):
    """A key that is left out keeps the preset's value. A classifier's options and axes are keys too."""

    model_config = ConfigDict(extra="allow")

    preset: Annotated[str, _one_of(PRESETS.keys), Field(json_schema_extra={"enum": [*PRESETS]})] | None = None
    estimator: EstimatorName | None = None
    """In place of a preset: a scikit-learn classifier, such as sklearn.ensemble.RandomForestClassifier."""
    name: FileName
    """What the method is called in the results. Defaults to the name of the preset or the estimator."""
    features: Names | None = None
    """Names or patterns of the features that this method may use. Default: all."""
    without: Names | None = None
    """Names or patterns of features that this method may not use."""
    always: Names | None = None
    """Names or patterns of features that bypass the ranking and are always used."""
    spectra: StepsConfig | None = None
    """Its own steps for each spectrum. They follow those under the study's `spectra`."""
    scaling: Literal["standard", "robust", "centre"] | None = None
    """`robust` softens heavy tails before standardising. `centre` only centres: features keep their relative sizes."""
    harmonise_by: str | None = None
    """The column that names the site or scanner, whose effect ComBat removes. It is no feature."""
    max_correlation: float | None = Field(default=None, gt=0, lt=1)
    """Drop each feature that correlates more than this with one kept before it."""
    ranking: Annotated[str, _one_of(RANKINGS.keys), Field(json_schema_extra={"enum": [*RANKINGS]})] | None = None
    k: CountAxis | None = None
    """How many of the ranked columns to keep. Cut to the number there are."""
    classifier: Annotated[str, _one_of(built_in)] | None = None
    parameters: dict[str, Parameter] | None = None
    """The estimator's fixed parameters."""
    grid: dict[str, ParameterAxis] | None = None
    """The estimator's parameters to tune, each with its values."""
    metric: Literal["accuracy", "balanced_accuracy", "auc"] | None = None
    """What tuning maximises."""

    @classmethod
    def further_keys(cls) -> list[str]:
        return classifier_keys()

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, values: Any) -> Any:
        values = {"preset": values} if isinstance(values, str) else values
        if not isinstance(values, dict):
            return values
        preset, estimator = values.get("preset"), values.get("estimator")
        if (preset is None) == (estimator is None):
            raise ValueError("give either a `preset`, such as auto, or a scikit-learn `estimator`.")
        if values.get("name") is None:
            return values | {"name": str(estimator).rpartition(".")[2] if preset is None else preset}
        return values

    @model_validator(mode="after")
    def _resolves(self) -> Self:
        searches = self.resolve().searches
        if (cells := sum(search.size for search in searches)) > MOST_CELLS:
            raise ValueError(f"the grid has {cells:,} cells, and the limit is {MOST_CELLS:,}")
        if own := self.model_extra:  # typed, as the fields are, for the run's record
            for name in dict.fromkeys(search.classifier for search in searches):
                own |= typed_keys(class_of(name), own)
        return self

    def resolve(self, raw_spectra: bool = False) -> Method:
        """`raw_spectra`: the cohort is spectra for which the config names no step."""
        preset = ESTIMATOR_DEFAULTS if self.preset is None else PRESETS[self.preset]
        overrides = self.model_dump(exclude_none=True, exclude={"preset", "name", "metric", *(self.model_extra or ())})
        overrides |= self.model_extra or {}
        built = [_search(entry | overrides) for entry in preset.searches]
        for key in overrides:
            if not any(key in used for _, used in built):
                search = built[0][0]
                what = f"the {search.label.replace('_', ' ')} classifier with ranking {search.view.ranking!r}"
                misplaced = self.estimator and key in classifier_keys()
                remedy = ". An estimator's own keys go under `parameters` or `grid`." if misplaced else ""
                raise ValueError(f"{key!r} has no effect on {what}{remedy}")
        if raw_spectra and preset.on_raw_spectra and not overrides.keys() & {"classifier", "ranking", "k"}:
            preset = preset.on_raw_spectra
            built = [_search(entry | overrides) for entry in preset.searches]
        searches = [search for search, _ in built]
        distinct = tuple(search for i, search in enumerate(searches) if search not in searches[:i])
        return Method(distinct, self.metric or preset.metric, preset.best)


def size_baseline(feature_names: list[str]) -> list[MethodConfig]:
    """Size alone often does as well as all features, so the default methods of a study of images show it."""
    return [MethodConfig.model_validate("size_only")] if any(name.endswith(SIZE) for name in feature_names) else []


class _Resolved(NamedTuple):
    name: str
    classifier: Classifier
    values: list[tuple[Value, ...]]  # of each of its axes
    keys: set[str]  # those that bear on it


def _search(keys: dict[str, Any]) -> tuple[Search, set[str]]:
    """The search that these keys describe, and the keys that bear on it."""
    view = View.from_json({field.name: keys[field.name] for field in fields(View) if field.name in keys})
    view = replace(view, steps=json.dumps(keys["spectra"], sort_keys=True) if keys.get("spectra") else "")
    name, classifier, values, used = _estimator(keys) if "estimator" in keys else _built_in(keys)
    ranked = view.ranking != "none"
    search = Search(
        view,
        name,
        asdict(classifier),
        k=tuple(int(k) for k in expand(keys.get("k", DEFAULT_K))) if ranked else (EVERY_COLUMN,),
        axes=tuple(zip((axis.name for axis in classifier.axes), values, strict=True)),
        ladder=classifier.LADDER,
        label=classifier.label(name),
        family=keys.get("family", ""),
    )
    return search, {*used, "spectra", *asdict(view), *["k"] * ranked}


def _built_in(keys: dict[str, Any]) -> _Resolved:
    kind = class_of(keys["classifier"])
    own = typed_keys(kind, {axis.name: axis.default for axis in kind.AXES} | keys)
    classifier = kind(**{option.name: own[option.name] for option in fields(kind) if option.name in own})
    axes = [axis.name for axis in classifier.axes]
    used = {"classifier", *axes, *asdict(classifier)}
    return _Resolved(keys["classifier"], classifier, [own[axis] for axis in axes], used)


def _estimator(keys: dict[str, Any]) -> _Resolved:
    grid = keys.get("grid", {})
    options = estimator_options(keys["estimator"], keys.get("parameters", {}), grid)
    values = [grid[parameter] for parameter in options["tuned"]]
    return _Resolved(ESTIMATOR, class_of(ESTIMATOR)(**options), values, {"estimator", "parameters", "grid"})
