"""Judging a way to make a model on streams that it has not heard, and choosing a window by that."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from svmkit.codegen.reference.events import as_exported, leads_of
from svmkit.data.splicing import LONGEST_WINDOW
from svmkit.data.takes import Take, Takes
from svmkit.errors import SvmkitError
from svmkit.fitting.events.examples import Stream, as_rows, streams_of
from svmkit.fitting.events.groups import N_FOLDS, fold_of
from svmkit.fitting.events.operating import Heard, best_detector
from svmkit.fitting.full_model import FullModel, fit_full_model
from svmkit.fitting.options import Options
from svmkit.fitting.recipe_search import affordable
from svmkit.fitting.shrinking.examples import Rows
from svmkit.model import Model
from svmkit.signals.events import Detector
from svmkit.signals.recipes import for_events
from svmkit.signals.window import Window, in_samples
from svmkit.types import Array, Progress

# These were settled on held-out streams from the training files of benchmarks/events.py.
_C = 3.0  # nothing that a search finds does better on varied streams
_MOST_ROWS, _TRIAL_ROWS, _SHRINKING_ROWS = 20_000, 12_000, 100_000
_WANTED_EVENTS = 5000  # over all the rounds
_MOST_ROUNDS, _TRIAL_ROUNDS, _MOST_READINGS = 12, 4, 10**8
_JUDGED_ROUNDS = 4  # varied streams steady a choice, though only the plain ones are reported
_FIRST_LENGTH = {(False, True): 0.8, (False, False): 1.5, (True, True): 0.55, (True, False): 1.1}  # by audio and clips
_STEP = 1.35  # from one length to the next
# For labels that mark only a moment, the first length in seconds or samples, and how many times longer one may be.
_SHORTEST_SOUND, _SHORTEST_MOVE, _SHORTEST_SPAN = 0.25, 30, 4


@dataclass(frozen=True, eq=False)
class Trial:
    """A window, and the streams that it is tried on."""

    data: Takes
    window: Window
    streams: list[Stream]
    options: Options
    most_rows: int

    @classmethod
    def of(
        cls, data: Takes, groups: Sequence[Sequence[Take]], window: Window, options: Options, *, quick: bool = False
    ) -> "Trial":
        rounds = min(_WANTED_EVENTS // len(data.events), _MOST_READINGS // (data.n_samples * len(data.axes)))
        rounds = min(max(rounds, 2), _TRIAL_ROUNDS if quick else _MOST_ROUNDS)
        streams = list(streams_of(data, groups, window, rounds, options.seed))
        return cls(data, window, streams, options, _TRIAL_ROWS if quick else _MOST_ROWS)

    def fit(self, without: int | None = None) -> FullModel:
        """The full model, from all the folds but one. Its detector is a stand-in, by which to count its flash."""
        streams, options = [own for own in self.streams if fold_of(own.group) != without], self.options
        rows = as_rows(streams, self.data, self.window, self.most_rows, options.seed)
        options = replace(
            options,
            C=options.C or (None if options.nu else _C),
            gamma="scale" if options.gamma is None else options.gamma,
            classes=list(rows.spellings),
            class_weight=options.class_weight or "none",
            multiclass="ovr",
            keep_wild=True,
        )
        full = fit_full_model(rows, options, detects=True)
        model = replace(full.model, window=self.window, detector=Detector(1, 0, 1, 1), source_rows=None)
        return full._replace(model=model)

    def rows(self, without: int | None = None) -> tuple[Rows, Array | None]:
        """For shrinking, whose time does not grow with them, and their groups."""
        streams = [own for own in self.streams if fold_of(own.group) != without]
        data = as_rows(streams, self.data, self.window, _SHRINKING_ROWS, self.options.seed)
        classes = self.data.schema.true_classes(np.asarray(data.y))[0]
        classes += (classes == len(self.data.event_names)) * (self.options.reject is not None)  # behind `unknown`
        return Rows(data.X, classes, np.ones(len(data.X))), data.groups

    def heard(self, finish: Callable[[int, FullModel], Model] = lambda _, full: full.model) -> list[Heard]:
        """Each fold's first few rounds, through a model that is made from the other folds."""
        heard = []
        for fold in range(N_FOLDS):
            if own := [
                stream for stream in self.streams if stream.round < _JUDGED_ROUNDS and fold_of(stream.group) == fold
            ]:
                source = as_exported(finish(fold, self.fit(fold)))
                heard += [
                    Heard(leads_of(source, stream.X), stream.events, stream.n_samples, not stream.round)
                    for stream in own
                ]
        return heard


