"""Where the cohort is and what its columns mean."""

import codecs
import re
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from lesionflow.config.images import ImagesConfig, named_apart
from lesionflow.config.section import Names, Section

EXAMPLE = "example:"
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
    return {"path": value} if isinstance(value, str | PurePath) else value


def _one_or_more(value: Any) -> Any:
    """pydantic would speak of one side of the union only."""
    items = [str(item) if isinstance(item, PurePath) else item for item in listed(value)]
    if not items or not all(isinstance(item, str | int | float) and item != "" for item in items):
        raise ValueError(f"should be a name or a list of names, not {value!r}.")
    return str(items[0]) if len(items) == 1 else [str(item) for item in items]


def listed(value: Any) -> list[Any]:
    """A setting that may be absent, single or a list, as a list."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


Pattern = Annotated[str, AfterValidator(_pattern)]
OneOrMore = Annotated[str | list[str], BeforeValidator(_one_or_more)]


class SourceConfig(Section):
    """Files, and what to assume about them in place of what is detected."""

    path: OneOrMore
    """A file, a folder, a pattern such as `spectra/*.txt`, a list of those, or `example:NAME`."""
    sheet: str | None = None
    """The workbook's sheet, by name or by number from 1."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """Such as utf-8, cp1252 or shift_jis."""
    separator: Annotated[str, AfterValidator(_separator)] | None = None
    """One character, or `comma`, `semicolon`, `tab` or `space`."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other one is then a thousands separator."""
    header_row: int | None = Field(default=None, ge=0, le=1000)
    """The row with the column names, counted from 1. With 0 there is none, and they are column1, column2 and so on."""
    layout: Literal["rows", "columns", "files"] | None = None
    """What holds one case: a row, a column, or an instrument's file with one spectrum or a map."""
    spectra: bool | None = None
    """Whether the columns of a `rows` table are wavenumbers. By default, if most are named by ordered numbers."""
    spectrum_columns: tuple[Annotated[int, Field(ge=1)], Annotated[int, Field(ge=1)]] | None = None
    """Which columns of an instrument's file hold the wavenumber and the intensity, counted from 1."""
    block: str | None = None
    """Which block of an OPUS file to read, such as `a` (absorbance) or `sm` (single channel). Default: the result."""

    @model_validator(mode="after")
    def _files_are_spectra(self) -> Self:
        if self.layout == "files" and self.spectra is False:
            raise ValueError("layout 'files' is for spectra, so `spectra` cannot be false.")
        return self

    @property
    def where(self) -> str:
        return ", ".join(listed(self.path))

    @property
    def example(self) -> str | None:
        return self.where.removeprefix(EXAMPLE) if self.where.startswith(EXAMPLE) else None


class TableConfig(SourceConfig):
    """A further table about the same cases."""

    name: str | None = Field(default=None, pattern=r"^\w[\w .+-]*$")
    """Put before its columns' names: with T2, `volume` becomes `T2_volume`."""
    key: OneOrMore | None = None
    """Its column to join by, if that is not named as `data.id` or `data.group` is."""
    join: OneOrMore | None = None
    """What the key is compared with: `id`, `group`, or a column of the data."""
    optional: bool = False
    """Keep the cases that it lacks, with its features as missing values."""


class IdentityConfig(Section):
    """Who each row is."""

    id: OneOrMore | None = None
    """The column that names each row, or several that do so together."""
    group: str | None = None
    """The column that names the patient, or `file`, `sheet` or `folder`. A patient stays on one side of every split."""
    group_pattern: Pattern | None = None
    """A regular expression whose first bracket is the patient. It reads the `group` column, or else the id."""
    independent_rows: bool = False
    """Each row is another patient. A study needs this, `group` or `group_pattern`."""
    same_patients: bool | None = None
    """With several files: whether a patient code that is in more than one of them is one and the same patient."""
    split_identical_rows: bool = False
    """Let rows with identical features fall on different sides of a split."""

    @model_validator(mode="after")
    def _patients_to_share(self) -> Self:
        if self.same_patients and not self.grouped:
            raise ValueError("`same_patients: true` needs `group`, the column that names the patient.")
        return self

    @property
    def grouped(self) -> bool:
        return bool(self.group or self.group_pattern)


class LabelConfig(Section):
    """What each row's diagnosis is."""

    label: str | None = None
    """The column with the diagnosis."""
    label_from: Literal["id", "file", "sheet", "folder"] | None = None
    """In place of a label column: the case's id, or the name of its file, sheet or folder."""
    label_pattern: Pattern | None = None
    """A regular expression whose first bracket is the label. Without `label` or `label_from`, it reads the id."""
    blank_label: str | None = None
    """The class that an empty label stands for, where only the other class is ticked."""
    positive: str | None = None
    """The class that sensitivity is about. Required with two classes."""
    classes: dict[str, Names] | Names | None = None
    """The labels that make up each class, or a list of those to keep. Rows with other labels are left out."""

    @model_validator(mode="after")
    def _one_label(self) -> Self:
        if self.label and self.label_from:
            raise ValueError("`label` and `label_from` both say where the label is. Keep one.")
        return self

    def members(self) -> dict[str, list[str]]:
        """`classes`, in its longer form."""
        return {name: [name] for name in self.classes} if isinstance(self.classes, list) else self.classes or {}


Images = Annotated[
    list[ImagesConfig],
    BeforeValidator(listed, json_schema_input_type=ImagesConfig | list[ImagesConfig]),
    AfterValidator(named_apart),
]


class PredictorConfig(Section):
    """What the models may learn from."""

    images: Images = Field(default=[])
    """The columns that name each case's image and mask, to take features from. A list has several sequences."""
    features: Names | None = None
    """Names or patterns of the columns that are features. "*" is every column that can be one."""
    clinical: Names = Field(default=[])
    """Names or patterns of the predictors that are not imaging features, such as age. From any of the tables."""
    exclude: Names = Field(default=[])
    """Names or patterns of columns that are not predictors."""
    categorical: Names = Field(default=[])
    """Names or patterns of columns that are categories although they hold numbers."""
    keep: Names = Field(default=[])
    """Names or patterns of columns to use although they look like bookkeeping, ids or a leak of the label."""
    most_missing: float = Field(default=0.5, gt=0, le=1)
    """A case that lacks a larger share of a table's features, and five or more, is left out."""

    @property
    def image_columns(self) -> list[str]:
        return list(dict.fromkeys(name for entry in self.images for name in entry.columns))


Table = Annotated[TableConfig, BeforeValidator(_path_alone, json_schema_input_type=str | TableConfig)]


class DataConfig(PredictorConfig, LabelConfig, IdentityConfig, SourceConfig):
    """Each step of reading takes only its own part of these settings."""

    labels: Table | None = None
    """A second table that holds the label. It gives no predictors but those in `clinical`."""
    tables: Annotated[list[Table], BeforeValidator(listed)] = Field(default=[])
    """More columns for the same cases, such as other sequences or a clinical spreadsheet."""

    @property
    def further(self) -> list[TableConfig]:
        return [*self.tables, *filter(None, [self.labels])]
