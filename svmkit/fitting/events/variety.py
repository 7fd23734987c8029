"""The same recording as it might be another time: faster or slower, stronger or weaker, and held at another angle."""

from dataclasses import replace

import numpy as np

from svmkit.data.takes import Take, Takes
from svmkit.types import Array

# Deviations, settled on held-out streams from the training files of benchmarks/events.py.
_SPEED, _GAIN, _TURN = 0.12, 0.15, 0.2  # natural logarithms; radians
_SOUND_GAIN, _TEMPO = 0.7, 0.18
_GRAIN = 0.032  # seconds


def varied(take: Take, data: Takes, random: np.random.Generator) -> Take:
    stretch, gain = np.exp(random.normal(0, (_SPEED, _SOUND_GAIN if data.audio else _GAIN)))
    samples = _resampled(take.samples.astype(np.float32), max(round(len(take.samples) * stretch), 1))
    if data.audio:
        samples = _at_tempo(samples, np.exp(random.normal(0, _TEMPO)), max(round(_GRAIN * (data.rate or 0)), 1))
    rest = np.nan_to_num(samples).mean(axis=0)
    samples = rest + (samples - rest) * np.float32(gain)
    turn = _rotation(random.normal(0, _TURN, 3))
    for first in range(len(data.axes) - 2):
        if _are_directions(data.axes[first : first + 3]):
            samples[:, first : first + 3] = samples[:, first : first + 3] @ turn
    stretch = len(samples) / len(take.samples)
    return replace(take, samples=samples, events=np.rint(take.events * [stretch, stretch, 1]).astype(int), lines=None)


def _at_tempo(samples: Array, stretch: float, grain: int) -> Array:
    """Longer or shorter at the same pitch, from overlapping grains."""
    count = int(len(samples) * stretch) // grain
    if count < 4 or len(samples) < 4 * grain:
        return samples
    starts = np.minimum((np.arange(count) * grain / stretch).astype(int), len(samples) - 2 * grain)
    # Grains do not add up in phase, so they fade between equal power and equal amplitude.
    grains = samples[starts[:, None] + np.arange(2 * grain)] * np.hanning(2 * grain).astype(np.float32)[:, None] ** 0.7
    grains[1:, :grain] += grains[:-1, grain:]
    return np.asarray(grains[:, :grain].reshape(-1, samples.shape[1]))


def _resampled(samples: Array, size: int) -> Array:
    places = np.linspace(0, len(samples) - 1, size)
    before = places.astype(np.intp)
    share = (places - before).astype(np.float32)[:, None]
    early, late = samples[before], samples[np.minimum(before + 1, len(samples) - 1)]
    return np.asarray(early + (late - early) * share)


def _are_directions(names: tuple[str, ...]) -> bool:
    """Such as accX, accY and accZ: alike, but for one letter."""
    differing = [letters for letters in zip(*map(str.lower, names), strict=False) if len(set(letters)) > 1]
    return differing == [("x", "y", "z")]


def _rotation(vector: Array) -> Array:
    """By Rodrigues' formula."""
    angle = float(np.linalg.norm(vector)) or 1.0
    cross = np.cross(np.eye(3), vector / angle)
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)
