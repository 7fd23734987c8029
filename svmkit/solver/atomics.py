"""Atomic access to int64 arrays, by which threads share work without returning to Python."""

import platform
from typing import Any

from llvmlite import ir
from numba import types

from svmkit.solver.numba_hooks import Code, primitive


@primitive(lambda array, index: types.int64)
def read(code: Code, array: int, index: int) -> Any:
    return code.builder.load_atomic(code.address(array, index), "acquire", 8)


@primitive(lambda array, index, value: types.none)
def write(code: Code, array: int, index: int, value: int) -> None:
    code.builder.store_atomic(code.scalar(value, types.int64), code.address(array, index), "release", 8)


@primitive(lambda array, index, value: types.int64)
def fetch_add(code: Code, array: int, index: int, value: int) -> Any:
    return code.builder.atomic_rmw("add", code.address(array, index), code.scalar(value, types.int64), "acq_rel")


@primitive(lambda: types.none)
def pause(code: Code) -> None:
    """Tell the processor that this is a waiting loop, so that a sibling thread gets the core."""
    if platform.machine().lower() in ("x86_64", "amd64"):
        code.call("llvm.x86.sse2.pause", ir.VoidType())
