"""CSV and its relatives."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from clevercsv import Detector

from lesionflow.config.data import SourceConfig
from lesionflow.errors import InputError
from lesionflow.reading import limits
from lesionflow.reading.formats.text import LONGEST_LINE, TextFile
from lesionflow.reading.heading import HEAD_ROWS, find_heading
from lesionflow.reading.sheet import Block, Expectation, Sheet, block_of, named

SEPARATORS = ",;\t|"
SAMPLE_WIDTH = 600
HEAD_CHARACTERS = 2**20
BLOCK_CHARACTERS = 2**22
_EMPTY = SEPARATORS + ' "\n'


def delimited_sheet(path: Path, config: SourceConfig, expected: Expectation) -> Sheet:
    source, file = path.name, TextFile(path, config.encoding, expected.key)
    lines = _first_lines(file, config.header_row or 0)
    separator = config.separator or detect_separator(lines, SEPARATORS)
    limits.check_file(source, 0, max((line.count(separator) for line in lines), default=0), expected.transposed)
    head, ends = [], [0]
    for row, end in split_lines(source, lines, separator):
        head.append(row)
        ends.append(end)
    heading = find_heading(source, head, config.header_row, expected)
    names = _fitted(heading.names, head[heading.body :])
    if len(names) == 1 and not config.separator and not any(name == names[0].strip() for name in expected.names):
        raise InputError(
            f"{source} has a single column, which starts {lines[0].strip()[:40]!r}. "
            f"If it is a table, set {expected.key}.separator."
        )
    body = _Body(file, separator, ends[heading.body], len(names))
    rows = 0
    for rows, _ in enumerate(body.lines(), 1):
        limits.check_file(source, rows, len(names), expected.transposed)
    return Sheet(named(source, names), rows, body.blocks, body.row_lines, notes=heading.notes)


def detect_separator(lines: Sequence[str], candidates: str) -> str:
    sample = "\n".join(line[:SAMPLE_WIDTH].strip(" \n") for line in lines if line.strip(_EMPTY))
    dialect = Detector().detect(sample, delimiters=list(candidates))
    return str((dialect and dialect.delimiter) or ",")


def split_lines(source: str, lines: Iterable[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row, and how many lines have been read with it."""
    csv.field_size_limit(LONGEST_LINE)
    if separator == " ":
        lines = (line.strip(" \n") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield row, reader.line_num
    except csv.Error as error:
        raise InputError(f"Cannot read {source} as a table: {error}.") from None


def _first_lines(file: TextFile, header_row: int) -> list[str]:
    lines, size = [], 0
    for line in islice(file.lines(), header_row + HEAD_ROWS):
        lines.append(line)
        size += len(line)
        if size > HEAD_CHARACTERS and len(lines) > header_row + 2:
            break
    return lines


def _fitted(names: list[str], rows: list[list[str]]) -> list[str]:
    """The names, as many as the rows have cells."""
    rows = [row for row in rows if any(map(str.strip, row))]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(names)
    if width == len(names) + 1 and all(len(row) == width for row in rows) and any(row[-1].strip() for row in rows):
        return ["", *names]  # R writes no cell above its row names
    while len(names) > width and not names[-1].strip():
        names = names[:-1]
    return names


@dataclass(frozen=True)
class _Body:
    file: TextFile
    separator: str
    skipped: int  # lines
    width: int

    def lines(self) -> Iterator[tuple[int, str]]:
        numbered = islice(enumerate(self.file.lines(), 1), self.skipped, None)
        return ((number, line) for number, line in numbered if line.lstrip(_EMPTY) or line.count('"') % 2)

    def row_lines(self) -> Iterator[int]:
        """The line on which each row ends."""
        numbers = [number for number, _ in self.lines()]
        rows = split_lines(self.file.path.name, (line for _, line in self.lines()), self.separator)
        return (numbers[end - 1] for _, end in rows)

    def blocks(self) -> Iterator[Block]:
        lines: dict[int, str] = {}
        size = quotes = 0
        for number, line in self.lines():
            lines[number] = line
            size += len(line)
            quotes += line.count('"') if '"' in line else 0
            if size > BLOCK_CHARACTERS and quotes % 2 == 0:
                yield self._block(lines)
                lines, size = {}, 0
        if lines:
            yield self._block(lines)

    def _block(self, lines: dict[int, str]) -> Block:
        """Arrow splits regular rows quickly. The csv module does quotes, and can say which line is at fault."""
        if self.separator != " " and not any('"' in line for line in lines.values()):
            rows = pc.split_pattern(pc.ascii_rtrim(pa.array(lines.values(), pa.string()), "\n"), self.separator)
            if pc.all(pc.equal(rows.value_lengths(), self.width)).as_py():
                return Block(rows.flatten(), self.width)
        return block_of(list(self._rows(lines)))

    def _rows(self, lines: dict[int, str]) -> Iterator[list[str]]:
        source, numbers, texts, start = self.file.path.name, list(lines), list(lines.values()), 0
        for row, end in split_lines(source, texts, self.separator):
            where = f"{source}, line {numbers[start]} ({texts[start].strip()[:30]!r})"
            if (
                end > start + 1
                and any(self._is_row(text) for text in texts[start + 1 : end])
                and self._is_row(texts[start])
            ):
                raise InputError(f"{where} opens a quotation mark that it does not close.")
            if len(row) < self.width or any(map(str.strip, row[self.width :])):
                raise InputError(
                    f"{where} has {len(row)} cells, and the header has {self.width}. "
                    f"Correct or remove the line, or set {self.file.key}.separator or {self.file.key}.header_row."
                )
            yield row[: self.width]
            start = end

    def _is_row(self, line: str) -> bool:
        return line.count(self.separator) >= self.width - 1
