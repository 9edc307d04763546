"""What the page is made of."""

from collections.abc import Sequence
from typing import NamedTuple


class Table(NamedTuple):
    caption: str
    header: Sequence[str]
    lines: Sequence[Sequence[str]]
    labels: int = 1  # how many columns name a line; the rest are figures
    note: str = ""


class Picture(NamedTuple):
    name: str  # of its files
    caption: str
    svg: bytes
    png: bytes
    wide: bool


class Section(NamedTuple):
    title: str
    paragraphs: Sequence[str] = ()
    tables: Sequence[Table] = ()
    pictures: Sequence[Picture] = ()
    remarks: Sequence[str] = ()
