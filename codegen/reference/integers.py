"""The header's integer primitives in NumPy, bit for bit. Every array here is int64."""

import math
from typing import Any

import numpy as np

from svmkit.types import Array

INT32_MAX = 2**31 - 1
MISSING = -(2**31)  # stands for NaN among fixed-point readings
ONE = 2**30  # 1.0, where kernel values have 30 fraction bits
TOP_BIT_EXPONENT = 127 + 30  # float's exponent field for 2^30
HALVINGS_A_TURN = 4  # when a linear model coarsens its steps: six turns at most, and 11 bits left at least
NARROW_REACH, PRECISE_REACH = 18, 32  # from this t on, 2^-t rounds to 0 in 16 bits and in 30

PRECISE_TABLE_BITS = 7
# (1 - 2^-x) / x is A - B x between two of that table's entries, which leaves the exponential within 2^-28.
_A, _B = np.polynomial.Chebyshev.interpolate(
    lambda x: (1 - 2.0**-x) / x, 1, (2.0**-9, 2.0**-PRECISE_TABLE_BITS)
).convert(kind=np.polynomial.Polynomial)
EXP2_SLOPE = round(_A * 2**31), round(-_B * 2**18)
RECIPROCAL_START = round(24 / 17 * ONE), round(16 / 17 * ONE)  # a - b d is within 1/17 of 1 / (2 d) on [1/2, 1]


def floor_log2(value: float) -> int:
    return math.frexp(value)[1] - 1


def narrowest_type(values: Array) -> np.dtype[Any]:
    """The smallest type in which a header can store these."""
    if values.dtype.kind == "f":
        return np.dtype("float32")
    kinds = (np.iinfo(name) for name in ("uint8", "int8", "uint16", "int16", "int32", "uint32", "int64"))
    return next(kind.dtype for kind in kinds if kind.min <= int(values.min()) and int(values.max()) <= kind.max)


def rounded(values: Array) -> Array:
    if not np.all(np.abs(values) < 2.0**63):
        raise OverflowError("a number does not fit 64 bits")
    whole: Array = np.rint(values).astype(np.int64)
    return whole


def shift_round(values: Array, bits: int | Array) -> Array:
    """values / 2^bits, to the nearest; halves go up."""
    return np.asarray((values + ((np.int64(1) << bits) >> 1)) >> bits)


def rescale(values: Array, shifts: Array | int) -> Array:
    """values * 2^shifts, to the nearest; halves go away from zero, and the result saturates at +-INT32_MAX."""
    magnitudes = np.minimum(np.floor(np.ldexp(np.abs(values).astype(np.float64), shifts) + 0.5), INT32_MAX)
    return rounded(np.copysign(magnitudes, values))


def to_float(values: Array, shift: int | Array) -> Array:
    """values / 2^shift, cut to float's 24 bits."""
    fraction, exponent = np.frexp(values.astype(np.float64))
    return np.asarray(np.ldexp(np.trunc(fraction * 2**24), exponent - 24 - shift))


def exact_product(left: Array, right: Array) -> Array:
    """left @ right modulo 2^64, for entries of up to 32 bits. BLAS is exact on 16-bit halves, and far faster."""

    def halves(values: Array) -> list[Array]:
        parts = [values] if np.abs(values).max(initial=0) < 2**16 else [values & 0xFFFF, values >> 16]
        return [part.astype(np.float64) for part in parts]

    rights = halves(right)
    products = (
        (a @ b).astype(np.int64) << 16 * (i + j) for i, a in enumerate(halves(left)) for j, b in enumerate(rights)
    )
    return np.asarray(sum(products))


def exp2_table(bits: int) -> Array:
    """65535 * 2^-f at 2^bits even steps from 0, with 16 fraction bits. Those are also the slope to the next entry."""
    values = 65535 * 2 ** -np.linspace(0, 1, 2**bits + 1)
    slopes = rounded(-np.diff(values) * 2**bits)
    sag = np.r_[0, values[1:-1]] * (math.log(2) / 2**bits) ** 2 / 16  # half of what a chord lies above the curve
    return np.asarray(rounded(values[:-1] - sag - slopes / 2**16) << 16 | slopes)


def precise_table() -> Array:
    """2^30 * 2^-f at even steps from 0 up to 1."""
    return rounded(ONE * 2 ** -np.linspace(0, 1, 2**PRECISE_TABLE_BITS, endpoint=False))


def exp2_q16(t: Array, shift: int, table_bits: int) -> Array:
    """65535 * 2^-(t / 2^shift), interpolated in the table."""
    entry, along = np.divmod((t >> (shift - 16)) & 0xFFFF, 2 ** (16 - table_bits))
    above = exp2_table(table_bits)[entry]
    return shift_round(above - (above & 0xFFFF) * along, 16 + np.minimum(t >> shift, NARROW_REACH))


def exp2_q30(t: Array, shift: int, *, wide: bool = True) -> Array:
    """2^30 * 2^-(t / 2^shift): an entry of the table, less a share of it that is a parabola in the rest of t."""
    fraction = t & (2**shift - 1)
    fraction = fraction >> (shift - 30) if shift > 30 else fraction << (30 - shift)
    entry, rest = np.divmod(fraction, 2 ** (30 - PRECISE_TABLE_BITS))
    slope = EXP2_SLOPE[0] - ((rest >> 7) * EXP2_SLOPE[1] >> 10)
    above = precise_table()[entry]
    if wide:
        value = above - (above * ((rest << 8) * slope >> 32) >> 37)
    else:  # in 16-bit products, to within 2^-22
        value = above - ((above >> 14) * ((rest >> 7) * (slope >> 15) >> 16) >> 9)
    return shift_round(value, np.minimum(t >> shift, PRECISE_REACH))


def tanh_q30(s: Array, shift: int) -> Array:
    """2 / (1 + 2^-|s|) - 1 with the sign of s. Newton's method takes the place of a division."""
    divisor = ONE // 2 + (exp2_q30(np.abs(s), shift) >> 1)
    half = RECIPROCAL_START[0] - shift_round(RECIPROCAL_START[1] * divisor, 30)
    for _ in range(3):
        half += 2 * shift_round(half * (ONE // 2 - shift_round(divisor * half, 30)), 30)
    return np.asarray(np.where(s < 0, ONE - 2 * half, 2 * half - ONE))


def power_q30(s: Array, bits: int, degree: int) -> tuple[Array, Array]:
    """(s / 2^bits)^degree as value / 2^(30 + down), which keeps 30 bits however small it is. s saturates at 2^bits."""
    magnitude, down = np.minimum(np.abs(s), 2**bits - 1), np.zeros_like(s)
    while (small := (magnitude < 2 ** (bits - 1)) & (down < 62)).any():
        magnitude, down = magnitude << small, down + degree * small
    base = value = magnitude >> (bits - 30)
    for _ in range(degree - 1):
        value = shift_round(value * base, 30)
        small = value < ONE // 2
        value, down = value << small, down + small
    return np.where((s < 0) & (degree % 2 == 1), -value, value), down
