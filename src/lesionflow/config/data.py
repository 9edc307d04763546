"""Where the cohort is and what its columns mean."""

import codecs
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lesionflow.config.section import Names, Section

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}.") from None
    return text


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"unknown encoding {name!r}. Usual ones are utf-8, utf-16 and cp1252.") from None
    return codecs.lookup(name).name


def _separator(text: str) -> str:
    separator = SEPARATORS.get(text, text)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise ValueError(f"should be one character, or comma, semicolon, tab or space, not {text!r}.")
    return separator


def _path_alone(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


Pattern = Annotated[str, AfterValidator(_pattern)]


class FileConfig(Section):
    """A file, and what to assume about it in place of what is detected."""

    path: str = Field(min_length=1)
    """The file. For the data also a folder, a pattern such as `spectra/*.txt`, or `example:NAME`."""
    sheet: str | None = None
    """The workbook's sheet, by name or by number from 1."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """Such as utf-8, cp1252 or shift_jis."""
    separator: Annotated[str, AfterValidator(_separator)] | None = None
    """One character, or `comma`, `semicolon`, `tab` or `space`."""
    header_row: int | None = Field(default=None, ge=0, le=1000)
    """The row with the column names, counted from 1. With 0 there is none, and they are column1, column2 and so on."""


class LabelsConfig(FileConfig):
    """A second table, with the labels."""

    key: str | None = None
    """Its column to join by, if that is not named as `data.id` or `data.group` is."""
    join: Literal["id", "group"] | None = None
    """Whether that column holds the ids of rows or of patients."""


class DataConfig(FileConfig):
    layout: Literal["rows", "columns", "files"] | None = None
    """What holds one case. By default a row, or a file if `path` is a folder."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other one is then a thousands separator."""
    spectra: bool | None = None
    """Whether the columns of a `rows` table are wavenumbers. By default, if most are named by ordered numbers."""
    spectrum_columns: tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=1)]] | None = None
    """Which columns of an instrument's file hold the wavenumber and the intensity, counted from 1."""
    label: str | None = None
    """The column with the diagnosis."""
    labels: Annotated[LabelsConfig, BeforeValidator(_path_alone, json_schema_input_type=str | LabelsConfig)] | None = (
        None
    )
    """A second table that holds the label column. It is joined by id or by patient."""
    label_from: Literal["id", "file", "sheet", "folder"] | None = None
    """In place of a label column: the case's id, or the name of its file, sheet or folder."""
    label_pattern: Pattern | None = None
    """A regular expression whose first bracket is the label. Without `label` or `label_from`, it reads the id."""
    positive: str | None = None
    """The class that sensitivity is about. Required with two classes."""
    classes: dict[str, Names] | Names | None = None
    """The labels that make up each class, or a list of those to keep. Rows with other labels are left out."""
    id: str | None = None
    """The column that names each row."""
    group: str | None = None
    """The column that names the patient. A patient's rows stay on one side of every split."""
    group_pattern: Pattern | None = None
    """A regular expression whose first bracket is the patient. It reads the `group` column, or else the id."""
    features: Names = Field(default=["*"])
    """Names or patterns of the columns that may be features."""
    exclude: Names = Field(default=[])
    """Names or patterns of columns that are not features."""
    categorical: Names = Field(default=[])
    """Names or patterns of columns that are categories although they hold numbers."""
    keep: Names = Field(default=[])
    """Names or patterns of columns to use although they look like bookkeeping, ids or the label recoded."""
    independent_rows: bool = False
    """Each row is another patient, even if a column looks like a patient id with repeats."""
    split_identical_rows: bool = False
    """Let rows with identical features fall on different sides of a split."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.label and self.label_from:
            raise ValueError("`label` and `label_from` both say where the label is. Keep one.")
        if self.layout in ("columns", "files") and self.spectra is False:
            raise ValueError(f"layout {self.layout!r} is for spectra, so `spectra` cannot be false.")
        return self

    def members(self) -> dict[str, list[str]]:
        """`classes`, in its longer form."""
        return {name: [name] for name in self.classes} if isinstance(self.classes, list) else self.classes or {}
