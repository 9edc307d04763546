"""The two decorators for compiled code. Neither kind of function allocates, so neither counts references."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from functools import cache, wraps
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba import njit, types
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompileResult, Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from numba.extending import lower_builtin, type_callable

from lesionflow.errors import InputError
from lesionflow.files import digest, lock, replacing
from lesionflow.native import store
from lesionflow.native.processor import processor
from lesionflow.sources import source_digest

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inner(function: F) -> F:
    """A function that only compiled code calls. It is inlined: a call would copy every array of its tuples.

    `njit` would optimise and emit it again inside each caller on the way up, which doubles the wait of a first run.
    """

    @cache
    def translated(*arguments: Any) -> CompileResult:
        flags, context = Flags(), cpu_target.target_context
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
        flags.error_model = "numpy"
        library = _Unfinished(context.codegen(), function.__name__)
        return compile_extra(cpu_target.typing_context, context, function, arguments, None, flags, {}, library)

    @type_callable(function)
    def typer(_: Any) -> Callable[..., Any]:
        return wraps(function)(lambda *arguments: translated(*map(types.unliteral, arguments)).signature)

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = translated(*signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    return function


class _Unfinished(JITCodeLibrary):
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def entry(check: Callable[[], bool]) -> Callable[[F], F]:
    """Compile a function that Python calls, and keep the machine code for later processes.

    Compilers have bugs, so new code is neither used nor kept until `check` has had a known answer from it. Checks
    must not call each other's functions in a circle: two processes could each hold the lock that the other waits for.
    """

    def decorate(function: F) -> F:
        dispatcher: Any = njit(nogil=True, **_OPTIONS)(function)
        code = dispatcher._cache = _CheckedCode(f"{function.__module__}.{function.__name__}", dispatcher, check)

        @wraps(function)
        def call(*arguments: Any) -> Any:
            return (code.on_trial.get() or dispatcher)(*arguments)

        return cast(F, call)

    return decorate


class _CheckedCode(NullCache):
    """In place of numba's cache, which watches only the defining file and shares one index among processors.

    It never misses: numba would put code that it compiles itself to use at once, in every thread.
    """

    def __init__(self, name: str, dispatcher: Any, check: Callable[[], bool]) -> None:
        self.name, self.dispatcher, self.check = name, dispatcher, check
        self.on_trial: ContextVar[Callable[..., Any] | None] = ContextVar(name, default=None)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (found := self._read(sig, target_context)) is not None:
            return found
        with ExitStack() as held:
            with suppress(OSError):  # of jobs that start together, one compiles and the others wait for it
                held.enter_context(lock(store.folder() / f"{self.name}.lock"))
            if (found := self._read(sig, target_context)) is not None:
                return found
            compiled = self._compile(sig)
            self._try_out(compiled)
            with suppress(OSError), replacing(store.folder() / self._file_name(sig)) as file:  # a full disk costs time
                file.write(zlib.compress(dumps(compiled._reduce()), level=1))
            return compiled

    def _compile(self, sig: Any) -> Any:
        # Our loops run for a handful of vectors, and unrolling them only adds branches. The setting is the process's.
        llvm.set_option("", "-unroll-runtime=false")
        try:
            return self.dispatcher._compiler.compile(sig, None)
        finally:
            llvm.set_option("", "-unroll-runtime=true")

    def _try_out(self, compiled: Any) -> None:
        token = self.on_trial.set(compiled.entry_point)
        try:
            right = self.check()
        finally:
            self.on_trial.reset(token)
        if not right:
            raise InputError(
                "This computer got a wrong answer to a test calculation, so no result was made with it. Your data and "
                "settings are not the cause. Use another computer, or type `export NUMBA_CPU_NAME=generic` and try "
                "again, which is slower and is tested in the same way. Please tell lesionflow's authors: "
                f"{self.name} is wrong on the processor {processor()!r} with numba {numba.__version__}."
            )

    def _file_name(self, sig: Any) -> str:
        return f"{self.name}.{digest(str(sig), source_digest(self.dispatcher.py_func.__module__, __name__))}"

    def _read(self, sig: Any, target_context: Any) -> Any:
        for path in store.copies(self._file_name(sig)):
            try:
                reduced = zlib.decompress(path.read_bytes())  # its checksum shows up a damaged file
            except (OSError, zlib.error):
                continue
            return CompileResult._rebuild(target_context, *pickle.loads(reduced))
        return None
