"""Swapping a study's folder for a new one, so that tables of two runs never stand side by side."""

import fcntl
import hashlib
import json
import os
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

from lesionflow.files import file_digest
from lesionflow.jobs.packs import Pack

RECORD = "run.json"


def read_record(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def is_published(folder: Path, key: str) -> bool:
    """Whether the folder holds exactly the results of this key, with no swap left half done."""
    record = read_record(folder)
    files = record.get("files", {}).items()
    unchanged = all((folder / name).is_file() and file_digest(folder / name) == digest for name, digest in files)
    return record.get("digest") == key and unchanged and not _beside(folder.resolve(), "previous").exists()


def run_record(settings: dict[str, Any], tables: Pack) -> dict[str, Any]:
    """The planner's account of the study, with what this run's jobs measured."""
    seconds, fits = Counter[str](), Counter[str]()
    for stage, path in settings["made"]:
        seconds[stage] += Pack(path).header["seconds"]
        fits[stage] += Pack(path).header["fits"]
    headers = [pack.header for pack in map(Pack, settings["fitted"]) if pack.intact()]
    return dict(settings["record"]) | {
        "seconds": {stage: round(value, 2) for stage, value in seconds.items()},
        "fits_made": fits.total(),
        "fits_by_stage": dict(+fits),
        "fits_capped": sum(tables.header["capped"].values()),
        "fits_capped_by_method": tables.header["capped"],
        "processors": sorted({header["processor"] for header in headers}),
    }


def publish(folder: Path, files: dict[str, bytes], record: dict[str, Any]) -> None:
    folder = folder.resolve()  # it may be a link to another disk
    fresh, previous = _beside(folder, "next"), _beside(folder, "previous")
    record = record | {"files": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}}
    with _beside(folder, "lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)  # against a job that outlived its run
        shutil.rmtree(fresh, ignore_errors=True)
        for name, content in (files | {RECORD: json.dumps(record, indent=1, ensure_ascii=False).encode()}).items():
            (fresh / name).parent.mkdir(parents=True, exist_ok=True)
            (fresh / name).write_bytes(content)
        _rescue(previous, folder)
        if folder.exists():
            shutil.copymode(folder, fresh)
            folder.rename(previous)
        fresh.rename(folder)
        _rescue(previous, folder)


def _beside(folder: Path, role: str) -> Path:
    return folder.with_name(f".{folder.name}.{role}")


def _rescue(previous: Path, folder: Path) -> None:
    """Move over whatever the user put in the replaced folder or changed there, and drop the rest.

    Each step can be repeated, so the next run finishes this after a crash.
    """
    if not previous.exists():
        return
    ours = read_record(previous).get("files", {})
    for name, digest in ours.items():
        path = previous / name
        if path.is_file() and file_digest(path) == digest:
            path.unlink()
        elif path.is_file():
            _keep(path, folder, Path(name))
    for parent in {(previous / name).parent for name in ours} - {previous}:
        if parent.is_dir() and not any(parent.iterdir()):
            parent.rmdir()
    if ours:
        (previous / RECORD).unlink()
    _move_entries(previous, folder, Path())


def _move_entries(source: Path, folder: Path, inside: Path) -> None:
    for entry in list(source.iterdir()):
        target = folder / inside / entry.name
        if not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            entry.rename(target)
        elif entry.is_dir() and target.is_dir() and not entry.is_symlink():
            _move_entries(entry, folder, inside / entry.name)
        else:
            _keep(entry, folder, inside / entry.name)
    source.rmdir()


def _keep(path: Path, folder: Path, name: Path) -> None:
    """A user's file with the name of one of ours goes to kept/1/, kept/2/ ..., apart from the current results."""
    number = 1
    while os.path.lexists(target := folder / "kept" / str(number) / name):
        number += 1
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)
