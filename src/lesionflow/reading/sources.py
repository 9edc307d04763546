"""Which files a config's data comes from. Light to import: every run hashes them, and most runs read none."""

import glob
import re
from pathlib import Path

from lesionflow.config.data import DataConfig
from lesionflow.errors import InputError
from lesionflow.reading import limits

EXAMPLE = "example:"
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
TEXT = (".csv", ".tsv", ".txt", ".dat", ".data", ".asc", ".prn", ".dpt", ".xy", ".gz", ".zip")
TABLES = (*TEXT, *WORKBOOKS, *PARQUET, ".arff")
_NOT_DATA = re.compile(r"(readme|licen[cs]e)\b|~\$", re.IGNORECASE)


def input_files(data: DataConfig) -> list[Path]:
    """Every file that reading depends on. Built-in examples have none."""
    return data_files(data) + ([labels_file(data.labels.path)] if data.labels else [])


def layout_of(data: DataConfig) -> str:
    many = not data.path.startswith(EXAMPLE) and not Path(data.path).expanduser().is_file()
    return data.layout or ("files" if many and data.label_from not in ("file", "sheet") else "rows")


def labels_file(written: str) -> Path:
    path = Path(written).expanduser()
    if not path.is_file():
        raise _not_found("data.labels", written)
    limits.check(written, path.stat().st_size, limits.MOST_BYTES, "bytes")
    return path


def data_files(data: DataConfig) -> list[Path]:
    if data.path.startswith(EXAMPLE):
        return []
    path = Path(data.path).expanduser()
    files = [path]
    if not path.is_file():
        found = _in_folder(path, layout_of(data)) if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))
        labels = labels_file(data.labels.path) if data.labels else None
        files = sorted(file for file in found if file.is_file() and not (labels and file.samefile(labels)))
    if not files and path.is_dir():
        raise InputError(f"data.path: the folder {data.path!r} holds no data file ({', '.join(TEXT)}).")
    if not files:
        raise _not_found("data.path", data.path)
    limits.check(data.path, len(files), limits.MOST_CASES, "files")
    limits.check(data.path, sum(file.stat().st_size for file in files), limits.MOST_BYTES, "bytes")
    return files


def stem(name: str) -> str:
    """A file's name without its extensions. A dot within the name, as in `dose 0.5`, stays."""
    extensions = "|".join(re.escape(suffix) for suffix in TABLES)
    return re.sub(f"({extensions})+$", "", name, flags=re.IGNORECASE)


def _in_folder(folder: Path, layout: str) -> list[Path]:
    suffixes = TEXT if layout == "files" else TABLES
    files = []
    for path in folder.iterdir():
        if path.name.startswith((".", "__MACOSX")) or _NOT_DATA.match(path.name):
            continue
        if path.is_dir() and not (path / ".cache").is_dir():  # our own results are no input
            files += _in_folder(path, layout)
        elif path.suffix.lower() in suffixes:
            files.append(path)
    return files


def _not_found(key: str, written: str) -> InputError:
    return InputError(f"{key}: there is no file {written!r}. Relative paths start at {Path.cwd()}.")
