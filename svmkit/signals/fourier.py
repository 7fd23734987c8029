"""A frame of samples to the logarithm of each band's power, in whole numbers that fit a small core.

codegen/templates/fourier.h.jinja does the same sums in the same order, and says why none of them overflows.
"""

from functools import cache

import numpy as np

from svmkit.types import Array

SINE_BITS = 14
STEPS_AN_OCTAVE = 6  # of power, so a step is half a decibel and every level fits a byte
QUIETEST_OCTAVE = -10  # level 0 is a power of 2^-10, which is below the noise of rounding the samples
STRETCHES = 16  # of a frame, in its envelope
DEPTH_OCTAVES = 20  # so a depth of 0 is 60 dB below the envelope's mean
# The logarithm of 1.03, 1.09 ... 1.97 in steps: the middle of each sixteenth of an octave.
LOG_STEPS = np.rint(STEPS_AN_OCTAVE * np.log2(1 + (np.arange(16) + 0.5) / 16)).astype(np.int64)


@cache
def sines(frame: int) -> Array:
    """A full turn. A cosine is the entry a quarter of a turn later."""
    return np.asarray(np.rint(np.sin(2 * np.pi * np.arange(frame) / frame) * 2**SINE_BITS), np.int32)


@cache
def bit_reversed(count: int) -> Array:
    return np.arange(count).reshape((2,) * (count.bit_length() - 1)).T.ravel()


def log_bands(frames: Array, edges: Array) -> Array:
    """Frames x bands, from frames x levels. Band b is the bins from `edges[b]` up to `edges[b + 1]`.

    The power is that of the transform divided by half the frame, so a sine wave's is its amplitude squared.
    """
    levels = np.ascontiguousarray(frames.T, np.int32)
    low, high = levels.min(axis=0), levels.max(axis=0)
    # Each frame is stretched to fill 15 bits, so that a quiet one loses nothing to rounding.
    up = 16 - np.maximum(np.frexp(high - low)[1], 2)
    samples = ((levels - low - ((high - low + 1) >> 1)) << up) >> 1
    order = bit_reversed(len(levels) // 2)
    power = _powers(*_transform(samples[0::2][order], samples[1::2][order]))
    bands = np.add.reduceat(power[: edges[-1]], edges[:-1], axis=0)
    octave = 4 - 2 * up - QUIETEST_OCTAVE  # undoes the stretch and the last halving
    return np.asarray(np.maximum(_decibels(bands, octave), 0).T)


def log_depths(changes: Array) -> Array:
    """Frames x beats, from each sample's change: how deeply the loudness swings at 1, 2 ... 8 beats to a frame."""
    frame = changes.shape[1]
    envelope = np.abs(changes).reshape(len(changes), STRETCHES, -1).sum(axis=2)
    total = envelope.sum(axis=1, keepdims=True)
    down = np.maximum(np.frexp(total)[1] - 15, 0)
    turns = np.outer(np.arange(STRETCHES), np.arange(1, STRETCHES // 2 + 1)) * (frame // STRETCHES)
    re, im = ((envelope >> down) @ sines(frame)[(turns + k * frame // 4) % frame] >> SINE_BITS for k in (1, 2))
    steps = _decibels(re * re + im * im, DEPTH_OCTAVES) - _decibels((total >> down) ** 2, 0)
    return np.asarray(np.maximum(steps, 0) * (total > 0))


def _decibels(power: Array, octave: Array | int) -> Array:
    """The half decibels in power x 2^octave."""
    fraction, highest = np.frexp(power | 1)
    return np.asarray(STEPS_AN_OCTAVE * (highest - 1 + octave) + LOG_STEPS[(32 * fraction).astype(int) - 16])


def _turned(re: Array, im: Array, turn: Array, frame: int) -> tuple[Array, Array]:
    """(re + i im) x exp(-2 pi i turn / frame), with the sines' fraction bits."""
    sine, cosine = sines(frame)[turn, None], sines(frame)[turn + frame // 4, None]
    return re * cosine + im * sine, im * cosine - re * sine


def _transform(re: Array, im: Array) -> tuple[Array, Array]:
    """The Fourier transform, over its length, of bit-reversed columns: by fours, after any odd pass by twos."""
    count, span = len(re), 1
    if count.bit_length() % 2 == 0:
        for part in (re, im):
            part >>= 1
            part[0::2], part[1::2] = part[0::2] + part[1::2], part[0::2] - part[1::2]
        span = 2
    while span < count:
        R, I = (part.reshape(-1, 4, span, part.shape[1]).swapaxes(0, 1) for part in (re, im))  # noqa: E741
        turn = np.arange(span) * (count // (2 * span))
        turned = (_turned(R[k], I[k], n * turn, 2 * count) for k, n in ((1, 2), (2, 1), (3, 3)))
        ar, ai = R[0] >> 2, I[0] >> 2
        (br, bi), (cr, ci), (dr, di) = ((real >> 16, imaginary >> 16) for real, imaginary in turned)
        R[:] = np.stack([ar + br + cr + dr, ar - br + ci - di, ar + br - cr - dr, ar - br - ci + di])
        I[:] = np.stack([ai + bi + ci + di, ai - bi - cr + dr, ai + bi - ci - di, ai - bi + cr - dr])
        span *= 4
    return re, im


def _powers(re: Array, im: Array) -> Array:
    """A quarter of each bin's power. The transform took even samples as real parts, and odd ones as imaginary."""
    count = len(re)
    k = np.arange(1, count // 2 + 1)
    re, im = re >> 1, im >> 1
    even = (re[k] + re[-k]) >> 1, (im[k] - im[-k]) >> 1
    odd_re, odd_im = (part >> 15 for part in _turned(re[k] - re[-k], im[k] + im[-k], k, 2 * count))
    power = np.zeros(re.shape, np.int64)
    for bins, sign in ((-k, -1), (k, 1)):
        power[bins] = (even[0] + sign * odd_im) ** 2 + (even[1] - sign * odd_re) ** 2
    return power
