"""How this package compiles: once, into Numba's cache, with no allocation and without the GIL."""

import contextlib
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from svmkit.solver.numba_hooks import compile_cached, compile_once
from svmkit.types import COMPILING, Progress

Function = TypeVar("Function", bound=Callable[..., Any])

_COMPILED_FILES = "numba_hooks jit lanes atomics kernels gradient pairs state active rounds smo scores"
_DIGEST = zlib.crc32(b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _COMPILED_FILES.split()))


def entry(function: Function) -> Function:
    """A compiled function that Python calls."""
    return cast(Function, compile_cached(function, _DIGEST))


def internal(function: Function) -> Function:
    """A compiled function that only compiled code calls."""
    return cast(Function, compile_once(function, forceinline=False))


def inlined(function: Function) -> Function:
    """An `internal` function that always becomes part of its caller, so that lanes stay in registers."""
    return cast(Function, compile_once(function, forceinline=True))


def compile_for(function: Any, arguments: tuple[Any, ...], progress: Progress) -> None:
    """Compile on the calling thread, where Ctrl-C works, and say so unless the cache has the code."""
    key = function, arguments[0].values.dtype  # the source comes first, and only its precision varies
    if key not in _ready:
        with _announcing(progress):
            function.compile(tuple(numba.typeof(argument) for argument in arguments))
        _ready.add(key)


_ready: set[tuple[Any, Any]] = set()


@contextlib.contextmanager
def _announcing(progress: Progress) -> Iterator[None]:
    class Announcer(event.Listener):
        def on_start(self, _: Any) -> None:
            progress(COMPILING, 0.0)

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
