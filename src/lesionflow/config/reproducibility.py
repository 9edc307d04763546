"""`reproducibility`: a second measurement of some cases, and the agreement that a feature needs."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from lesionflow.config.data import DataConfig, OneOrMore, SourceConfig, Table, listed
from lesionflow.config.section import Names

INHERITED = {"layout", "id", "spectrum_columns"}


class ReproducibilityConfig(SourceConfig):
    """The same features of some of the same cases, from another reader or a rescan."""

    min_icc: float = Field(default=0.75, gt=0, lt=1)
    """A feature whose ICC among the training cases is below this is dropped."""
    id: OneOrMore | None = None
    """The column that names each case, if it is not named as `data.id` is."""
    features: Names | None = None
    """Names or patterns of the features that were measured twice. Default: all but clinical ones and categories."""
    tables: Annotated[list[Table], BeforeValidator(listed)] = Field(default=[])
    """The second measurement of the features in `data.tables`."""

    def as_data(self, study: DataConfig) -> DataConfig:
        own = self.model_dump(exclude={"min_icc", "features"}, exclude_none=True)
        return DataConfig.model_validate(study.model_dump(include=INHERITED) | own)
