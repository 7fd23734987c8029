"""Each feature of a window, defined once: its arithmetic in NumPy beside the same arithmetic in C.

The C is pasted into codegen/templates/window_sums.h.jinja, with `count` and `window` for Jinja to fill in. Its cost is
measured for every feature in this table, by the generator that codegen/cost names.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from svmkit.types import Array

FRACTION_BITS = 8  # a feature is counted in 256ths of a level
_ONE = 2**FRACTION_BITS
_MAX_SEGMENTS = 64
_FRAME = 32  # samples in each Fourier transform
_COSINE_BITS = 10
_COSINES = np.rint(np.cos(2 * np.pi * np.arange(_FRAME) / _FRAME) * 2**_COSINE_BITS).astype(np.int64)


class Levels(NamedTuple):
    """What the host's arithmetic starts from. Results are windows x axes, with a last dimension if they are counted."""

    values: Array  # windows x axes x samples
    n: int  # samples
    total: Array
    base: Array  # the value of level 0
    done: Mapping[str, Array]  # the features that this one needs
    n_values: int


@dataclass(frozen=True)
class Feature:
    host: Callable[[Levels], Array]
    value: str  # the same in C, from `sums`, `base`, each needed feature's NAME_value, and `k` if it is counted
    needs: tuple[str, ...] = ()  # earlier features
    sums: Callable[[int], list[tuple[int, str, int]]] = lambda count: []  # bits, name and length; 0 for a scalar
    start: str = ""  # C that runs before the first sample's `add`
    add: str = ""  # C that takes `level`, which is sample `i`, once `sums->total` has
    join: str = ""  # C that takes a `block` of sums, of samples `i` up to `end`, after a `start` at level 0
    block_sums: list[tuple[int, str, int]] | None = None  # if they are not `sums`; with none, a block does not `add`
    block_start: str = ""  # C that a block runs besides `start`
    second_pass: str = ""  # C that takes each sample again, once the total is known
    routines: str = ""  # C functions for the above
    tables: Callable[[int, int], dict[str, tuple[str, Array]]] = lambda count, length: {}  # meanings and values
    shares: tuple[str, ...] = ()  # what its C has in common with others: the variable `base`, the function `root`
    quick: bool = True  # an interrupt has time for `add` on several overlapping windows
    shift: int | None = None  # its fraction bits, if it is not in the reading's units
    default_count: Callable[[int], int] | None = None  # for a feature of several values, by the window's length
    rules: Callable[[int, int], dict[str, bool]] = lambda count, length: {}  # by message, what must hold


def _root(values: Array) -> Array:
    """The square root, rounded down, of whole numbers below 2^62."""
    guess = np.sqrt(values).astype(np.int64)
    root: Array = guess - (guess * guess > values) + ((guess + 1) * (guess + 1) <= values)
    return root


def segment_edges(count: int, length: int) -> Array:
    return np.arange(count + 1) * length // count


