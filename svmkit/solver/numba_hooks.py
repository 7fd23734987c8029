"""Everything that the solver takes from Numba beyond its documented API, and why.

pyproject.toml caps Numba's version because of this file, and tests/test_private_hooks.py names each hook that has gone.
Add no more.
"""

import contextlib
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.types import unliteral
from numba.extending import lower_builtin, models, register_model, type_callable

# No public call says which instructions Numba compiles for, and a user's NUMBA_CPU_NAME must be honoured.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]
LANE_BYTES = 256 if "+avx512f" in _FEATURES else 64  # four values and their operands must fit the registers
I32, I64 = ir.IntType(32), ir.IntType(64)

# `_nrt` turns off reference counting, which would cost more than many of the functions do. Leaving out the wrappers
# that nothing calls shortens the first run.
_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compile_cached(function: Callable[..., Any], digest: int) -> Any:
    """For Python to call. Numba notices a change to the function's own file only, so `digest` stands for the others."""
    function.__qualname__ += f"_{digest:08x}"  # the cache is filed by this name
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # `cache=True` would fail where there is nowhere to write
        compiled.enable_caching()
    return compiled


def compile_once(function: Callable[..., Any], forceinline: bool) -> Any:
    """For compiled code to call. Numba would otherwise compile it again for each constant that a caller passes."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "forceinline": forceinline}
    compiled: Any = numba.njit(**options)(function)
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda arguments, keywords: resolve(tuple(map(unliteral, arguments)), keywords)
    return compiled


# Numba has no SIMD type, so one is added. Its operations are LLVM instructions, written through the target context.
class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, LANE_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count)
        super().__init__(manager, lanes, vector)  # type: ignore[no-untyped-call]


def primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make an intrinsic of `emit(code, *arguments)`, given a function from argument types to the result's type."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def name(*arguments: Any) -> Any:
            raise TypeError(f"{emit.__name__} runs only in compiled code")

        name.__name__ = name.__qualname__ = emit.__name__
        type_callable(name)(lambda _: result)
        lower_builtin(name, types.VarArg(types.Any))(lowering(emit))
        return name

    return define


def lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = emit(Code(context, builder, signature, arguments), *range(len(arguments)))
        return context.get_dummy_value() if value is None else value

    return lower


class Code:
    """The function being compiled, and a primitive's arguments by their position."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.types, self.result = signature.args, signature.return_type

    def scalar(self, position: int, wanted: Any) -> Any:
        return self.context.cast(self.builder, self.values[position], self.types[position], wanted)

    def lanes(self, position: int) -> Any:
        """The argument as lanes of the result's type, repeating a scalar."""
        if isinstance(self.types[position], LanesType):
            return self.values[position]
        empty = self.context.get_value_type(self.result)(ir.Undefined)
        first = self.builder.insert_element(empty, self.scalar(position, self.result.dtype), I32(0))
        return self.builder.shuffle_vector(first, empty, ir.VectorType(I32, self.result.count)(None))

    def address(self, array: int, index: int, pointee: Any = None) -> Any:
        data = self.context.make_array(self.types[array])(self.context, self.builder, self.values[array]).data
        element = self.builder.gep(data, [self.scalar(index, types.int64)], inbounds=True)
        return element if pointee is None else self.builder.bitcast(element, pointee.as_pointer())

    def call(self, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments, fastmath=flags)
