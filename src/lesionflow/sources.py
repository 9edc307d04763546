"""Naming code by its content, so that what was computed with it is reused only while it stays the same."""

import re
import sys
from collections.abc import Collection
from functools import cache
from pathlib import Path

from lesionflow.files import digest, file_digest

PACKAGE = Path(__file__).parent
WORKFLOW = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]  # a wheel's, or a checkout
SNAKEFILE = str(WORKFLOW / "Snakefile")
DISTRIBUTIONS = {  # those not named as their module is
    "arff": "liac-arff",
    "docx": "python-docx",
    "PIL": "pillow",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "wdf": "renishaw-wdf",
    "yaml": "pyyaml",
    "zrad": "z-rad",
}
_IMPORT = re.compile(r"^ *(?:import ([\w.]+)|from ([\w.]+) import (\([^)]*\)|.*))", re.MULTILINE)
_FOR_TYPES_ONLY = re.compile(r"^if TYPE_CHECKING:.*\n(?:(?: .*)?\n)*", re.MULTILINE)


def path_of(name: str) -> Path:
    """A source file's name is its path inside the package, or scripts/STAGE.py."""
    return (WORKFLOW if name.startswith("scripts/") else PACKAGE) / name


@cache
def file_digests() -> dict[str, str]:
    names = [path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("[!.]*.py")]
    names += [f"scripts/{path.name}" for path in (WORKFLOW / "scripts").glob("[!.]*.py")]
    return {name: file_digest(path_of(name)) for name in names if not name.startswith("_workflow/")}


@cache
def code_digest(*starts: str, without: Collection[str] = ()) -> str:
    """A name for these files or modules, all of ours that they import, and the versions of their libraries."""
    files, libraries = imported_by(*starts, without=without)
    return digest({name: file_digests()[name] for name in files}, {name: version_of(name) for name in libraries})


@cache
def source_digest(*starts: str) -> str:
    """The same without the libraries, whose versions are slow to look up."""
    return digest({name: file_digest(path_of(name)) for name in imported_by(*starts)[0]})


def imported_by(*starts: str, without: Collection[str] = ()) -> tuple[set[str], set[str]]:
    """Our files, and the libraries. Imports inside functions count, and those for type hints alone do not.

    A registry.py only names modules. Whoever uses one of its entries adds that module, and the others do not matter.
    """
    files, libraries, waiting = set[str](), set[str](), list(starts)
    while waiting:
        start = waiting.pop()
        top = start.partition(".")[0]
        if not start.endswith(".py") and top != "lesionflow":
            libraries |= {DISTRIBUTIONS.get(top, top)} - sys.stdlib_module_names
        elif start not in without:
            for name in {*([start] if start.endswith(".py") else _files_of(start))} - files:
                files.add(name)
                waiting += _imports(name)
    return {name for name in files if not name.endswith("/registry.py")}, libraries


@cache
def version_of(distribution: str) -> str | None:
    from importlib.metadata import PackageNotFoundError, version  # slow to import, and jobs do without

    try:
        return version(distribution)
    except PackageNotFoundError:  # an optional one
        return None


@cache
def _files_of(module: str) -> list[str]:
    """Importing a module also runs the packages above it. A name that is no module adds nothing of its own."""
    parts = module.split(".")[1:]
    names = ["/".join([*parts[:depth], "__init__.py"]) for depth in range(len(parts) + 1)] + ["/".join(parts) + ".py"]
    return [name for name in names if (PACKAGE / name).is_file()]


@cache
def _imports(name: str) -> list[str]:
    modules = []
    for plain, origin, names in _IMPORT.findall(_FOR_TYPES_ONLY.sub("", path_of(name).read_text(encoding="utf-8"))):
        modules.append(plain or origin)
        if origin.startswith("lesionflow"):
            modules += [
                f"{origin}.{member}" for member in re.findall(r"\w+", names.partition("#")[0]) if member.islower()
            ]
    return modules
