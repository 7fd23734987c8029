"""Spectral features: each frame's band powers in decibels, pooled over a window. docs/sound.md defines them.

codegen/templates/spectrum.h.jinja does the same whole-number arithmetic.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, get_args

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.signals.fourier import STRETCHES, log_bands, log_depths
from svmkit.types import Array

Scale = Literal["linear", "geometric", "mel"]
SCALES: tuple[Scale, ...] = get_args(Scale)
FRAMES = (32, 64, 128, 256, 512, 1024)
MAX_BLOCKS = 4095  # so that a channel's sum over them fits 31 bits
FEATURE_SHIFT = 5  # a channel counts sixteenths of a half-decibel step
# A block's loudness is its strongest band's. In steps below the loudest block's:
HEARD_STEPS = 60  # 30 dB; quieter blocks are the pause around a sound, and are not pooled
LOUD_STEPS = 24  # 12 dB; the blocks within this place a contour
FLOOR_STEPS = 40  # 20 dB below a band's own peak
CHANNEL_BITS, _COSINE_BITS = 4, 6
_MOST_BANDS = 64
_STREAMED_FRAMES = 4  # a shorter window could not spare its last frame


@dataclass(frozen=True, eq=False)
class Blocks:
    """What the pooling starts from. Results are windows x channels, with a last dimension for a contour."""

    levels: Array  # windows x bands x blocks
    below: Array  # windows x 1 x blocks: the steps by which each is quieter than the loudest
    spectrum: "Spectrum"

    @cached_property
    def values(self) -> Array:
        """Windows x channels x blocks."""
        return self.spectrum.channels(self.levels)

    @cached_property
    def means(self) -> Array:
        """Of each channel."""
        return self.spectrum.channels(self.heard_mean(self.levels << CHANNEL_BITS)[..., None])[..., 0] >> CHANNEL_BITS

    def heard_mean(self, values: Array) -> Array:
        heard = self.below < HEARD_STEPS
        return _divided((values * heard).sum(axis=2), heard.sum(axis=2))


def _divided(values: Array, by: Array | int) -> Array:
    """Towards zero, as C does."""
    return np.asarray(np.sign(values) * (np.abs(values) // by))


def _shape(b: Blocks) -> Array:
    """The power, whatever the loudness. Of cepstra only the first depends on that, and it becomes 0."""
    means = b.means
    if b.spectrum.cepstra:
        return np.asarray(means * (np.arange(b.spectrum.cepstra) > 0))
    return np.asarray(means - means.sum(axis=1, keepdims=True) // b.spectrum.n_bands)


def _contour(b: Blocks) -> Array:
    """Equal stretches around the middle of the sound, wherever in the window that lies, less their mean."""
    n_blocks, count = b.levels.shape[2], b.spectrum.contour
    width, weights = b.spectrum.stretch(n_blocks), np.maximum(LOUD_STEPS - b.below, 0)
    middle = (weights @ np.arange(n_blocks) + weights.sum(axis=2) // 2) // weights.sum(axis=2)
    middle = np.full_like(middle, n_blocks // 2) if b.spectrum.aligned else middle
    places = np.clip(middle[..., None] - count * width // 2 + np.arange(count * width), 0, n_blocks - 1)
    levels = np.take_along_axis(b.levels, places, axis=2).reshape(*b.levels.shape[:2], count, width)
    totals = b.spectrum.channels(levels.sum(axis=3))
    return _divided(totals - _divided(totals.sum(axis=2, keepdims=True), count), width)


# A model's features come in this order, so a new one goes last.
POOLS: dict[str, Callable[[Blocks], Array]] = {
    "power": lambda b: b.means,
    "shape": _shape,
    "swing": lambda b: b.heard_mean(np.abs(b.values - b.means[..., None])),
    "flux": lambda b: b.heard_mean(np.abs(np.diff(b.values, prepend=b.values[..., :1]))),
    "contour": _contour,
}
FLAGS = ("emphasis", "floor", "aligned", "envelope")
COUNTED_WORDS = ("frame", "block", *SCALES, "cepstra", "contour")
WORDS = tuple(dict.fromkeys((*FLAGS, *COUNTED_WORDS, *POOLS)))


@dataclass(frozen=True, eq=False)
class Spectrum:
    frame: int  # samples in each transform
    block: int  # frames whose levels are averaged before any pooling
    scale: Scale
    edges: Array  # band b is the bins from edges[b] up to edges[b + 1]
    cepstra: int  # 0 where the channels are the bands themselves
    pools: tuple[str, ...]  # in the order of POOLS
    contour: int  # its stretches, or 0
    emphasis: bool  # each sample is first replaced by its change, so that low tones do not leak into high bands
    floor: bool  # a band is raised to FLOOR_STEPS below its peak, so that it matters less how quiet the room is
    aligned: bool  # the contour spans the window, and does not follow the sound
    envelope: bool  # the depths of a frame's beats follow its bands

    @classmethod
    def of(cls, words: Mapping[str, int], length: int, rate: float | None) -> "Spectrum":
        """From the spectral words of --features, with 0 for one that has no count."""
        frame = words.get("frame") or max([FRAMES[0], *(size for size in FRAMES[:4] if 8 * size <= length)])
        scale, *others = [scale for scale in SCALES if scale in words] or ["geometric"]
        if others or frame not in FRAMES:
            raise SvmkitError("--features takes one of linear, geometric and mel, and a frame of 32, 64 ... 1024")
        if scale == "mel" and not rate:
            raise SvmkitError("mel bands depend on the sample rate: give --rate")
        most = min(frame // 4, _MOST_BANDS)
        if (bands := words.get(scale) or min(most, 16)) > most:
            raise SvmkitError(f"a frame of {frame} samples has at most {most} bands: ask for fewer, or a longer frame")
        pools = tuple(name for name in POOLS if name in words) or ("power",)
        cepstra = words.get("cepstra") or min(bands, 8) * ("cepstra" in words)
        contour = words.get("contour") or 8 * ("contour" in words)
        edges = _edges(scale, bands, frame, rate)
        block = words.get("block") or 1
        flags = {flag: flag in words for flag in FLAGS}
        return cls(frame, block, scale, edges, cepstra, pools, contour, **flags)

    def rules(self, length: int) -> dict[str, bool]:
        """By message, what the arithmetic relies on."""
        if self.frame not in FRAMES or self.block not in (1, 2, 4, 8, 16, 32, 64):
            return {"give frame a count of 32, 64 ... 1024, and block one of 1, 2, 4 ... 64": False}
        edges, step, n_blocks = self.edges, self.step, self.n_blocks(length)
        sound = edges.dtype.kind == "i" and edges.ndim == 1 and 1 <= self.n_bands <= min(self.frame // 4, _MOST_BANDS)
        return {
            "the spectrum's bands are out of order": (
                sound and int(edges[0]) == 1 and bool((np.diff(edges) > 0).all() and edges[-1] == self.frame // 2)
            ),
            "the spectrum's features are out of order": (
                () != self.pools == tuple(name for name in POOLS if name in self.pools)
                and ("contour" in self.pools) == (self.contour != 0)
            ),
            "give cepstra a count no larger than that of the bands": sound and 0 <= self.cepstra <= self.n_bands,
            f"a window must hold 1 to {MAX_BLOCKS:,} blocks of {step} samples: change --window, frame or block": (
                1 <= n_blocks <= MAX_BLOCKS
            ),
            f"give contour a count from 1 to {min(n_blocks, 64)}": 0 <= self.contour <= min(n_blocks, 64),
        }

    def words(self) -> list[str]:
        """As --features takes them."""
        counts = {"frame": self.frame, "block": self.block * (self.block > 1), self.scale: self.n_bands}
        counted = [f"{word}:{count}" for word, count in (counts | {"cepstra": self.cepstra}).items() if count]
        pools = [f"contour:{self.contour}" if name == "contour" else name for name in self.pools]
        return ["emphasis"] * self.emphasis + counted + pools + [flag for flag in FLAGS[1:] if getattr(self, flag)]

    def streams(self, length: int) -> bool:
        """Then each frame is transformed while the next comes in, so a window's last frame is not waited for."""
        return length >= _STREAMED_FRAMES * self.frame

    def n_blocks(self, length: int) -> int:
        return (length // self.frame - self.streams(length)) // self.block

    def stretch(self, n_blocks: int) -> int:
        """The blocks in each of a contour's stretches, which unless aligned span about two thirds of the window."""
        around = max((4 * n_blocks + 3 * self.contour) // (6 * self.contour), 1)
        return min(n_blocks // self.contour if self.aligned else around, MAX_BLOCKS // 2)

    @property
    def step(self) -> int:
        """The samples in a block."""
        return self.frame * self.block

    @property
    def n_bands(self) -> int:
        return self.edges.size - 1

    @property
    def n_levels(self) -> int:
        return self.n_bands + STRETCHES // 2 * self.envelope

    @property
    def n_channels(self) -> int:
        return self.cepstra or self.n_bands

    @cached_property
    def cosines(self) -> Array:
        """Cepstra x bands: the DCT-II."""
        turns = np.outer(np.arange(self.cepstra), np.arange(self.n_bands) + 0.5) / self.n_bands
        return np.asarray(np.rint(np.cos(np.pi * turns) * 2**_COSINE_BITS).astype(np.int64))

    def names(self, rate: float | None) -> list[str]:
        """Each channel's features in turn, and then the envelope's."""
        channels = [f"cepstrum{k}" for k in range(self.cepstra)] or [
            f"{low * rate / self.frame:.5g}-{high * rate / self.frame:.5g}Hz" if rate else f"band{index + 1}"
            for index, (low, high) in enumerate(pairwise(self.edges - 0.5))
        ]
        pools = [name for name in self.pools if name != "contour"] + [f"contour{s + 1}" for s in range(self.contour)]
        beats = range(1, self.n_levels - self.n_bands + 1)
        depths = [f"envelope_{k * rate / self.frame:.5g}Hz" if rate else f"envelope{k}" for k in beats]
        return [f"{channel}_{pool}" for channel in channels for pool in pools] + depths

    def levels(self, samples: Array, n_blocks: int | None = None) -> Array:
        """Windows x levels x blocks, from windows x samples."""
        n_blocks = n_blocks or self.n_blocks(samples.shape[1])
        frames = samples[:, : n_blocks * self.step].reshape(-1, self.frame)
        changes = np.diff(frames, prepend=frames[:, :1]) if self.emphasis or self.envelope else frames
        levels = log_bands(np.clip(changes + 2**15, 0, 2**16 - 1) if self.emphasis else frames, self.edges)
        if self.envelope:
            levels = np.hstack([levels, log_depths(changes)])
        total = levels.reshape(len(samples), n_blocks, self.block, -1).sum(axis=2)
        return np.asarray((total + self.block // 2) // self.block).transpose(0, 2, 1)

    def channels(self, levels: Array) -> Array:
        return np.asarray((self.cosines @ levels) >> CHANNEL_BITS if self.cepstra else levels << CHANNEL_BITS)

    def pooled(self, levels: Array) -> Array:
        """Windows x features, as whole numbers."""
        loudness = levels[:, : self.n_bands].max(axis=1, keepdims=True)
        if self.floor:
            levels = np.maximum(levels, levels.max(axis=2, keepdims=True) - FLOOR_STEPS)
        levels, depths = np.split(levels, [self.n_bands], axis=1)
        blocks = Blocks(levels, loudness.max(axis=2, keepdims=True) - loudness, self)
        pooled = np.dstack([POOLS[name](blocks) for name in self.pools]).reshape(len(levels), -1)
        return np.hstack([pooled, blocks.heard_mean(depths << CHANNEL_BITS)])


def _edges(scale: Scale, count: int, frame: int, rate: float | None) -> Array:
    """Evenly spaced on the scale, from bin 1 to the last below half the rate. Every band has a bin of its own."""
    # A mel is the logarithm of the frequency plus 700 Hz, so the three scales differ only in that offset.
    offset = {"linear": 1e9, "geometric": 0.0, "mel": 700 * frame / (rate or 1.0)}[scale]
    edges = [1]
    for left in range(count, 0, -1):
        ratio = ((frame // 2 + offset) / (edges[-1] + offset)) ** (1 / left)
        edges.append(max(round((edges[-1] + offset) * ratio - offset), edges[-1] + 1))
    return np.array(edges)
