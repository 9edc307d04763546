"""The two decorators for compiled code. Neither kind of function allocates, so neither counts references."""

import fcntl
import pickle
import zlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from lesionflow.files import digest, replacing
from lesionflow.native import store

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inner(function: F) -> F:
    """Compile a function that only compiled code calls."""
    return cast(F, njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def entry(function: F) -> F:
    """Compile a function that Python calls, and keep the machine code for later processes."""
    dispatcher: Any = njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _StoredCode(f"{function.__module__}.{function.__name__}")
    return cast(F, dispatcher)


class _StoredCode(NullCache):
    """In place of numba's cache, which watches only the defining file and shares one index among processors."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.lock: Any = None

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (found := self._read(sig, target_context)) is not None:
            return found
        # Of jobs that start together, one compiles and the others wait for it.
        store.folder().mkdir(exist_ok=True)
        self.lock = (store.folder() / f"{self.name}.lock").open("w")
        fcntl.lockf(self.lock, fcntl.LOCK_EX)
        if (found := self._read(sig, target_context)) is not None:
            self.lock.close()
        return found

    def save_overload(self, sig: Any, cres: Any) -> None:
        with self.lock, replacing(self._path(sig)) as file:
            file.write(zlib.compress(dumps(cres._reduce()), level=1))

    def _path(self, sig: Any) -> Any:
        return store.folder() / f"{self.name}.{digest(str(sig))}"

    def _read(self, sig: Any, target_context: Any) -> Any:
        try:
            reduced = zlib.decompress(self._path(sig).read_bytes())  # its checksum shows up a damaged file
        except (FileNotFoundError, zlib.error):
            return None
        return CompileResult._rebuild(target_context, *pickle.loads(reduced))
