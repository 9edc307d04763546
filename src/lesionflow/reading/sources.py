"""Which files a config's data comes from. Light to import: every run hashes them, and most runs read none."""

import glob
import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from lesionflow.config.data import DataConfig, SourceConfig, listed
from lesionflow.errors import InputError
from lesionflow.reading import limits
from lesionflow.reading.spelling import tidy

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
TEXT = (".csv", ".tsv", ".txt", ".dat", ".data", ".asc", ".prn", ".dpt", ".xy", ".gz", ".zip")
TABLES = (*TEXT, *WORKBOOKS, *PARQUET, ".arff")
JCAMP = (".jdx", ".dx", ".jcm", ".jcamp")
OMNIC = (".spa", ".spg")
INSTRUMENTS = (".wdf", ".spc", *OMNIC, *JCAMP)
UNREADABLE = {
    **dict.fromkeys((".l6s", ".l6m", ".ngs", ".ngc"), "Horiba's LabSpec"),
    **dict.fromkeys((".wip", ".wid"), "WITec's Project"),
    **dict.fromkeys((".sp", ".fsm"), "PerkinElmer's Spectrum"),
    ".srs": "an OMNIC series",
    ".wxd": "an early WiRE",
    ".jws": "JASCO's Spectra Manager",
    ".spe": "a Princeton Instruments camera",
    ".sif": "an Andor camera",
}
_OPUS_START = b"\n\n\xfe\xfe"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_NOT_DATA = re.compile(r"(readme|licen[cs]e)\b|~\$", re.IGNORECASE)


def input_files(data: DataConfig) -> list[Path]:
    """Every file that reading depends on. Built-in examples have none."""
    return main_files(data) + _further_files(data)


def main_files(data: DataConfig) -> list[Path]:
    """A folder or a pattern may also hold the further tables."""
    return files_of(data, "data.path", {file.resolve() for file in _further_files(data)})


def further_key(data: DataConfig, place: int) -> str:
    """Where in the config one of `data.further` is."""
    return f"data.tables[{place + 1}]" if place < len(data.tables) else "data.labels"


def files_of(source: SourceConfig, key: str, others: Collection[Path] = ()) -> list[Path]:
    if source.example:
        return []
    files: dict[Path, Path] = {}
    for written in listed(source.path):
        path = Path(written).expanduser()
        found = [path]
        if not path.is_file():
            matching: Iterable[Path] = map(Path, glob.glob(str(path), recursive=True))
            matching = filter(_is_data, _in_folder(path)) if path.is_dir() else matching
            found = sorted(file for file in matching if file.is_file() and file.resolve() not in others)
        if not found and path.is_dir():
            raise InputError(
                f"{key}: the folder {written!r} holds no data file ({', '.join(TABLES + INSTRUMENTS)}). "
                "For images, give a table with a row a lesion, and columns for its diagnosis, image and mask."
            )
        if not found:
            raise InputError(f"{key}: there is no file {written!r}. Relative paths start at {Path.cwd()}.")
        files |= {file.absolute(): file for file in found}
    limits.check(source.where, len(files), limits.MOST_CASES, "files")
    limits.check(source.where, sum(file.stat().st_size for file in files), limits.MOST_BYTES, "bytes")
    return list(files.values())


def passed_over(source: SourceConfig) -> list[Path]:
    """The files in its folders that are of no known format. Configs and notes are no data."""
    folders = [path for written in listed(source.path) if (path := Path(written).expanduser()).is_dir()]
    files = (file for folder in folders for file in _in_folder(folder))
    return sorted(file for file in files if not _is_data(file) and file.suffix.lower() not in (".yaml", ".yml", ".md"))


def is_opus(path: Path) -> bool:
    """OPUS counts its files in their extensions: .0, .1 and so on."""
    if not (path.suffix[1:].isdigit() and path.is_file()):
        return False
    with path.open("rb") as file:
        return file.read(4) == _OPUS_START


def is_instrument_file(path: Path) -> bool:
    return path.suffix.lower() in (*INSTRUMENTS, *UNREADABLE) or is_opus(path)


def is_workbook(path: Path) -> bool:
    """Also one that was renamed to .csv."""
    if path.suffix.lower() in (*WORKBOOKS, ".zip"):
        return path.suffix.lower() != ".zip"
    with path.open("rb") as file:
        return file.read(4) in _WORKBOOK_STARTS


def stem(name: str) -> str:
    """A file's name without its extensions. A dot within the name, as in `dose 0.5`, stays."""
    extensions = "|".join(re.escape(suffix) for suffix in TABLES + INSTRUMENTS)
    return re.sub(f"({extensions})+$", "", name, flags=re.IGNORECASE)


def distinct_names(files: Sequence[Path]) -> list[str]:
    """Without their folders and extensions, as far as that leaves them apart."""
    paths = [file.absolute() for file in files]
    root = os.path.commonpath([path.parent for path in paths] or [Path.cwd()])
    relative = [path.relative_to(root).as_posix() for path in paths]
    if all(path.suffix == ".0" for path in paths):  # OPUS's first and only measurement of each sample
        paths, relative = [path.with_suffix("") for path in paths], [name.removesuffix(".0") for name in relative]
    options = [stem(path.name) for path in paths], list(map(stem, relative)), relative
    return [tidy(name) for name in next(option for option in options if len(set(option)) == len(option))]


def _is_data(path: Path) -> bool:
    return (path.suffix.lower() in TABLES and not path.name.lower().endswith(".nii.gz")) or is_instrument_file(path)


def _further_files(data: DataConfig) -> list[Path]:
    return [file for place, table in enumerate(data.further) for file in files_of(table, further_key(data, place))]


def _in_folder(folder: Path) -> list[Path]:
    files = []
    for path in folder.iterdir():
        if path.name.startswith((".", "__MACOSX")) or _NOT_DATA.match(path.name):
            continue
        if path.is_dir() and not (path / ".cache").is_dir():  # our own results are no input
            files += _in_folder(path)
        elif not path.is_dir():
            files.append(path)
    return files
