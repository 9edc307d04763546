"""Sheets with a row a feature, such as 3D Slicer's, turned so that a row is a case."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from lesionflow.errors import InputError
from lesionflow.reading import limits
from lesionflow.reading.sheet import BLOCK_CELLS, Block, Sheet, named, sheet_of_rows
from lesionflow.reading.spelling import Header, is_number, tidy

SLICER_MARK = "Feature Name"  # after the image type and the feature class


def is_slicer_table(header: Header) -> bool:
    return SLICER_MARK in header and "Feature Class" in header


def turned(sheet: Sheet) -> tuple[list[str], Sheet]:
    """The cases' names, and their features. The leading columns of words make up a feature's name."""
    header = sheet.header
    limits.check(
        header.source, sheet.most_rows * len(header.names), limits.MOST_HELD_CELLS, "cells with a row a feature"
    )
    whole = Block(pa.concat_arrays([block.cells for block in sheet.blocks()]), len(header.names))

    def column(place: int) -> list[str]:
        return [tidy(cell) for cell in whole.take([place]).to_pylist()]

    def names(places: range) -> list[str]:
        return ["_".join(filter(None, parts)) for parts in zip(*map(column, places), strict=True)]

    if is_slicer_table(header):
        first = header.find(SLICER_MARK) + 1
        if header.names[0] == "Label" and header.names[first:] == ["Value"]:  # earlier versions: a row a value
            return _gathered(header.source, column(0), names(range(1, first)), column(first))
    else:
        first = next((place for place in range(1, whole.width) if any(map(is_number, column(place)))), whole.width)
    cases = [
        place
        for place in range(first, whole.width)
        if header.names[place] != f"column{place + 1}" or any(column(place))
    ]
    if not cases:
        raise InputError(f"{header.source} has no column of numbers beside its features' names. Check data.layout.")

    def blocks() -> Iterator[Block]:
        for some in np.array_split(cases, min(len(cases), 1 + len(whole.cells) // BLOCK_CELLS)):
            yield Block(whole.cells.take((some[:, None] + whole.width * np.arange(whole.rows)).ravel()), whole.rows)

    return [header.names[place] for place in cases], Sheet(
        named(header.source, names(range(first))), len(cases), blocks
    )


def _gathered(source: str, cases: list[str], features: list[str], values: list[str]) -> tuple[list[str], Sheet]:
    cells: dict[str, dict[str, str]] = {case: {} for case in cases}
    for case, feature, value in zip(cases, features, values, strict=True):
        if cells[case].setdefault(feature, value) != value:
            raise InputError(f"{source} has two values of {feature!r} for {case!r}. Give each segment its own name.")
    names = list(dict.fromkeys(features))
    rows = [[case.get(name, "") for name in names] for case in cells.values()]
    return list(cells), sheet_of_rows(named(source, names), rows)
