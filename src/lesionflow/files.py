"""Writing files so that a crash leaves the old one or the new one, and naming things by digest."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

PACKAGE = Path(__file__).parent
DIGEST_LENGTH = 20


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that appears at `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def digest(*parts: object) -> str:
    """A name for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def source_digest(*names: str) -> str:
    """A name for the source of these modules and subpackages of lesionflow, wherever it is installed."""
    paths = [path for name in names for path in (PACKAGE / f"{name}.py", *(PACKAGE / name).rglob("*.py"))]
    return digest({path.relative_to(PACKAGE).as_posix(): file_digest(path) for path in paths if path.is_file()})
