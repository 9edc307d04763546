"""The one way to read an instrument's file: all of its spectra, or an error that names it."""

from itertools import groupby, islice
from pathlib import Path

import numpy as np

from lesionflow.config.data import SourceConfig
from lesionflow.errors import InputError
from lesionflow.reading.formats import binary
from lesionflow.reading.formats.exports import is_export, read_export
from lesionflow.reading.formats.jcamp_dx import read_jcamp
from lesionflow.reading.formats.text import TextFile
from lesionflow.reading.formats.traces import Traces
from lesionflow.reading.grid import check_axis
from lesionflow.reading.sources import JCAMP, OMNIC, TEXT, UNREADABLE, is_instrument_file, is_opus

HEAD_LINES = 200


def read_instrument(path: Path, source: SourceConfig) -> list[Traces]:
    """Nothing if it is text with no spectrum in it."""
    try:
        traces = _read(path, source)
    except InputError:
        raise
    except Exception as error:  # each library fails on a damaged file in ways of its own
        raise InputError(
            f"Cannot read {path.name}: it is damaged, or not what its name says. "
            f"Copy or export it again, or move it out of the data. ({str(error).strip() or 'It ends early'})"
        ) from None
    for part in traces:
        if not part.values.size or part.values.shape[1:] != part.axis.shape:
            raise InputError(f"{path.name} lacks the intensities for its wavenumbers. Copy or export it again.")
        check_axis(path.name, part.axis)
    runs = (list(run) for _, run in groupby(traces, lambda part: (part.axis.tobytes(), part.unit, part.quantity)))
    return [run[0]._replace(values=np.vstack([part.values for part in run])) for run in runs]


def is_makers_file(path: Path, source: SourceConfig) -> bool:
    """Whether its name or its first lines show that an instrument wrote it."""
    if is_instrument_file(path) or path.suffix.lower() not in TEXT:
        return is_instrument_file(path)
    try:
        head = list(islice(TextFile(path, source.encoding, "data").lines(), HEAD_LINES))
    except InputError:
        return False
    return _is_jcamp(head) or is_export(head)


def _read(path: Path, source: SourceConfig) -> list[Traces]:
    suffix = path.suffix.lower()
    if suffix in UNREADABLE:
        raise InputError(
            f"{path.name} is a file of {UNREADABLE[suffix]}, which cannot be read. Export it as text, SPC or JCAMP-DX."
        )
    if suffix == ".wdf":
        return binary.read_wdf(path)
    if suffix == ".spc":
        return binary.read_spc(path)
    if suffix in OMNIC:
        return binary.read_omnic(path)
    if is_opus(path):
        return binary.read_opus(path, source.block)
    lines = list(TextFile(path, source.encoding or ("latin-1" if suffix in JCAMP else None), "data").lines())
    if suffix in JCAMP or _is_jcamp(lines[:HEAD_LINES]):
        return read_jcamp(path.name, lines)
    return read_export(path.name, lines, source)


def _is_jcamp(head: list[str]) -> bool:
    return any(line.upper().startswith(("##XYDATA", "##XYPOINTS", "##NTUPLES", "##PEAK TABLE")) for line in head)
