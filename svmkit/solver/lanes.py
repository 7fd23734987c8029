"""SIMD values for Numba, so that the hot loops do not depend on what LLVM chooses to vectorise.

One value spans several machine registers, which gives every loop independent chains of work. `+ - * /` act lane by
lane, with a scalar allowed on the right. Arrays are indexed flat and unchecked. The functions here run only in
compiled code.
"""

import math
import operator
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

from svmkit.solver.numba_hooks import I64, Code, LanesType, lowering, primitive

Lanes: TypeAlias = Any


def _arithmetic(operation: Any, instruction: str) -> None:
    def emit(code: Code, a: int, b: int) -> Any:
        # `contract` lets a multiply and an add fuse, and allows nothing else.
        return getattr(code.builder, instruction)(code.lanes(a), code.lanes(b), flags=("contract",))

    type_callable(operation)(lambda _: lambda a, b: a if isinstance(a, LanesType) else None)
    lower_builtin(operation, LanesType, types.Any)(lowering(emit))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _arithmetic(getattr(operator, _name), _instruction)
    _arithmetic(getattr(operator, "i" + _name), _instruction)


@primitive(lambda array: types.int64)
def width(code: Code, array: int) -> Any:
    """How many of the array's elements make one value."""
    return I64(LanesType(code.types[array].dtype).count)


@primitive(lambda array, index: array.dtype)
def peek(code: Code, array: int, index: int) -> Any:
    return code.builder.load(code.address(array, index))


@primitive(lambda array, index, value: types.none)
def poke(code: Code, array: int, index: int, value: int) -> None:
    code.builder.store(code.scalar(value, code.types[array].dtype), code.address(array, index))


@primitive(lambda array, value: LanesType(array.dtype))
def splat(code: Code, array: int, value: int) -> Any:
    """`value` in every lane, in the array's precision."""
    return code.lanes(value)


@primitive(lambda array, index: LanesType(array.dtype))
def load(code: Code, array: int, index: int) -> Any:
    return code.builder.load(code.address(array, index, code.context.get_value_type(code.result)), align=4)


@primitive(lambda array, index, lanes: types.none if lanes.dtype == array.dtype else None)
def store(code: Code, array: int, index: int, lanes: int) -> None:
    code.builder.store(code.values[lanes], code.address(array, index, code.values[lanes].type), align=4)


@primitive(lambda array, index, lanes: types.none if array.dtype == types.float64 else None)
def add_into(code: Code, array: int, index: int, lanes: int) -> None:
    """Add lanes of either precision to a float64 array."""
    wide = ir.VectorType(ir.DoubleType(), code.types[lanes].count)
    address = code.address(array, index, wide)
    value = code.values[lanes] if code.values[lanes].type == wide else code.builder.fpext(code.values[lanes], wide)
    code.builder.store(code.builder.fadd(code.builder.load(address, align=8), value), address, align=8)


@primitive(lambda a, b, then, otherwise: a)
def if_greater(code: Code, a: int, b: int, then: int, otherwise: int) -> Any:
    greater = code.builder.fcmp_ordered(">", code.lanes(a), code.lanes(b))
    return code.builder.select(greater, code.lanes(then), code.lanes(otherwise))


@primitive(lambda a, b: a)
def maximum(code: Code, a: int, b: int) -> Any:
    return _extreme(code.builder, ">", code.lanes(a), code.lanes(b))


@primitive(lambda a, b: a)
def minimum(code: Code, a: int, b: int) -> Any:
    return _extreme(code.builder, "<", code.lanes(a), code.lanes(b))


def _extreme(builder: Any, comparison: str, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


@primitive(lambda lanes: lanes.dtype)
def largest(code: Code, lanes: int) -> Any:
    kind, value = code.types[lanes], code.values[lanes]
    name = f"llvm.vector.reduce.fmax.v{kind.count}f{kind.dtype.bitwidth}"
    return code.call(name, value.type.element, value, flags=("nnan", "nsz"))


@primitive(lambda lanes, value, starts: types.int64)
def position_of(code: Code, lanes: int, value: int, starts: int) -> Any:
    """starts[k] + k, for the first lane k that equals `value`."""
    builder, code.result = code.builder, code.types[lanes]
    equal = builder.fcmp_unordered("==", code.lanes(lanes), code.lanes(value))
    bits = builder.bitcast(equal, ir.IntType(code.result.count))
    lane = builder.cttz(builder.or_(builder.zext(bits, I64), I64(1 << (code.result.count - 1))), ir.IntType(1)(1))
    return builder.add(builder.fptosi(builder.extract_element(code.values[starts], lane), I64), lane)


@primitive(lambda t: t)
def exp2(code: Code, t: int) -> Any:
    """2^t to the lanes' precision, for t up to 100. Results stay well clear of the slow subnormal numbers."""
    builder, kind, floats = code.builder, code.result, code.values[t].type
    mantissa, degree, least = (23, 5, -60.0) if kind.dtype.bitwidth == 32 else (52, 11, -400.0)
    integers = ir.VectorType(ir.IntType(kind.dtype.bitwidth), kind.count)

    def constant(value: float) -> Any:
        return floats([float(value)] * kind.count)

    exponent = _extreme(builder, ">", code.values[t], constant(least))
    rounder = constant(1.5 * 2**mantissa)  # adding this leaves the nearest integer in the low bits
    rounded = builder.fadd(exponent, rounder)
    fraction = builder.fsub(exponent, builder.fsub(rounded, rounder))
    highest, *others = _exp2_series(degree)
    power = constant(highest)
    for term in others:
        power = builder.fadd(builder.fmul(power, fraction, flags=("contract",)), constant(term), flags=("contract",))
    shifted = builder.shl(builder.bitcast(rounded, integers), integers([mantissa] * kind.count))
    return builder.bitcast(builder.add(builder.bitcast(power, integers), shifted), floats)


def _exp2_series(degree: int) -> list[float]:
    """Coefficients for 2^f on [-1/2, 1/2], highest first: a least-squares fit that is exact at 0."""
    f = np.cos(np.pi * (np.arange(64) + 0.5) / 64) / 2
    powers = f[:, None] ** np.arange(degree, 0, -1) / 2 ** f[:, None]
    return [*np.linalg.lstsq(powers, np.expm1(f * math.log(2)) / 2**f)[0], 1.0]
