"""Weka's ARFF files."""

from collections.abc import Iterator
from pathlib import Path

import arff

from lesionflow.config.data import SourceConfig
from lesionflow.errors import InputError
from lesionflow.reading import limits
from lesionflow.reading.formats.text import TextFile
from lesionflow.reading.sheet import Expectation, Sheet, named, sheet_of_rows


def arff_sheet(path: Path, config: SourceConfig, expected: Expectation) -> Sheet:
    file = TextFile(path, config.encoding, expected.key)
    _check_size(file, expected)
    try:
        content = arff.load(_declarations_widened(file))
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"Cannot read {path.name} as ARFF: {error}") from None
    header = named(path.name, [name for name, _ in content["attributes"]])
    return sheet_of_rows(header, content["data"], expected.decimal)


def _declarations_widened(file: TextFile) -> Iterator[str]:
    """To Weka `integer` is any number, but the library would cut 2.5 to 2."""
    for line in file.lines():
        words = line.lower().split() if line.lstrip().startswith("@") else []
        whole = words[:1] == ["@attribute"] and words[-1] == "integer"
        yield line.rstrip()[: -len("integer")] + "numeric" if whole else line


def _check_size(file: TextFile, expected: Expectation) -> None:
    rows = columns = size = 0
    for line in file.lines():
        start = line.lstrip()[:1]
        columns += start == "@"
        rows += start not in ("", "@", "%")
        size += len(line)
        limits.check_file(file.path.name, rows, columns, expected.transposed)
        limits.check(file.path.name, rows * columns, limits.MOST_HELD_CELLS, "cells in an ARFF file")
        limits.check(file.path.name, size, limits.MOST_HELD_BYTES, "bytes in an ARFF file")
