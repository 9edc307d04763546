"""Opening a file of any format as sheets. Only the library for that format is imported."""

from pathlib import Path

from lesionflow.config.data import SourceConfig
from lesionflow.errors import InputError
from lesionflow.reading.sheet import Expectation, Sheet
from lesionflow.reading.sources import PARQUET, is_workbook


def open_sheets(path: Path, config: SourceConfig, expected: Expectation) -> list[Sheet]:
    """One sheet, unless every sheet of a workbook is expected."""
    if is_workbook(path):
        from lesionflow.reading.formats.workbook import workbook_sheets

        return workbook_sheets(path, config, expected)
    if config.sheet:
        raise InputError(f"{expected.key}: {path.name} is not a workbook, so it has no sheets.")
    if path.suffix.lower() in PARQUET:
        from lesionflow.reading.formats.parquet import parquet_sheet

        return [parquet_sheet(path, expected)]
    if ".arff" in map(str.lower, path.suffixes):
        from lesionflow.reading.formats.weka import arff_sheet

        return [arff_sheet(path, config, expected)]
    from lesionflow.reading.formats.delimited import delimited_sheet

    return [delimited_sheet(path, config, expected)]
