"""The cases that the final models are scored on: an entry of `external`, and a fixed test set."""

from pathlib import PurePath
from typing import Any

from lesionflow.config.data import DataConfig, OneOrMore, listed
from lesionflow.config.section import Section

INHERITED = ("layout", "id", "group", "group_pattern", "classes", "spectrum_columns", "block", "images")
LABEL_KEYS = ("label", "label_from", "label_pattern", "blank_label")


class ExternalConfig(DataConfig):
    """The keys of `data`. Those that say what columns mean default to the training cohort's; `null` unsets one."""

    name: str
    """What the cohort is called in the results. Defaults to its file's name."""
    separate_patient_ids: bool = False
    """The cohorts number their patients separately, so that a shared id is not a shared patient."""
    allow_identical_rows: bool = False
    """Rows with the features of a training row are other patients all the same."""


class SetAsideConfig(Section):
    """Rows of the data that are scored by the final models and used for nothing else."""

    column: str
    """The column that tells them from the training rows, or `file`, `sheet` or `folder`. It is no feature."""
    value: OneOrMore
    """What they have in that column, or a list of such values."""
    allow_identical_rows: bool = False
    """Rows with the features of a training row are other patients all the same."""


def with_inherited(entry: Any, data: Any) -> Any:
    entry = {"path": entry} if isinstance(entry, str) else entry
    if not (isinstance(entry, dict) and isinstance(data, dict)):
        return entry
    keys = INHERITED if entry.keys() & {"label", "label_from"} else INHERITED + LABEL_KEYS
    name = PurePath(str(next(iter(listed(entry.get("path"))), ""))).name.partition(".")[0]
    return {key: data[key] for key in keys if key in data} | {"name": name} | entry