def _segments(w: Levels) -> Array:
    """The mean of each of several stretches of nearly equal length."""
    edges = pairwise(segment_edges(w.n_values, w.n))
    return np.dstack([w.base + w.values[..., a:b].sum(axis=2) * _ONE // (b - a) for a, b in edges])


def _bands(w: Levels) -> Array:
    """The RMS of each band: bins 1 to 16 of each whole frame's Fourier transform, in equal groups."""
    frames = w.n // _FRAME
    framed = w.values[..., : frames * _FRAME].reshape(*w.total.shape, frames, _FRAME)
    turns = np.arange(_FRAME)[:, None] * np.arange(1, _FRAME // 2 + 1)
    parts = (np.abs(framed @ _COSINES[(turns + offset) % _FRAME]) >> _COSINE_BITS for offset in (0, _FRAME // 4))
    power = sum(part * part for part in parts) * np.array([2] * (_FRAME // 2 - 1) + [1])  # the last bin has no mirror
    energy = power.sum(axis=2).reshape(*w.total.shape, w.n_values, -1).sum(axis=3)
    return np.asarray(_root(energy * frames) * _ONE // (frames * _FRAME))


_BAND_ROUTINES = """
/* The size of one part of a Fourier coefficient. The positive cosines add up to under 2^14, so the sum fits. */
IMPL_APART uint64_t impl_wave_squared(const uint16_t *frame, impl_index_t bin, impl_index_t phase)
{
    int32_t sum = 0;
    for (impl_index_t i = 0u; i < 32u; i++) {
        sum += (int32_t)frame[i] * (int32_t)impl_cosine(((i * bin) + phase) % 32u);
    }
    const uint32_t size = (uint32_t)((sum < 0) ? -sum : sum) >> 10;
    return (uint64_t)size * size;
}

/* Adds a full frame, whose energy is about 2^40 at most. Every bin but the last stands for its mirror image too. */
IMPL_APART void impl_add_frame(impl_axis_t *sums, int is_first)
{
    impl_index_t bin = 1u;
    for (impl_index_t band = 0u; band < {{ count }}u; band++) {
        uint64_t energy = (is_first != 0) ? 0u : sums->energy[band];
        for (; bin <= ((band + 1u) * {{ 16 // count }}u); bin++) {
            const uint64_t power = impl_wave_squared(sums->frame, bin, 0u) + impl_wave_squared(sums->frame, bin, 8u);
            energy += (bin < 16u) ? (2u * power) : power;
        }
        sums->energy[band] = energy;
    }
}
"""

# A model's features come in this order, so a new one goes last.
FEATURES = {
    "mean": Feature(
        lambda w: w.base + w.total * _ONE // w.n,
        "base + impl_ratio(sums->total, NAME_WINDOW_LENGTH)",
        shares=("base",),
    ),
    "std": Feature(
        lambda w: _root(w.n * (w.values * w.values).sum(axis=2) - w.total * w.total) * _ONE // w.n,
        "impl_ratio(\n    impl_root((sums->squares * NAME_WINDOW_LENGTH) - ((uint64_t)sums->total * sums->total)), "
        "NAME_WINDOW_LENGTH)",
        sums=lambda count: [(64, "squares", 0)],
        start="sums->squares = 0u;",
        add="sums->squares += (uint32_t)level * level;",
        join="sums->squares += block->squares;",
        shares=("root",),
    ),
    "min": Feature(
        lambda w: w.base + w.values.min(axis=2) * _ONE,
        "base + ((int32_t)sums->low * 256)",
        sums=lambda count: [(16, "low", 0)],
        start="sums->low = level;",
        add="sums->low = (level < sums->low) ? level : sums->low;",
        join="sums->low = ((i == 0u) || (block->low < sums->low)) ? block->low : sums->low;",
        shares=("base",),
    ),
    "max": Feature(
        lambda w: w.base + w.values.max(axis=2) * _ONE,
        "base + ((int32_t)sums->high * 256)",
        sums=lambda count: [(16, "high", 0)],
        start="sums->high = level;",
        add="sums->high = (level > sums->high) ? level : sums->high;",
        join="sums->high = (block->high > sums->high) ? block->high : sums->high;",
        shares=("base",),
    ),
    "mad": Feature(
        lambda w: np.abs(np.diff(w.values)).sum(axis=2) * _ONE // (w.n - 1),
        "impl_ratio(sums->change, NAME_WINDOW_LENGTH - 1u)",
        sums=lambda count: [(32, "change", 0), (16, "last", 0)],
        start="sums->change = 0u;\nsums->last = level;",
        add="sums->change += (uint16_t)((level > sums->last) ? (level - sums->last) : (sums->last - level));\n"
        "sums->last = level;",
        join="const uint16_t step = (uint16_t)(\n"
        "    (block->first > sums->last) ? (block->first - sums->last) : (sums->last - block->first));\n"
        "sums->change += block->change + ((i == 0u) ? 0u : step);\n"
        "sums->last = block->last;",
        block_sums=[(32, "change", 0), (16, "last", 0), (16, "first", 0)],
        block_start="sums->first = level;",
    ),
    "crossings": Feature(
        lambda w: np.diff(w.values * w.n > w.total[..., None]).sum(axis=2),
        "(int32_t)sums->crossings",
        sums=lambda count: [(16, "crossings", 0), (8, "above", 0)],
        second_pass="const uint8_t above = (((uint32_t)level * (uint32_t)NAME_WINDOW_LENGTH) > sums->total) ? 1u : 0u;"
        "\nsums->crossings = (uint16_t)((i == 0u) ? 0u : (sums->crossings + ((above != sums->above) ? 1u : 0u)));"
        "\nsums->above = above;",
        shift=0,
    ),
    "rms": Feature(
        lambda w: _root(w.done["mean"] ** 2 + w.done["std"] ** 2),
        "(int32_t)impl_root((uint64_t)(((int64_t)mean_value * mean_value) + ((int64_t)std_value * std_value)))",
        needs=("mean", "std"),
        shares=("root",),
    ),
    "crest": Feature(
        lambda w: np.maximum(w.done["max"], -w.done["min"]) * _ONE // np.maximum(w.done["rms"], 1),
        "impl_ratio(\n    (uint32_t)((max_value > -min_value) ? max_value : -min_value), "
        "(rms_value > 0) ? (uint32_t)rms_value : 1u)",
        needs=("min", "max", "rms"),
        shift=FRACTION_BITS,
    ),
    "segments": Feature(
        _segments,
        "base + impl_ratio(\n    sums->totals[k] - ((k == 0u) ? 0u : sums->totals[k - 1u]), "
        "(uint32_t)impl_segment_edge(k + 1u) - impl_segment_edge(k))",
        sums=lambda count: [(32, "totals", count), (8, "segment", 0)],
        start="sums->segment = 0u;",
        add="if ((i + 1u) == impl_segment_edge((impl_index_t)sums->segment + 1u)) {\n"
        "    sums->totals[sums->segment] = sums->total;\n    sums->segment++;\n}",
        join="if (end == impl_segment_edge((impl_index_t)sums->segment + 1u)) {\n"
        "    sums->totals[sums->segment] = sums->total;\n    sums->segment++;\n}",
        block_sums=[],
        tables=lambda count, length: {
            "segment_edge": ("Where each segment starts, and the last one ends.", segment_edges(count, length))
        },
        shares=("base",),
        default_count=lambda length: min(4, length),
        rules=lambda count, length: {
            f"give segments a count from 1 to {min(_MAX_SEGMENTS, length)}": 1 <= count <= min(_MAX_SEGMENTS, length)
        },
    ),
    "bands": Feature(
        _bands,
        "impl_ratio(impl_root(sums->energy[k] * {{ window.length // 32 }}u), {{ window.length // 32 * 32 }}u)",
        sums=lambda count: [(64, "energy", count), (16, "frame", _FRAME)],
        add="sums->frame[i % 32u] = level;\n"
        "if (((i + 1u) % 32u) == 0u) {\n    impl_add_frame(sums, (i < 32u) ? 1 : 0);\n}",
        routines=_BAND_ROUTINES,
        tables=lambda count, length: {"cosine": (f"A full turn of the cosine, times 2^{_COSINE_BITS}.", _COSINES)},
        shares=("root",),
        quick=False,
        default_count=lambda length: 4,
        rules=lambda count, length: {
            "give bands a count of 2, 4, 8 or 16": count in (2, 4, 8, 16),
            f"bands need a --window of {_FRAME} samples or more": length >= _FRAME,
        },
    ),
}
COUNTED = tuple(name for name, feature in FEATURES.items() if feature.default_count)
