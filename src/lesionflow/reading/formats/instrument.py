"""An instrument's text export of one spectrum: two columns of numbers, with anything above and below them."""

from itertools import islice
from pathlib import Path

import pyarrow as pa

from lesionflow.arrays import Array
from lesionflow.config.data import SourceConfig
from lesionflow.errors import InputError
from lesionflow.reading import limits
from lesionflow.reading.formats.delimited import SEPARATORS, detect_separator, split_lines
from lesionflow.reading.formats.text import TextFile
from lesionflow.reading.numbers import notation_of, parse
from lesionflow.reading.spelling import is_number, is_word

SAMPLE_LINES = 20


def read_spectrum(path: Path, data: SourceConfig) -> tuple[Array, Array] | None:
    """The wavenumbers and the intensities, or None if the file holds no spectrum."""
    lines: dict[int, str] = {}
    for number, line in islice(enumerate(TextFile(path, data.encoding, "data").lines(), 1), data.header_row, None):
        if line.strip(SEPARATORS + " \n") and not line.startswith("#"):
            lines[number] = line
            limits.check_file(path.name, len(lines), 0, transposed=True)
    texts, numbers = list(lines.values()), list(lines)
    numeric = [text for text in texts if text.lstrip(' \t"+-')[:1].isdigit()]
    separator = data.separator or detect_separator(numeric[len(numeric) // 2 :][:SAMPLE_LINES], SEPARATORS + " ")
    split = split_lines(path.name, (text.strip() for text in texts), separator)
    rows = {numbers[end - 1]: row for row, end in split}
    first, second = (place - 1 for place in data.spectrum_columns or (1, 2))
    points = [n for n, row in rows.items() if len(row) > max(first, second) and _is_point(row[first], row[second])]
    if len(points) < 2:
        return None
    for number in sorted(rows.keys() - points):
        if points[0] < number < points[-1]:
            raise InputError(
                f"{path.name}, line {number}: {lines[number].strip()[:40]!r} is not a wavenumber and an intensity. "
                "Correct it or, if the spectrum starts below it, set data.header_row."
            )
    if not data.spectrum_columns and (width := sum(map(is_number, rows[points[-1]]))) > 2:
        raise InputError(
            f"{path.name} has {width} columns of numbers. Say which hold the wavenumber and the intensity, as in "
            "`spectrum_columns: [1, 2]`, or set data.layout or data.separator if it is not one spectrum."
        )
    cells = pa.array([rows[number][place] for number in points for place in (first, second)], pa.string())
    values, unread = parse(cells, notation_of(cells, data.decimal, path.name))
    if unread.any():
        place = int(unread.argmax())
        raise InputError(f"{path.name}, line {points[place // 2]}: cannot read {cells[place]}. Set data.decimal.")
    return values[0::2], values[1::2]


def _is_point(wavenumber: str, intensity: str) -> bool:
    return is_number(wavenumber) and not is_word(intensity)
