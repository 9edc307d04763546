"""How much is read. Each limit is checked before the memory is spent."""

from lesionflow.errors import InputError

MOST_CASES = 20_000
MOST_FEATURES = 100_000
MOST_CELLS = 100_000_000
MOST_BYTES = 2_000_000_000  # of the files as they are stored
MOST_UNPACKED_BYTES = 1_000_000_000
MOST_HELD_BYTES = 250_000_000  # of a workbook or an ARFF file, which their libraries hold whole
MOST_HELD_CELLS = 10_000_000
MOST_TEXT_CELLS = 4_000_000
SPARE = 100  # rows or columns of a file that are not cases or features: titles, ids, bookkeeping


def check_cohort(source: str, cases: int, features: int, spare: int = 0) -> None:
    check(source, cases, MOST_CASES, "cases", spare)
    check(source, features, MOST_FEATURES, "features", spare)
    check(source, max(cases - spare, 0) * max(features - spare, 0), MOST_CELLS, "cells")


def check_file(source: str, rows: int, columns: int, transposed: bool) -> None:
    check_cohort(source, *((columns, rows) if transposed else (rows, columns)), SPARE)


def check(source: str, count: int, limit: int, what: str, spare: int = 0) -> None:
    if count > limit + spare:
        raise InputError(f"{source} is too large: the limit is {limit:,} {what}, and it has more. Use a part of it.")
