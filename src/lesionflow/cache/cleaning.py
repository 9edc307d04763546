"""Dropping what no current study uses from the cache."""

import shutil
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from lesionflow.cache.layout import CACHE, CACHE_LOCK, spec_of
from lesionflow.cache.usage import Usage, known_studies, usage_path
from lesionflow.errors import InputError
from lesionflow.files import lock


class Cleaned(NamedTuple):
    studies: list[str]
    kept_bytes: int
    dropped_bytes: int


def clean(dry_run: bool = False) -> Cleaned:
    """A study uses what its last run did. It is current until its folder under results/ is deleted."""
    with nullcontext() if dry_run or not CACHE.is_dir() else _cache_alone():
        used = {study: paths for study in known_studies() if (paths := _used_by(study))}
        kept = {CACHE_LOCK}.union(*used.values())
        sizes = {path: _size(path) for path in CACHE.rglob("*") if path.is_file()}
        dropped = sizes.keys() - kept
        if not dry_run:
            for path in dropped:
                path.unlink(missing_ok=True)
            for folder in set(CACHE.glob("*/*/")) - {path.parent for path in kept}:
                shutil.rmtree(folder, ignore_errors=True)
        dropped_bytes = sum(sizes[path] for path in dropped)
        return Cleaned(list(used), sum(sizes.values()) - dropped_bytes, dropped_bytes)


def _cache_alone() -> AbstractContextManager[object]:
    try:
        return lock(CACHE_LOCK, wait=False)
    except BlockingIOError:
        raise InputError(f"A study is running in {Path.cwd()}. Clean when it has ended.") from None


def _used_by(study: str) -> set[Path]:
    usage = Usage.read(study)
    if usage is None or usage.ended(study):
        return set()
    return {usage_path(study), *map(Path, usage.packs), *map(spec_of, usage.packs)}


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # a dry run may look on while jobs work
        return 0
