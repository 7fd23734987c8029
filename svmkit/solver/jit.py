"""How this package compiles: once, into Numba's cache, with no allocation and without the GIL."""

import contextlib
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.types import unliteral

from svmkit.types import COMPILING, Progress

Function = TypeVar("Function", bound=Callable[..., Any])

# Without the runtime there is no reference counting, which would cost more than many of these functions do.
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_COMPILED_FILES = (
    "jit",
    "lanes",
    "atomics",
    "kernels",
    "gradient",
    "pairs",
    "state",
    "active",
    "rounds",
    "smo",
    "scoring",
)
_DIGEST = zlib.crc32(b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _COMPILED_FILES))


def entry(function: Function) -> Function:
    """A compiled function that Python calls."""
    # Numba would notice a change to the function's own file only. Its cache is filed by name, so name them all.
    function.__qualname__ += f"_{_DIGEST:08x}"
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # nowhere to write a cache: compile on every run
        compiled.enable_caching()
    return cast(Function, compiled)


def internal(function: Function, *, forceinline: bool = False) -> Function:
    """A compiled function that only compiled code calls."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": forceinline}
    compiled: Any = numba.njit(**options)(function)
    # Numba would compile it again for each constant that a caller passes.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda arguments, keywords: resolve(tuple(map(unliteral, arguments)), keywords)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """An `internal` function that always becomes part of its caller, so that lanes stay in registers."""
    return internal(function, forceinline=True)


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
