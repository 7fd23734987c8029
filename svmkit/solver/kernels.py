"""The Numba form of the kernels, for training and for batch prediction.

Every kernel is a `shape` applied to a sum t over the features, with gamma and the other constants folded into the
rows beforehand. One side of the sum is stored feature by feature in panels, one SIMD value wide.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from svmkit.kernel import Kernel
from svmkit.solver.jit import inlined, internal
from svmkit.solver.lanes import Lanes, exp2, load, minimum, peek, poke, splat, store, width
from svmkit.solver.numba_hooks import LANE_BYTES
from svmkit.types import Array

# How t is formed. The last column of a row is its bias.
DOT = 0  # a.b + both biases
DIFFERENCE = 1  # -|a - b|^2 / 2, which does not cancel when rows lie far from the origin
TABLE = 2  # scale * values[a, b]

# What is made of t.
PLAIN, EXPONENTIAL, POWER, TANH = range(4)
_SHAPES = {"linear": PLAIN, "custom": PLAIN, "rbf": EXPONENTIAL, "poly": POWER, "sigmoid": TANH}

ROUNDING = 2.0**-23  # of float32
LOG2_E = math.log2(math.e)
_NARROW = 24  # up to this many features, differences cost about what a dot product does
_SAFE_BIAS = 16.0  # beyond this, the dot form of RBF would cancel away too many bits


class Source(NamedTuple):
    """Rows made ready for `fill`, in float32 or float64."""

    values: Array
    diagonal: Array  # each row's kernel with itself
    form: int
    shape: int
    degree: int
    scale: float

    @property
    def n_columns(self) -> int:
        """Numbers that a panel holds for each row."""
        return 0 if self.form == TABLE else int(self.values.shape[1])


class Block(NamedTuple):
    """Some rows of a source, laid out in panels, with room to keep kernel rows against them."""

    rows: Array
    panels: Array
    cache: Array
    slots: Array  # for each position, where its kernel row starts in `cache`, or -1


def aligned(size: int, dtype: Any) -> Array:
    """An empty array that starts on a cache line."""
    itemsize = np.dtype(dtype).itemsize
    raw = np.empty(size * itemsize + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return np.frombuffer(raw, dtype, size, start)


def padded(count: int) -> int:
    """`count`, rounded up to whole panels of either precision."""
    return -(-count // (LANE_BYTES // 4)) * (LANE_BYTES // 4)


def make_source(kernel: Kernel, Z: Array, dtype: Any, origin: Array | None = None, form: int | None = None) -> Source:
    """Rows for the kernel of (Z - origin). Moving the origin changes nothing for RBF, and saves precision."""
    factor = {"rbf": 2 * LOG2_E * kernel.gamma, "linear": 1.0}.get(kernel.name, kernel.gamma)
    values = np.empty((len(Z), Z.shape[1] + 1), dtype)
    norms = np.empty(len(Z))
    step = 2**15 // Z.shape[1] + 1
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(Z), step):
            block = Z[start : start + step] if origin is None else Z[start : start + step] - origin
            block = block * math.sqrt(factor)
            values[start : start + step, :-1] = block
            norms[start : start + step] = np.einsum("ij,ij->i", block, block)
        if kernel.name == "rbf":
            values[:, -1], diagonal = -norms / 2, np.ones(len(Z))
            if form is None and (Z.shape[1] <= _NARROW or norms.max(initial=0) > 2 * _SAFE_BIAS):
                form = DIFFERENCE
        elif kernel.name == "linear":
            values[:, -1], diagonal = 0.0, norms
        else:
            values[:, -1], t = kernel.coef0 / 2, norms + kernel.coef0
            diagonal = np.tanh(t) if kernel.name == "sigmoid" else t**kernel.degree
        return Source(values, diagonal.astype(dtype), form or DOT, _SHAPES[kernel.name], kernel.degree, 1.0)


def rounding_growth(source: Source) -> Array:
    """For each row, about how many roundings' worth of error its kernel values carry."""
    if source.shape == EXPONENTIAL and source.form != TABLE:
        half_norms = np.abs(source.values[:, -1], dtype=np.float64)
        return np.asarray(1 + (np.sqrt(half_norms) if source.form == DIFFERENCE else 2 * half_norms))
    size = np.abs(source.diagonal, dtype=np.float64) + (source.shape == TANH)
    return np.asarray(np.sqrt(size * size.max(initial=0.0)) * (max(source.degree, 1) if source.shape == POWER else 2))


