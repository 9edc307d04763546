"""The two decorators for compiled code. Neither kind of function allocates, so neither counts references."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
from numba import njit
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from lesionflow.files import digest, lock, replacing
from lesionflow.native import store

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inner(function: F) -> F:
    """Compile a function that only compiled code calls. It is inlined: a call would copy every array of its tuples."""
    return cast(F, njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def entry(function: F) -> F:
    """Compile a function that Python calls, and keep the machine code for later processes."""
    dispatcher: Any = njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = _StoredCode(f"{function.__module__}.{function.__name__}")
    return cast(F, dispatcher)


class _StoredCode(NullCache):
    """In place of numba's cache, which watches only the defining file and shares one index among processors."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.held = ExitStack()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (found := self._read(sig, target_context)) is not None:
            return found
        self.held.close()  # after a compilation that failed
        with suppress(OSError):  # of jobs that start together, one compiles and the others wait for it
            self.held.enter_context(lock(store.folder() / f"{self.name}.lock"))
        if (found := self._read(sig, target_context)) is not None:
            self.held.close()
            return found
        # Our loops run for a handful of vectors, and unrolling them only adds branches. The setting is the process's.
        llvm.set_option("", "-unroll-runtime=false")
        self.held.callback(llvm.set_option, "", "-unroll-runtime=true")
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        """A full disk costs the next process time, and no more."""
        with self.held, suppress(OSError), replacing(store.folder() / self._file_name(sig)) as file:
            file.write(zlib.compress(dumps(cres._reduce()), level=1))

    def _file_name(self, sig: Any) -> str:
        return f"{self.name}.{digest(str(sig))}"

    def _read(self, sig: Any, target_context: Any) -> Any:
        for path in store.copies(self._file_name(sig)):
            try:
                reduced = zlib.decompress(path.read_bytes())  # its checksum shows up a damaged file
            except (OSError, zlib.error):
                continue
            return CompileResult._rebuild(target_context, *pickle.loads(reduced))
        return None
