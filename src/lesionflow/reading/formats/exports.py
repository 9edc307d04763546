"""Instruments' text exports: numbers, with anything above and below them.

two columns               a wavenumber and an intensity; if the axis starts again, so does a spectrum
a column a spectrum       WITec; B&W Tek, among other columns
a row a spectrum          Horiba: the axis on top, and stage positions or times in front
a row a point of a map    Renishaw: stage positions or times, then the wavenumber and the intensity
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa

from lesionflow.arrays import Array
from lesionflow.config.data import SourceConfig
from lesionflow.errors import InputError
from lesionflow.reading import limits
from lesionflow.reading.column_names import is_axis, is_counting
from lesionflow.reading.formats.delimited import SEPARATORS, detect_separator, split_lines
from lesionflow.reading.formats.traces import WAVENUMBERS, Traces
from lesionflow.reading.heading import SHORTEST_AXIS
from lesionflow.reading.numbers import notation_of, parse
from lesionflow.reading.spelling import is_number, is_word

SAMPLE_LINES = 20
WIDEST_SPECTRUM_FILE = 12  # columns: more are not one spectrum with its darks and references
TRUEMATCH = "[SpectrumHeader]"
_STARTS_WITH_NUMBER = re.compile(r'[\s",;|]*[-+\u2212]?\.?\d')
_MAKERS_MARK = re.compile(
    r"\[WITEC_TRUEMATCH|//Exported ASCII|X-Axis\W|Pixel\W.*Raman Shift\W.*Dark Subtracted|(#\w+\s+)*#Wave\s+#Intensity"
    r"|#Acq\. time|\t{1,3}(-?\d[\d.,]*\t){8}"
)


def is_export(first_lines: Iterable[str]) -> bool:
    return any(map(_MAKERS_MARK.match, first_lines))


def read_export(name: str, lines: Sequence[str], source: SourceConfig) -> list[Traces]:
    """Nothing if the file holds no spectrum."""
    starts = [number for number, line in enumerate(lines) if line.startswith(TRUEMATCH)]
    traces = []
    for start, end in pairwise([*(starts or [source.header_row or 0]), len(lines)]):
        body = _body(name, lines, start, end, source)
        found = _traces(body, source) if body else []
        stated = dict(re.findall(r"(SpectrumSize|XDataKind) = (\S+)", "".join(lines[start:end]) if starts else ""))
        if "SpectrumSize" in stated and [len(part.axis) for part in found] != [int(stated["SpectrumSize"])]:
            raise EOFError(f"the spectrum at line {start + 1} does not have its {stated['SpectrumSize']} points")
        unit = {"nm": "nm", "1/cm": WAVENUMBERS}.get(stated.get("XDataKind", ""), "")
        traces += [part._replace(unit=unit) for part in found]
    return traces


@dataclass(frozen=True)
class _Body:
    """The rows from the first with two numbers to the last."""

    name: str
    above: list[list[str]]
    rows: list[list[str]]
    lines: list[int]  # of the rows, counted from 1
    decimal: str | None

    def numbers(self, columns: Sequence[int], rows: Sequence[int] | None = None) -> Array:
        rows = range(len(self.rows)) if rows is None else rows
        chosen, width = [self.rows[row] for row in rows], max(columns) + 1
        for row, cells in zip(rows, chosen, strict=True):
            if len(cells) < width:
                raise self.bad_line(row)
        cells = pa.array([row[column].strip() for row in chosen for column in columns], pa.string())
        values, unread = parse(cells, notation_of(cells, self.decimal, self.name))
        if unread.any():
            place = int(unread.argmax())
            row = rows[place // len(columns)]
            if is_word(cells[place].as_py()):
                raise self.bad_line(row)
            raise InputError(f"{self.name}, line {self.lines[row]}: cannot read {cells[place]}. Set data.decimal.")
        return values.reshape(len(chosen), len(columns))

    def bad_line(self, row: int) -> InputError:
        return InputError(
            f"{self.name}, line {self.lines[row]}: {' '.join(self.rows[row])[:40]!r} lacks a number that the other "
            "lines have. Correct it or, if the spectrum starts below it, set data.header_row."
        )


def _body(name: str, lines: Sequence[str], start: int, end: int, source: SourceConfig) -> _Body | None:
    filled = [number for number in range(start, end) if lines[number].strip(SEPARATORS + ' "\n\x1a')]
    numeric = [number for number in filled if _STARTS_WITH_NUMBER.match(lines[number])]
    if len(numeric) < 2:
        return None
    sample = [lines[number].strip() for number in numeric[len(numeric) // 2 :][:SAMPLE_LINES]]
    separator = source.separator or detect_separator(sample, SEPARATORS + " ")

    def split(numbers: Iterable[int]) -> list[list[str]]:
        texts = (lines[number].rstrip().removeprefix("#") for number in numbers)
        if separator == "\t":  # columns are also lined up with two tabs; at the start, those are empty cells
            texts = (re.sub(r"^([^\t]+)\t+(?=[^\t]+$)", "\\1\t", text) if "\t\t" in text else text for text in texts)
        return [row for row, _ in split_lines(name, texts, separator)]

    def is_point(number: int) -> bool:
        row = split([number])[0]
        no_intensity = len(row) == 2 and is_number(row[0]) and not is_word(row[1])
        return sum(map(is_number, row)) >= 2 or no_intensity

    if source.spectrum_columns:  # a column of names may stand in front
        numeric = [number for number in filled if not lines[number].startswith("#")]
    first, last = (next(filter(is_point, numbers), None) for numbers in (numeric, reversed(numeric)))
    if first is None or last is None or first == last:
        return None
    inside = [number for number in filled if first <= number <= last and not lines[number].startswith("#")]
    before, after = [n for n in filled if n < first][-1:], [n for n in filled if n > last][:1]
    for number in (n for n in before + after if not lines[n].startswith("#")):
        cells = split([number])[0]
        lacks_axis = len(cells) > 1 and is_number(cells[-1]) and not any(map(is_word, cells))
        if lacks_axis or (number > last and len(cells) == 1 and is_number(cells[0])):  # or the file was cut short
            raise _Body(name, [], [cells], [number + 1], None).bad_line(0)
    if len(rows := split(inside)) != len(inside):
        raise InputError(f"{name} opens a quotation mark that it does not close.")
    limits.check(name, sum(map(len, rows)), limits.MOST_CELLS, "cells")
    above = [split([number])[0] for number in islice((n for n in reversed(filled) if n < first), 3)]
    return _Body(name, above, rows, [number + 1 for number in inside], source.decimal)


def _traces(body: _Body, source: SourceConfig) -> list[Traces]:
    sample = body.rows[0], body.rows[len(body.rows) // 2], body.rows[-1]
    width = max(_width([cell * (not is_word(cell)) for cell in row]) for row in sample)  # remarks may follow
    heads = (row for row in reversed(body.above) if _width(row) in (width, max(map(_width, sample))))
    names = [cell.strip() for cell in next(heads, [])]
    if "Raman Shift" in names and (spectra := [c for c, name in enumerate(names) if name.startswith("Dark Subtr")]):
        axis = names.index("Raman Shift")
        columns = [place - 1 for place in source.spectrum_columns or ()] or [axis, *spectra]
        calibrated = [row for row, cells in enumerate(body.rows) if len(cells) <= axis or cells[columns[0]].strip()]
        return _by_column(body.numbers(columns, calibrated))
    if width > WIDEST_SPECTRUM_FILE and (traces := _by_row(body, width)):
        return traces
    if wider := [row for row, cells in enumerate(body.rows) if any(map(is_number, cells[width:]))]:
        raise InputError(f"{body.name}, line {body.lines[wider[0]]} has more numbers than the other lines. Correct it.")
    if width > 2 and _are_all_spectra(names[:width], width, source.spectrum_columns):
        numbers = body.numbers(range(width))
        axes = [0, *(c for c, name in enumerate(names[1:width], 1) if name == names[0] or is_axis(name)), width]
        return [part for start, end in pairwise(axes) for part in _by_column(numbers[:, start:end])]
    if source.spectrum_columns or width == 2:
        usual = (2, 1) if len(names) > 1 and is_axis(names[1]) and not is_axis(names[0]) else (1, 2)
        return _in_turn(body.name, body.numbers([place - 1 for place in source.spectrum_columns or usual]))
    numbers = body.numbers(range(width))
    traces = _in_turn(body.name, numbers[:, -2:])
    positions = numbers[:, :-2].reshape(-1, len(traces[0].axis), width - 2)
    if (positions == positions[:, :1]).all():
        return traces
    raise InputError(
        f"{body.name} has {width} columns of numbers. If it is one spectrum, say which hold the wavenumber and the "
        "intensity, as in `spectrum_columns: [1, 2]`. If each column after the first is a spectrum, set "
        "`layout: columns`, with `group: file` if a file is one patient."
    )


def _are_all_spectra(names: list[str], width: int, chosen: tuple[int, int] | None) -> bool:
    """Whether the columns after the first are a map's. Choosing two must not reduce a map to its first spectrum."""
    alike, wide = len({re.sub(r"\d+", "", name) for name in names[1:]}) <= 1, width > WIDEST_SPECTRUM_FILE
    if chosen and chosen[0] != 1:
        return False
    return names[:1] == ["X-Axis"] or (alike and any(map(is_axis, names[:1]))) or (wide and (alike or not chosen))


