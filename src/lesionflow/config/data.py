"""Where the cohort is and what its columns mean."""

from pydantic import Field

from lesionflow.config.section import Names, Section


class DataConfig(Section):
    path: str
    """The table. A relative path starts at the working directory."""
    label: str
    """The column with the diagnosis."""
    positive: str | None = None
    """The class that sensitivity is about. Required with two classes."""
    id: str | None = None
    """The column that names each row."""
    group: str | None = None
    """The column that names the patient. A patient's rows stay on one side of every split."""
    exclude: Names = Field(default=[])
    """Names or patterns of columns that are not features."""
