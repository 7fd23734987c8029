"""A model of events on recordings: what it detects, and how much of that is right."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from svmkit.arrays import as_numbers
from svmkit.data.listening import Listened, listen, streams_to_judge
from svmkit.data.splicing import SPLICED, is_clip, padded
from svmkit.data.takes import NO_EVENTS, Take, Takes
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.scoring import count_events, count_unknown

if TYPE_CHECKING:
    from svmkit.fitting.events import EventModel


def detect(model: Model, samples: Any) -> list[tuple[int, str]]:
    """For each detection in a stream of samples x axes: how many samples had been pushed, and the event's label."""
    if model.detector is None or model.window is None:
        raise SvmkitError("this model finds no events: train it with events")
    values = as_numbers(samples)
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or values.shape[1] != len(model.window.axes):
        raise SvmkitError(
            f"the model takes samples of {len(model.window.axes)} axes, but the data has shape {values.shape}"
        )
    (heard,) = listen(model, [Take("", values, NO_EVENTS)])
    return [(time, model.class_names[event]) for time, event in heard.detections.tolist()]


def evaluate_events(model: Model, data: Takes) -> dict[str, Any]:
    """Ready for JSON."""
    if not data.labelled:
        raise SvmkitError("judging a model needs labels: name their column with --label, or use svmkit predict")
    return event_figures(model, data, listen(model, streams_to_judge(model, data)))


def event_figures(model: Model, data: Takes, heard: list[Listened]) -> dict[str, Any]:
    assert model.window is not None
    length, names, rate = model.window.length, model.schema.event_names, model.window.rate
    named = [own.detections[own.detections[:, 1] != model.unknown] for own in heard]
    tallies = [
        count_events(own.take.events, found, length, len(names)) for own, found in zip(heard, named, strict=True)
    ]
    rejections = {}
    if model.reject is not None:
        rejected = sum(count_unknown(own.take.events, own.detections, length, model.unknown) for own in heard)
        every = sum(len(own.detections) for own in heard) - sum(map(len, named))
        rejections = {"rejected": rejected, "other_unknown": every - rejected}
    n_samples, delays = sum(len(own.take.samples) for own in heard), np.concatenate([own.delays for own in tallies])
    counts, hours = sum(own.counts for own in tallies), data.hours(n_samples)

    def figures(events: int, caught: int, mislabelled: int, false: int) -> dict[str, Any]:
        missed, per_hour = events - caught - mislabelled, false / hours if hours else None
        return {"events": events, "caught": caught, "missed": missed, "mislabelled": mislabelled} | {
            "false_events": false,
            "false_per_hour": per_hour,
        }

    delay = float(np.median(delays)) if len(delays) else None
    return {
        "task": "events",
        **figures(*np.sum(counts, axis=0).tolist()),
        **rejections,
        "classes": [
            {"label": name, **figures(*own)} for name, own in zip(names, np.asarray(counts).tolist(), strict=True)
        ],
        "delay_samples": delay,
        "n_samples": n_samples,
        "rate": rate,
        "spliced": any(own.take.name == SPLICED for own in heard),
        "n_rows": sum(len(own.X) for own in heard),
        "n_out_of_range": sum(int(np.count_nonzero(~model.in_range(own.X))) for own in heard if len(own.X)),
    }


def held_out_figures(fitted: "EventModel") -> dict[str, Any]:
    """Of the streams that chose the threshold."""
    assert fitted.model.window is not None
    chosen, rate = fitted.chosen, fitted.model.window.rate
    per_hour = rate and chosen.false_events * 3600 * rate / fitted.n_samples
    counts = {"events": chosen.events, "caught": chosen.caught, "false_events": chosen.false_events}
    return counts | {"false_per_hour": per_hour, "n_samples": fitted.n_samples, "rate": rate}


EVENT_HEADER = ["prediction", "seconds", "sample", "detected_at"]


def event_rows(model: Model, data: Takes) -> Iterator[tuple[object, ...]]:
    """A row for each detection. A clip is first padded, so that it can pass right through the window."""
    assert model.window is not None and model.detector is not None
    window = model.window
    margin = model.detector.delay(window.length, window.hop) + window.length // 2
    for take in data.takes:
        extra = margin * is_clip(take, window.length)
        (heard,) = listen(model, [replace(take, samples=padded(take.samples, len(take.samples) + 2 * extra))])
        for pushed, event in heard.detections.tolist():
            sample = min(max(pushed - extra, 1), len(take.samples))
            seconds = f"{sample / window.rate:.3f}" if window.rate else ""
            place = seconds if take.lines is None else take.lines[sample - 1]
            yield model.class_names[event], seconds and float(seconds), sample, f"{take.name}:{place}"
