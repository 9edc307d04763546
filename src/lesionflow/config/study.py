"""The whole config."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from lesionflow.cohort import TEST_SET
from lesionflow.config.data import DataConfig
from lesionflow.config.external import ExternalConfig, SetAsideConfig, with_inherited
from lesionflow.config.methods import MethodConfig
from lesionflow.config.presets import default_presets
from lesionflow.config.report import ReportChoice, ReportConfig
from lesionflow.config.reproducibility import ReproducibilityConfig
from lesionflow.config.section import FileName, Names, Section
from lesionflow.config.spectra import SpectraConfig
from lesionflow.splitting.design import Design

DEFAULT_REPEATS = {"holdout": 100, "kfold": 10, "leave_one_out": 1}
SCHEME_KEYS = {"holdout": {"repeats", "test_fraction"}, "kfold": {"repeats", "folds"}, "leave_one_out": {"pairs"}}


class RequiredSensitivity(Section):
    sensitivity: float = Field(gt=0, le=1)


class EvaluationConfig(Section):
    scheme: Literal["holdout", "kfold", "leave_one_out"] = "holdout"
    repeats: int | None = Field(default=None, ge=1, le=10_000)
    """How many hold-out splits (default 100) or rounds of k-fold (default 10)."""
    test_fraction: float = Field(default=0.3, gt=0, lt=1)
    """The share of each class's patients that a hold-out split tests."""
    folds: int = Field(default=10, ge=2, le=1000)
    """The k of k-fold."""
    pairs: int = Field(default=400, ge=1, le=100_000)
    """Under `leave_one_out`, how many sets with one patient of each class the results are taken over."""
    inner_folds: int = Field(default=10, ge=2, le=1000)
    """Folds for tuning. Lowered to the number of training patients in the smallest class."""
    hold_out_by: str | None = None
    """Leave out one value of this column at a time, such as a site, in place of the scheme. It is no feature."""
    subgroups: Names = Field(default=[])
    """Columns to break the results down by."""
    test_set: SetAsideConfig | None = None
    """Rows that are scored by the final models and used for nothing else, such as `{column: set, value: test}`."""
    patient_score: Literal["mean", "worst"] = "mean"
    """For the results by patient: the mean of their cases' scores, or the highest. `worst` needs two classes."""
    intervals: Literal["bootstrap", "quick"] = "bootstrap"
    """`bootstrap` redoes the whole procedure 1,000 times. `quick` costs nothing and is approximate, for exploring."""
    learning_curve: bool = False
    """Also train on fewer and on more patients, to see whether more would help."""
    permutations: int = Field(default=0, ge=0, le=100_000)
    """How many times to shuffle the labels and redo the whole nested procedure."""
    permutation_splits: int = Field(default=5, ge=1, le=1000)
    """Splits for each permutation."""
    importance: bool = True
    """Measure how much each method's held-out AUC rests on each feature."""
    operating_point: Literal["classifier", "youden"] | RequiredSensitivity = "classifier"
    """Where a score becomes a positive call. Any but the classifier's own cut-off is learnt on training rows."""

    @field_validator("operating_point", mode="before")
    @classmethod
    def _known_operating_point(cls, value: Any) -> Any:
        """pydantic would speak of one side of the union only."""
        if isinstance(value, dict):
            return RequiredSensitivity.model_validate(value)
        if value not in ("classifier", "youden"):
            raise ValueError(f"should be classifier, youden or {{sensitivity: 0.9}}, not {value!r}.")
        return value


class ExecutionConfig(Section):
    """How work is cut into jobs. It never changes a result."""

    pack_seconds: float | None = Field(default=None, gt=0)
    """Roughly how long a job should take. By default a few seconds locally and a minute or more on a cluster."""
    cluster_jobs: int | None = Field(default=None, ge=1)
    """Cut the work for a cluster that runs this many jobs at once. `lesionflow run` and the Slurm profile set it."""


class StudyConfig(Section):
    study: FileName
    """Results go to results/<study>/. Defaults to the config file's name."""
    seed: int = Field(default=0, ge=0)
    data: DataConfig
    spectra: SpectraConfig = SpectraConfig()
    reproducibility: ReproducibilityConfig | None = None
    """A second measurement of some cases. Features that disagree with it are dropped."""
    evaluation: EvaluationConfig = EvaluationConfig()
    methods: list[MethodConfig] = Field(
        default=[MethodConfig.model_validate(name) for name in default_presets()], min_length=1
    )
    """With `data.clinical`, the default is `auto` on the clinical variables, on the imaging features and on both."""
    primary: FileName | None = None
    """The method that was chosen as the main one before any result was seen. The report leads with it."""
    report: ReportChoice = True
    """With false, only tables and models are written. A block holds the report's settings."""
    external: list[ExternalConfig] = Field(default=[])
    """Other cohorts, on which the final models are scored."""
    execution: ExecutionConfig = ExecutionConfig()

    @model_validator(mode="before")
    @classmethod
    def _external_keys_from_data(cls, values: Any) -> Any:
        if isinstance(values, dict) and isinstance(values.get("external"), list):
            return values | {"external": [with_inherited(entry, values.get("data")) for entry in values["external"]]}
        return values

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        for kind, entries in ("methods", self.methods), ("external cohorts", self.external):
            names = [entry.name.casefold() for entry in entries]
            for entry in entries:
                if names.count(entry.name.casefold()) > 1:
                    raise ValueError(f"two {kind} are called {entry.name!r}. Give each its own `name`.")
        if any(entry.name == TEST_SET for entry in self.external):
            raise ValueError(f"an external cohort cannot be called {TEST_SET!r}. Give it another `name`.")
        return self

    @model_validator(mode="after")
    def _images_fit_the_rest(self) -> Self:
        if not self.data.images and any(entry.images for entry in self.external):
            raise ValueError("an external cohort can have `images` only if `data` has, to be measured in the same way.")
        if self.reproducibility and any(entry.min_icc for entry in self.data.images):
            raise ValueError("`reproducibility` and `min_icc` under `images` both give a second measurement. Keep one.")
        return self

    def design(self) -> Design:
        """Keys that the scheme does not read are left out, so that they cannot cause a rerun."""
        evaluation = self.evaluation
        if evaluation.hold_out_by:
            return Design(
                "hold_out_by", self.seed, 1, inner_folds=evaluation.inner_folds, hold_out_by=evaluation.hold_out_by
            )
        keys = evaluation.model_dump(include=SCHEME_KEYS[evaluation.scheme], exclude_none=True)
        keys.setdefault("repeats", DEFAULT_REPEATS[evaluation.scheme])
        return Design(evaluation.scheme, self.seed, inner_folds=evaluation.inner_folds, **keys)

    def report_options(self) -> ReportConfig | None:
        return ReportConfig() if self.report is True else self.report or None

    def subgroups(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.evaluation.hold_out_by, *self.evaluation.subgroups])))

    def not_features(self) -> list[str]:
        """The columns that name sites."""
        sites = [self.evaluation.hold_out_by, *(method.harmonise_by for method in self.methods)]
        return list(dict.fromkeys(filter(None, sites)))
