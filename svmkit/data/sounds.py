"""Audio files as a `Dataset` of windows: clips, their classes, one rate and one length."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from svmkit.data import limits
from svmkit.data.dataset import Dataset
from svmkit.data.infer.labels import FILE_LABELS, file_classes, labelled_with, named_labels
from svmkit.data.notes import label_line, windows_line
from svmkit.data.options import ReadOptions
from svmkit.data.parse.audio import Sound, read_sound, regions
from svmkit.data.parse.sources import Source
from svmkit.data.recordings import split_groups, window_places
from svmkit.data.splicing import padded
from svmkit.data.takes import NO_EVENTS, Take, Takes, event_names, with_events
from svmkit.errors import SvmkitError
from svmkit.model.labels import LabelIndex
from svmkit.model.schema import Layout, Schema
from svmkit.signals.recipes import candidates
from svmkit.signals.window import Window, in_samples
from svmkit.text import counted, listed
from svmkit.types import Array

_LONGEST_CLIP, _SHORTEST_CLIP = 10.0, 0.25  # seconds; a longer one is a recording, to be cut up
_FEWEST_CLIPS, _WANTED_WINDOWS = 5, 40  # of a class
_COVERED = 0.9  # the share of clips that a window holds whole


class _Clip(NamedTuple):
    """A file, or a labelled region of one."""

    name: str
    samples: Array  # the whole file's
    start: int
    end: int
    label: str
    marked: bool


def sounds_for_training(files: Iterable[tuple[Source, bytes]], options: ReadOptions) -> Dataset:
    sounds, task = _sounds(files, options), options.task or "classify"
    rate, axes = _rate_and_axes(sounds, options)
    labelled = task != "novelty" or options.normal is not None
    clips = _clips(sounds, rate, len(axes), options.label, by_regions=labelled)
    notes = _changes(sounds, rate, len(axes))
    del sounds
    if options.window is None:
        length = _length_for(clips, rate, labelled)
        hop = 2 ** max(length.bit_length() - 3, 0)  # up to a quarter, so that some window holds each sound whole
    else:
        length = hop = in_samples(options.window, rate, "--window")
    hop = hop if options.hop is None else in_samples(options.hop, rate, "--hop")
    windows = candidates(
        Window.of(None, axes, length, hop, options.features, rate), novelty=task == "novelty", audio=True
    )
    data = Dataset(np.empty((len(clips), 0)), None, (), task, Layout(named=True), notes=notes, candidates=windows)
    data = labelled_with(data, named_labels([clip.label for clip in clips])) if labelled else data
    return _cut(data, clips, windows[0], for_splitting=True)


def sounds_matching(
    files: Iterable[tuple[Source, bytes]],
    schema: Schema,
    options: ReadOptions,
    need_label: bool | None,
    for_splitting: bool,
) -> Dataset:
    """As `read_matching` does for tables."""
    sounds, window = _sounds(files, options), schema.window
    if window is None:
        raise SvmkitError(f"{sounds[0].source.name} is audio, but this model takes rows of features: give a table")
    rate, known = window.rate or sounds[0].rate, [*schema.class_names, *([schema.positive] if schema.positive else [])]
    clips = _clips(sounds, rate, len(window.axes), options.label, known, by_regions=need_label is not False)
    data = Dataset(np.empty((len(clips), 0)), None, (), schema.task, schema.layout)
    if need_label is not False:
        labels = named_labels([clip.label for clip in clips])
        named = any(found is not None for found in labels.among(LabelIndex(known)))
        named = named or (schema.task == "regress" and bool(np.isfinite(labels.numbers).all()))
        if named or options.label or clips[0].marked or (need_label and schema.task == "novelty" and len(clips) > 1):
            data = labelled_with(data, labels, schema)
        elif need_label:
            raise SvmkitError(
                f"no file or folder is named after a class ({listed(known, 4)}): name them so, or use svmkit predict"
            )
    data = replace(data, notes=_changes(sounds, rate, len(window.axes)))
    # Of a long file, only the labelled regions are used.
    in_streams = sum(len(window.ends(size)) for size in {c.name: len(c.samples) for c in clips if c.marked}.values())
    in_regions = sum(max(len(window.ends(clip.end - clip.start)), 1) for clip in clips if clip.marked)
    return _cut(replace(data, n_left_out=max(in_streams - in_regions, 0)), clips, window, for_splitting)


def sound_takes(
    files: Iterable[tuple[Source, bytes]], options: ReadOptions, schema: Schema | None, need_label: bool | None
) -> Takes:
    """As `read_takes` does for tables."""
    sounds, window, names = _sounds(files, options), schema and schema.window, schema.event_names if schema else ()
    rate, axes = (window.rate or sounds[0].rate, window.axes) if window else _rate_and_axes(sounds, options)
    clips = _clips(sounds, rate, len(axes), options.label, names, by_regions=need_label is not False)
    names = names or event_names(options.events or (), named_labels([clip.label for clip in clips]).spellings)
    takes, index = [], LabelIndex(names)
    for _, several in groupby(clips, lambda clip: id(clip.samples)):
        own = list(several)
        stretches = [(clip.start, clip.end, clip.label) for clip in own if need_label is not False]
        takes.append(with_events(Take(own[0].name, own[0].samples, NO_EVENTS), stretches, index))
    labelled = bool(need_label) or any(len(take.events) for take in takes) or clips[0].marked
    result = Takes(tuple(takes), names, axes, rate, True, Layout(named=True), options, labelled)
    source = counted(len(sounds), "file") if len(sounds) > 1 else clips[0].name
    return result.described(source, *_changes(sounds, rate, len(axes)))


def _rate_and_axes(sounds: list[Sound], options: ReadOptions) -> tuple[float, tuple[str, ...]]:
    rate = min(sound.rate for sound in sounds) if options.rate is None else options.rate
    if not 0 < rate < np.inf:
        raise SvmkitError("--rate must be a number above 0")
    most = max(sound.samples.shape[1] for sound in sounds)
    apart = most > 2 or (most > 1 and options.keep)
    return rate, tuple(f"channel{k + 1}" for k in range(most)) if apart else ("audio",)


def _sounds(files: Iterable[tuple[Source, bytes]], options: ReadOptions) -> list[Sound]:
    columns = (
        options.categorical
        or options.ignore
        or options.weight
        or options.group
        or options.label not in (None, *FILE_LABELS)
    )
    if columns or set(options.keep or ()) - {"channels"}:
        raise SvmkitError("audio has no columns: it takes only --label file, folder or prefix, and --keep channels")
    sounds, total = [], 0
    for source, content in files:
        sounds.append(read_sound(source, content))
        if not len(sounds[-1].samples):
            raise SvmkitError(f"{source.name} holds no samples: remove it")
        if (total := total + sounds[-1].samples.size) > limits.MAX_CELLS:
            raise SvmkitError(f"the audio has more than the limit of {limits.MAX_CELLS:,} samples: give fewer files")
    return sounds


def _clips(
    sounds: list[Sound], rate: float, n_axes: int, choice: str | None, known: Sequence[str] = (), *, by_regions: bool
) -> list[_Clip]:
    clips = []
    for sound, label in zip(sounds, file_classes([sound.source.path for sound in sounds], choice, known), strict=True):
        name, samples = sound.source.name, sound.counts(rate, mixed=n_axes == 1)
        if samples.shape[1] != n_axes:
            raise SvmkitError(f"{name} has {counted(samples.shape[1], 'channel')}, not {n_axes}: record them all alike")
        marked = [
            _Clip(name, samples, round(start * rate), min(round(end * rate), len(samples)), text, True)
            for start, end, text in (regions(sound) if by_regions else ())
        ]
        clips += marked or [_Clip(name, samples, 0, len(samples), label, False)]
    return clips


def _changes(sounds: list[Sound], rate: float, n_axes: int) -> tuple[str, ...]:
    rates = Counter(sound.rate for sound in sounds if sound.rate != rate)
    changes = [f"Resampled {counted(count, 'file')} from {own:g} Hz to {rate:g} Hz." for own, count in rates.items()]
    if any(own < rate for own in rates):
        changes.append("Warning: a file at a lower rate has no high tones, unlike the board's signal.")
    if mixed := sum(sound.samples.shape[1] > n_axes for sound in sounds):
        changes.append(f"Mixed {counted(mixed, 'file')} down to one channel.")
    return (" ".join(changes),) if changes else ()


def _length_for(clips: list[_Clip], rate: float, labelled: bool) -> int:
    """That of the clips, or for a few long recordings one of up to a second that gives each class enough windows."""
    sizes = np.array([clip.end - clip.start for clip in clips])
    classes = np.unique([clip.label * labelled for clip in clips], return_inverse=True)[1]
    length = int(np.quantile(sizes, _COVERED, method="higher"))
    if length <= _LONGEST_CLIP * rate and (np.median(np.bincount(classes)) >= _FEWEST_CLIPS or length <= rate):
        return max(length, round(_SHORTEST_CLIP * rate) * clips[0].marked)
    share = np.clip(np.bincount(classes, sizes).min() / _WANTED_WINDOWS, rate / 8, 1.024 * rate)
    return int(2 ** (max(int(share), 2).bit_length() - 1))


def _cut(data: Dataset, clips: list[_Clip], window: Window, for_splitting: bool) -> Dataset:
    """From a row for each clip to one for each window. A clip that is shorter than a window lies in its middle."""
    sizes, length = np.array([clip.end - clip.start for clip in clips]), window.length
    which, position = window_places(np.maximum((sizes - length) // window.hop + 1, 1), window)
    data = replace(data.take(which), groups=which)
    if for_splitting:
        groups, keep = split_groups(data, which, position, window)
        data, which, position = replace(data, groups=groups).take(keep), which[keep], position[keep]
    windows, origins = np.empty((len(which), length, len(window.axes)), np.int16), []
    for row, clip in enumerate(clips[index] for index in which):
        start = clip.start + position[row] * window.hop + min((clip.end - clip.start - length) // 2, 0)
        start = max(min(start, len(clip.samples) - length), 0)
        windows[row] = padded(clip.samples[start : start + length], length)
        origins.append(f"{clip.name}:{start / (window.rate or 1):.3f}")
    data = replace(data, origins=np.array(origins, object)).in_windows(window, windows)
    names = {clip.name for clip in clips}
    notes = [windows_line(data, counted(len(names), "file") if len(names) > 1 else clips[0].name)]
    if data.y is not None:
        notes.append(label_line(data, "the label files" if clips[0].marked else "the files' names"))
    if short := sum(len(clip.samples) < length for clip in clips):
        notes.append(f"Padded {counted(short, 'clip')} to the window's length, each with its own quietest part.")
    return replace(data, notes=(*notes, *data.notes))
