"""What the options of several commands share."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from lesionflow.errors import InputError


def add_tables_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tables",
        nargs="+",
        action="extend",
        default=[],
        type=_table,
        metavar="[NAME=]FILE",
        help="further tables about the same cases, such as T2=t2.csv clinic.xlsx; a name goes before a table's columns",
    )


def refuse_overwriting(output: Path, inputs: Iterable[Path | str]) -> None:
    if output.exists() and any(Path(path).exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is one of the inputs. Write to another file.")


def _table(text: str) -> dict[str, str]:
    name, _, path = text.partition("=")
    return {"path": text} if not path or Path(text).exists() else {"path": path, "name": name}
