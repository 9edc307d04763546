"""Which kind of processor this is. Near-ties can fall differently on another."""

import os

import llvmlite.binding as llvm


def processor() -> str:
    return os.environ.get("NUMBA_CPU_NAME") or str(llvm.get_host_cpu_name())


def instruction_sets() -> str:
    return os.environ.get("NUMBA_CPU_FEATURES", str(llvm.get_host_cpu_features().flatten()))