def best_window(data: Takes, groups: Sequence[Sequence[Take]], options: Options, progress: Progress) -> Window:
    """First the length, then the features, then the hop. What the user gave is kept."""
    samples = None if data.audio else np.vstack([take.samples for take in data.takes])
    levels, given = Window.of(samples, data.axes, 2, rate=data.rate), data.options
    mistakes: dict[tuple[int, int, str], float] = {}

    def windows(length: float) -> list[Window]:
        return affordable(
            _windows(levels, round(length), data), "classify", len(data.event_names) + 1, options, detects=True
        )

    def gain(window: Window, over: Window) -> float:
        """In standard errors, roughly."""
        keys = [(own.length, own.hop, own.recipe) for own in (over, window)]
        for own, key in zip((over, window), keys, strict=True):
            if key not in mistakes and keys[0] != keys[1]:
                progress(f"trying window {own.length}, hop {own.hop} and {own.recipe}", 0.0)
                mistakes[key] = best_detector(
                    Trial.of(data, groups, own, replace(options, reject=None), quick=True).heard(), own, quick=True
                )[1]
        before, after = (mistakes.get(key, 0.0) for key in keys)
        return (before - after) / math.sqrt(2 * before + 1)  # the rounds repeat each other's mistakes

    length = _first_length(data)
    best = first = windows(length)[0]
    longest = max(LONGEST_WINDOW * data.usual_length, _SHORTEST_SPAN * _shortest(data))
    for step in (_STEP, 1 / _STEP) if given.window is None else ():
        with suppress(SvmkitError):  # a length that the user's hop or features do not allow
            while length * step <= longest and gain(window := windows(length * step)[0], best) > 1:
                length, best = length * step, window
        if best is not first:
            break
    for window in windows(length)[1 : 2 if data.audio else None]:  # a sound's last recipe is only for want of room
        best = window if gain(window, best) > 1 else best
    if given.hop is None and gain(slower := best.with_hop(2 * best.hop), best) > 1:
        best = affordable([slower, best], "classify", len(data.event_names) + 1, options, detects=True)[0]
    return best


def _first_length(data: Takes) -> float:
    if data.options.window is not None:
        return in_samples(data.options.window, data.rate, "--window")
    clips = 2 * sum(take.is_one_event for take in data.takes) > len(data.events)
    return max(_FIRST_LENGTH[data.audio, clips] * data.usual_length, _shortest(data))


def _shortest(data: Takes) -> float:
    return _SHORTEST_SOUND * data.rate if data.audio and data.rate else _SHORTEST_MOVE


def _windows(levels: Window, length: int, data: Takes) -> list[Window]:
    given, windows, refusal = data.options, {}, None
    for near, hop, recipe in for_events(length, data.rate, data.audio):
        hop = hop if given.hop is None else in_samples(given.hop, data.rate, "--hop")
        own = replace(levels, length=near if given.window is None else length, hop=hop)
        try:
            own = own.with_features(given.features or [recipe])
            windows[own.recipe] = own
        except SvmkitError as error:
            refusal = error
    if refusal and not windows:
        raise refusal
    if any(2 * own.hop > own.length for own in windows.values()):
        raise SvmkitError("an event would fall between two windows: give a --hop of half the window or less")
    return list(windows.values())
