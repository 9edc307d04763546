"""A pack is an immutable zip of arrays with a JSON header."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lesionflow.arrays import Array
from lesionflow.files import replacing

HEADER = "header.json"
DAMAGE = (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Pack:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)

    @cached_property
    def header(self) -> dict[str, Any]:
        return dict(json.loads(self.read(HEADER)))

    def read(self, name: str) -> bytes:
        return _open(self).read(name)

    def __getitem__(self, name: str) -> Array:
        with _open(self).open(f"{name}.npy") as member:
            return np.asarray(np.lib.format.read_array(member))

    def file(self, name: str) -> bytes:
        """One that was added with `add_files`."""
        return self.read(f"files/{name}")

    def files(self) -> dict[str, bytes]:
        return {name: self.file(name) for name in self.header.get("files", [])}

    def intact(self, thoroughly: bool = False) -> bool:
        """A zip's index is at its end, so the quick test finds any truncation. The thorough one reads checksums."""
        try:
            with zipfile.ZipFile(self.path) as archive:
                self.header = json.loads(archive.read(HEADER))
                return not thoroughly or archive.testzip() is None
        except DAMAGE:
            return False


@lru_cache(maxsize=64)
def _open(pack: Pack) -> zipfile.ZipFile:
    """Only so many stay open, since a job may read thousands."""
    return zipfile.ZipFile(pack.path)


class PackWriter:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.header: dict[str, Any] = {}

    def add(self, name: str, array: ArrayLike) -> None:
        with self.archive.open(f"{name}.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)

    def add_files(self, files: dict[str, bytes]) -> None:
        """Files for the study's folder."""
        self.header.setdefault("files", []).extend(files)
        for name, content in files.items():
            self.archive.writestr(f"files/{name}", content, zipfile.ZIP_DEFLATED, compresslevel=1)


@contextmanager
def writing(path: Path) -> Iterator[PackWriter]:
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        writer = PackWriter(archive)
        yield writer
        archive.writestr(HEADER, json.dumps(writer.header))
