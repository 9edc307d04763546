"""Dropping what no current study uses from the cache."""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from lesionflow.pipeline.layout import CACHE, RESULTS, STUDIES
from lesionflow.pipeline.session import lock_study


class Cleaned(NamedTuple):
    studies: list[str]
    kept_bytes: int
    dropped_bytes: int


def clean(dry_run: bool = False) -> Cleaned:
    """A study uses what its last run did. It is current until its folder under results/ is deleted."""
    with ExitStack() as locks:
        for lock in sorted(STUDIES.glob("*.lock")):
            locks.enter_context(lock_study(lock.stem))
        used = {record.stem: paths for record in sorted(STUDIES.glob("*.json")) if (paths := _used_by(record))}
        kept = {Path(path) for paths in used.values() for path in paths} | set(STUDIES.glob("*.lock"))
        sizes = {path: path.stat().st_size for path in CACHE.rglob("*") if path.is_file()}
        dropped = sizes.keys() - kept
        if not dry_run:
            for path in dropped:
                path.unlink()
            for folder in set(CACHE.glob("*/*/")) - {path.parent for path in kept}:
                shutil.rmtree(folder, ignore_errors=True)
        dropped_bytes = sum(sizes[path] for path in dropped)
        return Cleaned(list(used), sum(sizes.values()) - dropped_bytes, dropped_bytes)


def _used_by(record: Path) -> list[str]:
    try:
        use = json.loads(record.read_bytes())
    except ValueError:
        return []
    return [] if use["published"] and not (RESULTS / record.stem).exists() else [str(record), *use["used"]]
