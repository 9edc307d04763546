"""Where machine code is kept: per user, in a folder named by the compiler and the processor."""

import os
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite
import numba
from platformdirs import user_cache_path

from lesionflow.files import digest
from lesionflow.native.processor import instruction_sets, processor
from lesionflow.sources import source_digest

COMPILER_SETTINGS = ("OPT", "BOUNDSCHECK", "ENABLE_AVX", "LOOP_VECTORIZE", "SLP_VECTORIZE")
READY = "ready"


@cache
def folder() -> Path:
    """Where new code goes: the user's cache folder or, if that is read-only, a private temporary one."""
    for root in _roots():
        with suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _trusted(root):
                (root / _name()).mkdir(exist_ok=True)
                if os.access(root / _name(), os.W_OK):
                    return root / _name()
    return Path(tempfile.mkdtemp(prefix="lesionflow-")) / _name()


def copies(name: str) -> list[Path]:
    """The stored files of this name, read-only ones too."""
    paths = dict.fromkeys([*(root / _name() / name for root in _roots() if _trusted(root)), folder() / name])
    return [path for path in paths if os.path.exists(path)]


def ready_marker(*modules: str) -> Path:
    """A file that exists once the functions that these modules call are compiled."""
    name = f"{READY}.{source_digest(*modules)}"
    return next(iter(copies(name)), folder() / name)


@cache
def _name() -> str:
    compiler = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
    settings = [str(getattr(numba.config, name)) for name in COMPILER_SETTINGS]
    return digest(compiler, settings, processor(), instruction_sets())


def _roots() -> tuple[Path, Path]:
    return user_cache_path("lesionflow"), Path(tempfile.gettempdir()) / f"lesionflow-{os.getuid()}"


def _trusted(root: Path) -> bool:
    """What is found there gets executed, so it must be the user's or the administrator's."""
    return os.path.isdir(root) and root.stat().st_uid in (os.getuid(), 0)
