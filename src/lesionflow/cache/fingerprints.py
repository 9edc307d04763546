"""Knowing large files by their content without reading them at every run."""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lesionflow.cache.layout import CACHE
from lesionflow.files import file_digest, replacing

KNOWN = CACHE / "fingerprints.json"
SETTLED_NS = 2 * 10**9  # a younger file could change again within one tick of the file system's clock


@dataclass(frozen=True)
class Fingerprint:
    sha256: str
    stamp: list[int] | None  # while this stays the same, so does the content

    def fits(self, path: str) -> bool:
        return self.stamp == _stamp(path) or self.sha256 == file_digest(Path(path))


class Fingerprints:
    def __init__(self) -> None:
        self.known: dict[str, Fingerprint] = {}
        self.news = False
        with suppress(OSError, ValueError, TypeError):
            self.known = {path: Fingerprint(*entry) for path, entry in json.loads(KNOWN.read_bytes()).items()}

    def of(self, path: str) -> Fingerprint:
        stamp = _stamp(path)
        if path not in self.known or self.known[path].stamp != stamp:
            settled = time.time_ns() - stamp[-1] > SETTLED_NS
            self.known[path], self.news = Fingerprint(file_digest(Path(path)), stamp if settled else None), True
        return self.known[path]

    def save(self) -> None:
        if self.news:
            with replacing(KNOWN) as file:
                file.write(json.dumps({path: [one.sha256, one.stamp] for path, one in self.known.items()}).encode())


def _stamp(path: str) -> list[int]:
    """The last is the time of change, which no copy or `touch` can set back."""
    status = os.stat(path)
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]
