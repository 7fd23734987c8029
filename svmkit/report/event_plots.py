"""What a threshold trades, and a stretch of a stream with its detections."""

from collections.abc import Sequence

import numpy as np

from svmkit.data.listening import Listened
from svmkit.fitting.events.operating import Point
from svmkit.model import Model
from svmkit.report.drawing import GREY, INK, add_legend, class_colours, new_axes, new_figure, render, shown
from svmkit.scoring import match_events
from svmkit.signals.events import LEAD_SHIFT

_SHOWN_WINDOWS = 25  # lengths of a window
_MOST_POINTS = 4000


def draw_trade(curve: Sequence[Point], chosen: Point, hours: float | None, source: str) -> bytes:
    """`chosen` is the model's own threshold on the same streams."""
    figure, axes = new_axes(
        "Events caught against false events", f"On {shown(source, 70)}, at each threshold.", height=4.2
    )
    false, caught = np.array(
        [(own.false_events / (hours or 1), 100 * own.caught / max(own.events, 1)) for own in (*curve, chosen)]
    ).T
    axes.plot(false[:-1], caught[:-1], ".-", color=class_colours(1)[0])
    axes.plot(false[-1], caught[-1], "D", color=class_colours(2)[1], label="the model's threshold")
    axes.set_xscale("symlog", linthresh=1 / (hours or 1))
    axes.xaxis.set_major_formatter(lambda count, _: f"{count:,.0f}")
    axes.set_xlim(left=-0.1 / (hours or 1))
    axes.set_xlabel("false events" + " an hour" * bool(hours))
    axes.set_ylabel("caught, %")
    axes.legend(frameon=False, fontsize=9, loc="lower right")
    return render(figure)


def draw_stretch(model: Model, heard: Sequence[Listened], source: str) -> bytes:
    """It starts just before the first event of the stream that has most."""
    window, detector = model.window, model.detector
    assert window is not None and detector is not None
    take, _, leads, detections = max(heard, key=lambda own: len(own.take.events))
    start = max(int(take.events[0, 0]) - 2 * window.length, 0) if len(take.events) else 0
    end, rate = min(start + _SHOWN_WINDOWS * window.length, len(take.samples)), window.rate or 1
    figure, colours = new_figure(9.0, 4.8), class_colours(model.n_classes - 1)
    signal, strength = figure.subplots(2, 1, sharex=True)
    signal.set_title(f"A stretch of {shown(source, 60)}: true events are shaded", loc="left", color=INK, fontsize=11)
    places = np.arange(start, end, (end - start) // _MOST_POINTS + 1)
    signal.plot(places / rate, take.samples[places], color=GREY, linewidth=0.5)
    ends = window.ends(len(take.samples))
    inside = (start <= ends) & (ends <= end)
    means = detector.sums(leads)[inside] / detector.added / 2**LEAD_SHIFT
    lines = [
        strength.plot(ends[inside] / rate, own, color=colour, linewidth=1)[0]
        for own, colour in zip(means.T, colours, strict=True)
    ]
    lines.append(strength.axhline(detector.least_lead, linestyle="--", color=GREY, linewidth=1))
    for first, last, event in take.events[(take.events[:, 1] > start) & (take.events[:, 0] < end)]:
        signal.axvspan(first / rate, last / rate, color=colours[event], alpha=0.2, linewidth=0)
    for (time, event), match in zip(detections, match_events(take.events, detections, window.length), strict=True):
        if start <= time <= end:
            mark = "v" if match >= 0 else "X"
            signal.plot(time / rate, 0.95, mark, color=colours[event], transform=signal.get_xaxis_transform())
    strength.set(xlim=(start / rate, end / rate), ylabel="lead over background")
    strength.set_xlabel(
        ("seconds" if window.rate else "samples") + "; a triangle is a detection, and a cross a false one"
    )
    add_legend(strength, lines, [*map(shown, model.class_names[:-1]), "threshold"])
    return render(figure)
