"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from lesionflow.errors import InputError
from lesionflow.reading import limits
from lesionflow.reading.numbers import Strings
from lesionflow.reading.sheet import Block, Expectation, Sheet, cell_text, named

BATCH_CELLS = 2_000_000


def parquet_sheet(path: Path, expected: Expectation) -> Sheet:
    try:
        file = pyarrow.parquet.ParquetFile(path)
    except (pa.ArrowException, OSError) as error:
        raise _unreadable(path, error) from None
    names, metadata = file.schema_arrow.names, file.metadata
    limits.check_file(path.name, metadata.num_rows, len(names), expected.transposed)
    unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    limits.check(path.name, unpacked, limits.MOST_UNPACKED_BYTES, "unpacked bytes")

    def blocks() -> Iterator[Block]:
        try:
            for batch in file.iter_batches(1 + BATCH_CELLS // len(names), use_threads=False):
                cells = pa.concat_arrays([_as_text(column, expected.decimal) for column in batch.columns])
                yield Block(cells.take(np.arange(len(cells)).reshape(len(names), -1).T.ravel()), len(names))
        except (pa.ArrowException, OSError) as error:
            raise _unreadable(path, error) from None

    header = named(path.name, ["" if name.startswith("__index_level_") else name for name in names])
    return Sheet(header, metadata.num_rows, blocks)


def _as_text(column: Any, decimal: str) -> Strings:
    """Numbers lose nothing: they are written with the digits that give the same value back."""
    if pa.types.is_nested(column.type):
        return pa.array([cell_text(value) for value in column.to_pylist()], pa.string())
    text = column.cast(pa.string())
    if decimal != "." and pa.types.is_floating(column.type):
        text = pc.replace_substring(text, ".", decimal)
    return text.fill_null("") if text.null_count else text


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"Cannot read {path.name} as Parquet: {error}")
