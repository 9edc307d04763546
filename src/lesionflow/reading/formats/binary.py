"""The files that Renishaw's WiRE, Bruker's OPUS, Thermo's OMNIC and GRAMS write, each through its library."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from lesionflow.errors import InputError, listing
from lesionflow.reading import limits
from lesionflow.reading.formats.traces import WAVENUMBERS, Traces, quantity_of

OPUS_RESULTS = ("a", "atr", "ra", "t", "r", "logr", "km", "pas", "e", "sm")  # the finished spectrum first
SPC_OLD_FORMAT = b"\x4d"


def read_wdf(path: Path) -> list[Traces]:
    from wdf import Wdf, WdfFlags

    with Wdf(str(path)) as file:
        header = file.hdr
        limits.check(path.name, header.ncollected * header.npoints, limits.MOST_CELLS, "cells")
        if header.flags & WdfFlags.Multitrack or header.npoints != header.xlistcount:
            raise InputError(f"{path.name} holds an image or several tracks. Export its spectra from WiRE as text.")
        if not _blocks_are_whole(file, path.stat().st_size):
            raise EOFError("it ends early")
        axis = file.xlist()
        values = np.array([np.array(spectrum, np.float32) for spectrum in file])  # those that were collected
    return [Traces(np.array(axis), values, {"RamanShift": WAVENUMBERS, "Nanometre": "nm"}.get(axis.units.name, ""))]


def _blocks_are_whole(file: Any, size: int) -> bool:
    """The library would search for ever among blocks of no length."""
    from wdf import WdfBlock

    position = 0
    while position < size:
        file.fd.seek(position)
        if not (length := WdfBlock.fromstream(file.fd).size):
            return False
        position += length
    return position == size


def read_spc(path: Path) -> list[Traces]:
    from spc_io import SpcRaw  # its higher level would sort the spectra

    logging.getLogger("spc_io").setLevel(logging.ERROR)  # it remarks on padding
    with path.open("rb") as stream:
        if stream.read(2)[1:] == SPC_OLD_FORMAT:
            raise InputError(f"{path.name} is in the old SPC format. Save it again in the new one, or as text.")
        stream.seek(0)
        file = SpcRaw.from_bytes_io(stream)
    header = file.main_header
    unit = {"XWAVEN": WAVENUMBERS, "XRAMANS": WAVENUMBERS, "XNMETR": "nm", "XUMETR": "µm"}.get(str(header.fxtype), "")
    shared = file.xarray if header.ftflgs.TXVALS else np.linspace(header.ffirst, header.flast, header.fnpts)
    traces = []
    for spectrum in file.subs:
        if not header.ftflgs.TMULTI:  # the format then takes the exponent from the main header, and the library not
            spectrum.header.subexp = header.fexp
        axis = spectrum.xarray if header.ftflgs.TXYXYS else shared
        values = np.array(spectrum.yarray, float)[None]
        traces.append(Traces(np.array(axis, float), values, unit, quantity_of(str(header.fytype)[1:])))
    return traces


def read_opus(path: Path, block: str | None) -> list[Traces]:
    import brukeropus

    file = brukeropus.read_opus(str(path))
    if _ends_early(file, path):
        raise EOFError("it ends early")
    held = [*file.series_keys, *file.data_keys]
    key = next((key for key in ([block.lower()] if block else OPUS_RESULTS) if key in held), None)
    if key is None:
        offered = listing((f"{key} ({getattr(file, key).label})" for key in held), 20) or "none"
        raise InputError(
            f"{path.name} has no {block or 'spectrum'} block. Set data.block to one of its own: {offered}."
        )
    data = getattr(file, key)
    unit = {"WN": WAVENUMBERS, "MI": "µm"}.get(data.params.dxu, "")
    return [Traces(data.x, np.atleast_2d(data.y), unit, quantity_of(data.label) or data.label.lower())]


def _ends_early(file: Any, path: Path) -> bool:
    return any(entry["start"] + entry["size"] > path.stat().st_size for entry in file.directory.toc)


def read_omnic(path: Path) -> list[Traces]:
    from spectrochempy_omnic import OMNICReader

    file = OMNICReader(path.read_bytes(), suffix=path.suffix.lower())
    if file.x_units is None:
        raise InputError(f"{path.name} holds an interferogram. Save the spectrum from OMNIC.")
    unit = {"cm^-1": WAVENUMBERS, "nm": "nm", "um": "µm"}.get(file.x_units, "")
    return [Traces(file.x, file.data, unit, quantity_of(file.title))]
