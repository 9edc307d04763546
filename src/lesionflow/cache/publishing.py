"""Swapping a study's folder for a new one, so that tables of two runs never stand side by side."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any

from lesionflow.errors import InputError
from lesionflow.files import file_digest, lock

RECORD = "run.json"
KEPT = "kept"


def read_record(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def published_files(folder: Path) -> dict[str, str]:
    """The SHA-256 that each of our files had when it was published, by its name in the folder."""
    files = read_record(folder).get("files")
    return files if isinstance(files, dict) else {}


def is_published(folder: Path, key: str) -> bool:
    """Whether the folder holds exactly the results of this key."""
    files = published_files(folder).items()
    unchanged = ((folder / name).is_file() and file_digest(folder / name) == digest for name, digest in files)
    return read_record(folder).get("digest") == key and all(unchanged)


def publish(folder: Path, files: dict[str, bytes], record: dict[str, Any]) -> None:
    folder = folder.resolve()  # it may be a link to another disk
    fresh, previous = _beside(folder, "next"), _beside(folder, "previous")
    record = record | {"files": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}}
    with lock(_beside(folder, "lock")):  # against a job that outlived its run
        _settle(folder)
        for name, content in (files | {RECORD: json.dumps(record, indent=1, ensure_ascii=False).encode()}).items():
            (fresh / name).parent.mkdir(parents=True, exist_ok=True)
            (fresh / name).write_bytes(content)
        if folder.exists():
            shutil.copymode(folder, fresh)
            folder.rename(previous)
        fresh.rename(folder)
        _settle(folder)


def recover(folder: Path) -> None:
    """Undo or finish a swap that a crash cut short."""
    folder = folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and the results need a folder of that name. Move it away.")
    if any(_beside(folder, role).exists() for role in ("next", "previous")):
        with lock(_beside(folder, "lock")):
            _settle(folder)


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.{role}")


def _settle(folder: Path) -> None:
    """Move over whatever the user put in the replaced folder or changed there, and drop the rest.

    Each step can be repeated, so the next run finishes this after a crash.
    """
    previous = _beside(folder, "previous")
    shutil.rmtree(_beside(folder, "next"), ignore_errors=True)
    if previous.exists() and not folder.exists():
        previous.rename(folder)
    if not previous.exists():
        return
    if (previous / KEPT).exists():
        _move(previous, folder, Path(KEPT))
    if ours := published_files(previous):
        _drop_ours(previous, folder, ours)
    for entry in list(previous.iterdir()):
        _move(previous, folder, Path(entry.name))
    previous.rmdir()


def _drop_ours(previous: Path, folder: Path, ours: dict[str, str]) -> None:
    def own(path: Path) -> bool:
        """A link is the user's, and so is all that lies behind it."""
        return path.exists() and path.resolve() == path

    for name, digest in ours.items():
        if own(path := previous / name):
            if path.is_file() and file_digest(path) == digest:
                path.unlink()
            else:
                _keep(path, folder, Path(name))
    for inside in sorted({parent for name in ours for parent in Path(name).parents[:-1]}, reverse=True):
        if own(path := previous / inside) and path.is_dir() and not any(path.iterdir()):
            path.rmdir()
    (previous / RECORD).unlink()


def _move(previous: Path, folder: Path, name: Path) -> None:
    source, target = previous / name, folder / name
    if not os.path.lexists(target):
        source.rename(target)
    elif source.is_dir() and target.is_dir() and not source.is_symlink():
        for entry in list(source.iterdir()):
            _move(previous, folder, name / entry.name)
        source.rmdir()
    else:
        _keep(source, folder, name)


def _keep(path: Path, folder: Path, name: Path) -> None:
    """A user's file with the name of one of ours goes to kept/1/, kept/2/ ..., apart from the current results."""
    number = 1
    while os.path.lexists(target := folder / KEPT / str(number) / name):
        number += 1
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)
