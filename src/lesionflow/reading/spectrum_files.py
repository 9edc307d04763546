"""The layout `files`: each file is an instrument's, with one spectrum or a map of them."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lesionflow.config.data import SourceConfig
from lesionflow.errors import InputError, counted, listing
from lesionflow.reading import limits
from lesionflow.reading.account import Account
from lesionflow.reading.formats.instrument import read_instrument
from lesionflow.reading.formats.traces import WAVENUMBERS, Traces
from lesionflow.reading.grid import ascending
from lesionflow.reading.records import Records
from lesionflow.reading.sources import TABLES, TEXT, UNREADABLE, distinct_names, is_opus, passed_over, stem
from lesionflow.reading.spelling import Header
from lesionflow.reading.table import Table


def from_files(source: SourceConfig, files: Sequence[Path], account: Account) -> Records:
    paths = [path.absolute() for path in files if path.suffix.lower() in TEXT or path.suffix.lower() not in TABLES]
    if not paths:
        raise InputError(f"data.layout: {source.where} is a table, not a folder of spectra.")
    others = sorted({path.absolute() for path in [*files, *passed_over(source)]} - set(paths))
    root = os.path.commonpath([path.parent for path in [*paths, *others]])
    names = {path: path.relative_to(root).as_posix() for path in [*paths, *others]}
    readable = {_without_format(path) for path in paths if path.suffix.lower() not in UNREADABLE}
    exported = {path for path in paths if path.suffix.lower() in UNREADABLE and path.with_suffix("") in readable}
    read, cells = dict[Path, list[Traces]](), 0
    for path in (path for path in paths if path not in exported):
        if traces := read_instrument(path, source):
            read[path], cells = traces, cells + sum(part.values.size for part in traces)
            limits.check(source.where, cells, limits.MOST_CELLS, "cells")
    if not read:
        raise InputError(
            f"No file in {source.where} holds a wavenumber column and an intensity column. "
            "If they are tables of several cases, set data.layout to rows or columns."
        )
    _refuse_copies(list(read), names)
    _check_units({names[path]: traces for path, traces in read.items()}, account)
    account.leave_out("file", [names[p] for p in paths if p not in read and p not in exported], "no spectrum in it")
    account.leave_out("file", sorted(names[path] for path in exported), "its export is read in its place")
    remedy = "If they are spectra as text, give them in data.path by a pattern, such as `scans/*.abc`."
    account.leave_out("file", [names[path] for path in others], "not a known format of spectra", remedy)

    counts = [sum(len(part.values) for part in traces) for traces in read.values()]

    def for_each_spectrum(by_file: Sequence[str]) -> list[str]:
        return [value for value, count in zip(by_file, counts, strict=True) for _ in range(count)]

    origins = {"file": [stem(path.name) for path in read], "folder": [path.parent.name for path in read]}
    return Records(
        Table(Header(source.where, []), np.empty((sum(counts), 0))),
        [ascending(names[path], part.axis, part.values) for path, traces in read.items() for part in traces],
        for_each_spectrum(distinct_names(list(read))),
        origins={kind: for_each_spectrum(values) for kind, values in origins.items()},
        parts=[""] * sum(counts),
        in_file=[number + (count > 1) for count in counts for number in range(count)] if max(counts) > 1 else [],
    )


def _without_format(path: Path) -> Path:
    """OPUS counts repeated measurements in the extension, so there it is a part of the name."""
    return path.with_name(stem(path.name))


def _refuse_copies(paths: Sequence[Path], names: dict[Path, str]) -> None:
    """A measurement and its export differ in their last digits, so they would not be found as identical rows."""
    counts = Counter(map(_without_format, paths))
    for path in paths:
        own = _without_format(path)
        if counts[own] > 1 or (is_opus(path) and counts[path.with_suffix("")]):
            twins = [names[other] for other in paths if _without_format(other) in (own, path.with_suffix(""))]
            raise InputError(
                f"{listing(twins)} look like one measurement in several formats, which would be counted twice. "
                f"Choose one format in data.path, as in `{path.parent.name}/*{path.suffix}`, or rename the files."
            )


def _check_units(files: dict[str, list[Traces]], account: Account) -> None:
    units = {part.unit: name for name, traces in files.items() for part in traces if part.unit}
    quantities = {part.quantity: name for name, traces in files.items() for part in traces if part.quantity}
    for found in units, quantities:
        if len(found) > 1:
            which = " and ".join(f"{name} is in {kind}" for kind, name in found.items())
            raise InputError(f"The spectra cannot be compared: {which}. Export them alike; for OPUS, set data.block.")
    if quantities:
        account.note(f"The files hold {next(iter(quantities))}.")
    if units.keys() - {WAVENUMBERS}:
        account.cautions.append(
            f"The axis of {counted(len(files), 'file')} is in {next(iter(units))}, and was not converted. "
            "Read that unit wherever the results say wavenumber or cm⁻¹."
        )
