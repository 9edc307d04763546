"""Which files a config's data comes from. Light to import: every run hashes them, and most runs read none."""

from pathlib import Path

from lesionflow.config.data import DataConfig
from lesionflow.errors import InputError

EXAMPLE = "example:"


def input_files(data: DataConfig) -> list[Path]:
    """Every file that reading depends on. Built-in examples have none."""
    if data.path.startswith(EXAMPLE):
        return []
    path = Path(data.path).expanduser()
    if not path.is_file():
        raise InputError(f"data.path: there is no file {data.path!r}. Relative paths start at {Path.cwd()}.")
    return [path]
