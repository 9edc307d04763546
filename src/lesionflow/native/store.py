"""Where machine code is kept: per user, in a folder named by the source, the compiler and the processor."""

import os
import sys
import tempfile
from functools import cache
from pathlib import Path

import llvmlite
import numba
from platformdirs import user_cache_path

from lesionflow.files import digest, source_digest
from lesionflow.native.processor import instruction_sets, processor

COMPILED_SOURCE = ("native", "solver", "classifiers", "search/tally")


@cache
def folder() -> Path:
    compiler = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
    return _root() / digest(source_digest(*COMPILED_SOURCE), compiler, processor(), instruction_sets())


def _root() -> Path:
    """The user's cache folder or, under a read-only home, a private temporary one."""
    for root in user_cache_path("lesionflow"), Path(tempfile.gettempdir()) / f"lesionflow-{os.getuid()}":
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            continue
        if root.stat().st_uid == os.getuid() and os.access(root, os.W_OK):  # what is found here gets executed
            return root
    return Path(tempfile.mkdtemp(prefix="lesionflow-"))


def ready_marker() -> Path:
    """A file that exists once everything is compiled."""
    return folder() / "ready"