def table_source(table: Array, gamma: float | None = None) -> Source:
    """A square table of kernel values or, given RBF's gamma, of squared distances."""
    if gamma is None:
        return Source(table, table.diagonal().copy(), TABLE, PLAIN, 1, 1.0)
    return Source(table, np.ones(len(table), table.dtype), TABLE, EXPONENTIAL, 1, -gamma * LOG2_E)


@internal
def arrange(values: Array, rows: Array, count: int, panels: Array) -> None:
    """Lay out the first `count` rows, which fill whole panels."""
    lanes, columns = width(panels), values.shape[1]
    for panel in range(0, count, lanes):
        for first in range(0, columns, 64):  # a stretch of the panel that stays in the first-level cache
            for lane in range(0, lanes, 4):
                a, b = peek(rows, panel + lane) * columns, peek(rows, panel + lane + 1) * columns
                c, d = peek(rows, panel + lane + 2) * columns, peek(rows, panel + lane + 3) * columns
                for f in range(first, min(first + 64, columns)):
                    at = panel * columns + f * lanes + lane
                    w, x, y, z = peek(values, a + f), peek(values, b + f), peek(values, c + f), peek(values, d + f)
                    poke(panels, at, w)
                    poke(panels, at + 1, x)
                    poke(panels, at + 2, y)
                    poke(panels, at + 3, z)


@inlined
def _shaped(t: Lanes, shape: int, degree: int, one: Lanes) -> Lanes:
    if shape == EXPONENTIAL:
        return exp2(t)
    if shape == TANH:
        growth = exp2(minimum(t * (2 * LOG2_E), 60.0))
        return (growth - one) / (growth + one)
    if shape == PLAIN:
        return t
    for _ in range(degree):
        one *= t
    return one


@internal
def fill(source: Source, rows: Array, count: int, block: Block, start: int, stop: int, out: Array, at: int) -> None:
    """Write the kernel of rows[k] and position p of the block to out[at + k * (stop - start) + p - start]."""
    values, panels, span = source.values, block.panels, stop - start
    lanes, columns = width(values), values.shape[1]
    bias = columns - 1
    for p in range(start, stop, lanes):
        panel, target = p * columns, at + p - start
        k = 0
        while k < count:
            a, o = peek(rows, k) * columns, target + k * span
            if source.form == TABLE:
                for lane in range(lanes):
                    poke(out, o + lane, peek(values, a + peek(block.rows, p + lane)))
                store(out, o, load(out, o) * source.scale)
                k += 1
            elif k + 4 <= count:
                # Four rows at a time, so that each load from the panel serves four sums.
                b, c, d = peek(rows, k + 1) * columns, peek(rows, k + 2) * columns, peek(rows, k + 3) * columns
                ta = tb = tc = td = splat(values, 0.0)
                if source.form == DIFFERENCE:
                    for f in range(bias):
                        x = load(panels, panel + f * lanes)
                        ea, eb = x - peek(values, a + f), x - peek(values, b + f)
                        ta, tb = ta + ea * ea, tb + eb * eb
                        ec, ed = x - peek(values, c + f), x - peek(values, d + f)
                        tc, td = tc + ec * ec, td + ed * ed
                    ta, tb, tc, td = ta * -0.5, tb * -0.5, tc * -0.5, td * -0.5
                else:
                    for f in range(bias):
                        x = load(panels, panel + f * lanes)
                        ta, tb = ta + x * peek(values, a + f), tb + x * peek(values, b + f)
                        tc, td = tc + x * peek(values, c + f), td + x * peek(values, d + f)
                    x = load(panels, panel + bias * lanes)
                    ta, tb = ta + (x + peek(values, a + bias)), tb + (x + peek(values, b + bias))
                    tc, td = tc + (x + peek(values, c + bias)), td + (x + peek(values, d + bias))
                store(out, o, ta)
                store(out, o + span, tb)
                store(out, o + 2 * span, tc)
                store(out, o + 3 * span, td)
                k += 4
            else:
                t = splat(values, 0.0)
                if source.form == DIFFERENCE:
                    for f in range(bias):
                        e = load(panels, panel + f * lanes) - peek(values, a + f)
                        t += e * e
                    t *= -0.5
                else:
                    for f in range(bias):
                        t += load(panels, panel + f * lanes) * peek(values, a + f)
                    t += load(panels, panel + bias * lanes) + peek(values, a + bias)
                store(out, o, t)
                k += 1
    for o in range(at, at + count * span, lanes):
        store(out, o, _shaped(load(out, o), source.shape, source.degree, splat(values, 1.0)))