def _width(row: list[str]) -> int:
    """Up to the last cell that is not empty."""
    return next((len(row) - place for place, cell in enumerate(reversed(row)) if cell.strip()), 0)


def _is_axis(numbers: Array) -> bool:
    steps = np.diff(numbers)
    return len(numbers) >= SHORTEST_AXIS and max((steps > 0).mean(), (steps < 0).mean()) > 0.9


def _by_column(numbers: Array) -> list[Traces]:
    numbers = numbers[~np.isnan(numbers).all(axis=1)]  # below the end of a shorter spectrum
    return [Traces(numbers[:, 0], numbers[:, 1:].T)]


def _by_row(body: _Body, width: int) -> list[Traces]:
    """Nothing unless the top row is the axis."""
    top = body.numbers(range(_width(body.rows[0])), [0])[0]
    axis = top[np.isnan(top).argmin() :]
    if not _is_axis(axis) or is_counting(axis.tolist()):
        return []
    numbers = body.numbers(range(width), range(1, len(body.rows)))
    if _is_axis(numbers[:, 0]) and len(numbers) > len(axis) >= width - 1:
        raise InputError(
            f"In {body.name}, both the first row and the first column could be the wavenumbers. "
            "Set `layout: rows` if a row is a spectrum, or else `layout: columns`."
        )
    return [Traces(axis, numbers[:, width - len(axis) :])]


def _in_turn(name: str, points: Array) -> list[Traces]:
    """`points` are pairs of a wavenumber and an intensity, of one spectrum or of several with one axis."""
    axis = points[:, 0]
    again = np.flatnonzero(axis[SHORTEST_AXIS:] == axis[0]) + SHORTEST_AXIS
    length = int(again[0]) if len(again) and _is_axis(axis[: again[0]]) else len(axis)
    if not np.array_equal(axis, np.tile(axis[:length], len(axis) // length), equal_nan=True):
        raise InputError(f"The spectra in {name} do not all have the same wavenumbers. Was the file cut short?")
    return [Traces(axis[:length], points[:, 1].reshape(-1, length))]
