"""Joining clips into a stream like the one that a board will see."""

from collections.abc import Iterator, Sequence

import numpy as np

from svmkit.data.takes import NO_EVENTS, Take
from svmkit.types import Array

SPLICED = "the spliced clips"

# In lengths of an event. These were settled on held-out streams from the training files of benchmarks/events.py.
LONGEST_WINDOW = 2.5  # that is tried, since a longer one answers later
_LONGEST_CLIP = 3  # a longer recording is a stream already, unless it is all one event
_GAPS = 0.1, 1.5
_FADES = 0.02, 0.12
_CALM_SHARE = 0.5  # of the background's pieces: the stillest, which fill the gaps
_AT_REST = 0.5  # of the clips' usual spread
_NOISE_DB = -55.0, -15.0  # of the noise that is laid under audio, against its events


def as_streams(
    takes: Sequence[Take], usual: int, length: int, random: np.random.Generator, *, noisy: bool = False
) -> list[Take]:
    """Long recordings stay as they are. Clips are joined in random order, with calm background between them.

    `usual` is an event's length and `length` a window's. Windows of any likely length get the same stream.
    """
    unit = max(usual, round(length / LONGEST_WINDOW))
    # A scrap that a blank line cut off a log is no clip, and its gaps would thin out the false events.
    takes = [take for take in takes if len(take.events) or len(take.samples) >= unit / 2] or takes
    clips = [take for take in takes if is_clip(take, unit)]
    streams = [take for take in takes if not is_clip(take, unit)]
    if not clips:
        return streams
    calm = _calm_pieces(takes, unit)
    if not calm or _spread(calm[0]) > _AT_REST * np.median([_spread(clip.samples) for clip in clips]):
        calm += [quietest(clip.samples, unit) for clip in clips]  # nobody recorded rest, but a board will meet it
    parts: list[Take] = []
    for index in random.permutation(len(clips)):
        parts += [*_gap(calm, unit * (random.uniform(*_GAPS) if parts else LONGEST_WINDOW), random), clips[index]]
    stream = _joined([*parts, *_gap(calm, 2 * LONGEST_WINDOW * unit, random)], unit, random)
    if noisy:
        _add_noise(stream, calm, random)
    return [stream, *streams]


def is_clip(take: Take, length: int) -> bool:
    return take.is_one_event or len(take.samples) < _LONGEST_CLIP * length


def _calm_pieces(takes: Sequence[Take], length: int) -> list[Array]:
    pieces = []
    for take in takes:
        for start, end in np.r_[0, take.events[:, :2].ravel(), len(take.samples)].reshape(-1, 2):
            if end - start >= length / 2:
                pieces += np.array_split(take.samples[start:end], max((end - start) // length, 1))
    pieces = [piece for piece in pieces if np.isfinite(piece).all()]
    if not pieces:
        return []
    spreads = np.array([piece.std(axis=0) for piece in pieces])
    order = np.argsort((spreads / (spreads.mean(axis=0) + 1e-30)).sum(axis=1))
    return [pieces[index] for index in order[: max(round(_CALM_SHARE * len(pieces)), 1)]]


def _spread(samples: Array) -> float:
    return float(np.nan_to_num(samples.std(axis=0)).sum())


def _gap(calm: list[Array], size: float, random: np.random.Generator) -> Iterator[Take]:
    left = round(size)
    while left > 0:
        piece = calm[random.integers(len(calm))]
        start = random.integers(max(len(piece) - left, 0) + 1)
        yield Take("", piece[start : start + left], NO_EVENTS)
        left -= len(piece)


def _joined(parts: list[Take], length: int, random: np.random.Generator) -> Take:
    """Every joint is a cross-fade, around background as around events, so that none gives an event away."""
    samples = np.empty((sum(len(part.samples) for part in parts), parts[0].samples.shape[1]), np.float32)
    end, events = 0, []
    for part in parts:
        own = part.samples
        fade = min(round(length * random.uniform(*_FADES)), end, len(own) // 2)
        start, ramp = end - fade, ((np.arange(fade, dtype=np.float32) + 0.5) / max(fade, 1))[:, None]
        samples[start:end] += (own[:fade] - samples[start:end]) * ramp
        samples[end : start + len(own)] = own[fade:]
        end = start + len(own)
        events.append(part.events + np.array([start, start, 0]))
    return Take(SPLICED, samples[:end], np.vstack(events))


def _add_noise(stream: Take, calm: list[Array], random: np.random.Generator) -> None:
    """A room has one noise that goes on under every sound, where each clip has its own."""
    samples = stream.samples
    loudness = np.median([float(samples[start:end].std()) for start, end, _ in stream.events] or [0.0])
    run = 4 * len(calm[0])
    for start in range(0, len(samples), run):
        piece, part = calm[random.integers(len(calm))], samples[start : start + run]
        noise = piece - piece.mean(axis=0, dtype=np.float32)
        gain = loudness * 10 ** (random.uniform(*_NOISE_DB) / 20) / max(float(noise.std()), 1.0)
        part += np.resize(np.concatenate([noise, noise[::-1]]), part.shape) * np.float32(gain)


def quietest(samples: Array, length: int) -> Array:
    """The stillest tenth of a clip, mirrored out to `length` samples."""
    size = max(len(samples) // 10, 1)
    parts = samples[: len(samples) // size * size].reshape(-1, size, samples.shape[1])
    still = parts[np.nan_to_num(parts.std(axis=1).sum(axis=1), nan=np.inf).argmin()]
    return np.pad(still, ((0, length), (0, 0)), "symmetric")[:length]


def padded(samples: Array, length: int) -> Array:
    """Digital silence would tell the model a clip's length, and no microphone gives it."""
    if (missing := length - len(samples)) <= 0:
        return samples
    quiet = quietest(samples, missing)
    return np.concatenate([quiet[: missing // 2], samples, quiet[missing // 2 :]])
