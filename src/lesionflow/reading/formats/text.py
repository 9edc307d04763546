"""The lines of a text file, which may be gzipped or zipped."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from lesionflow.errors import InputError, listing
from lesionflow.reading import limits

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets write, strictest first: nearly anything is valid cp1252
SAMPLE_BYTES = 2**18
LONGEST_LINE = 200 * limits.MOST_FEATURES
MOST_LINES = 1_100_000  # a spreadsheet may save every one of its empty rows
_HIGH_BYTES = bytes(range(128, 256))


class TextFile:
    def __init__(self, path: Path, encoding: str | None, key: str) -> None:
        self.path, self.key = path, key
        self.packed = path.suffix.lower() in (".gz", ".zip")
        self.encoding = encoding or self._detect_encoding()

    def lines(self) -> Iterator[str]:
        size = 0
        with self._open() as stream:
            text = io.TextIOWrapper(stream, self.encoding)
            try:
                for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE + 1), ""), 1):
                    size += len(line)
                    limits.check(self.path.name, len(line), LONGEST_LINE, "characters a line")
                    limits.check(self.path.name, number, MOST_LINES, "lines")
                    self._check_unpacked(size)
                    yield line.replace("\0", "").removeprefix("\ufeff")
            except UnicodeError:
                raise self._not_text(f"is not {self.encoding} text throughout") from None

    def _detect_encoding(self) -> str:
        with self._open() as stream:
            sample = b""
            for sample in iter(partial(stream.read, SAMPLE_BYTES), b""):
                self._check_unpacked(stream.tell())
                if not sample.isascii():  # the first part that tells encodings apart
                    break
        whole_characters = sample.rstrip(_HIGH_BYTES) if len(sample) == SAMPLE_BYTES else sample
        fitting = from_bytes(whole_characters, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
        if not fitting:
            raise self._not_text("is not text in UTF-8, UTF-16 or Windows-1252")
        return min((match.encoding for match in fitting), key=ENCODINGS.index)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        try:
            if self.path.suffix.lower() == ".zip":
                with zipfile.ZipFile(self.path) as archive, archive.open(self._member(archive)) as member:
                    yield member
                return
            with self.path.open("rb") as file:
                if self.packed:
                    file.seek(-4, io.SEEK_END)  # where gzip records the size
                    declared = int.from_bytes(file.read(), "little")
                    if declared < 1100 * file.tell():  # deflate packs no tighter: more means a damaged file
                        self._check_unpacked(declared)
                    file.seek(0)
                yield gzip.GzipFile(fileobj=file) if self.packed else file
        except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
            raise InputError(f"Cannot read {self.path.name}: {error}.") from None

    def _member(self, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
        members = [m for m in archive.infolist() if not m.is_dir() and not Path(m.filename).name.startswith(".")]
        if len(members) != 1:
            names = listing(member.filename for member in members) or "nothing"
            raise InputError(f"{self.path.name} should hold one table, and it holds {names}. Unpack it first.")
        self._check_unpacked(members[0].file_size)
        return members[0]

    def _check_unpacked(self, size: int) -> None:
        if self.packed:
            limits.check(self.path.name, size, limits.MOST_UNPACKED_BYTES, "unpacked bytes")

    def _not_text(self, what: str) -> InputError:
        return InputError(f"{self.path.name} {what}. Set {self.key}.encoding, or save it as UTF-8 CSV.")
