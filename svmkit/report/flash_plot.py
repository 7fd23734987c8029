"""Accuracy against flash, to choose a budget by."""

from typing import TYPE_CHECKING

from svmkit.report.drawing import GREY, INK, class_colours, new_axes, render

if TYPE_CHECKING:
    from svmkit.fitting.shrinking.outcome import Shrunk


def draw_flash_plot(result: "Shrunk", file_format: str) -> bytes:
    note = f"Measured on {result.source}."
    if result.flattered:
        note += "\nThe full model was trained on them, so its line is flattered."
    figure, axes = new_axes(f"What flash buys on {result.cpu}", note)
    scale = 1 if result.model.task == "regress" else 100
    colours = class_colours(2)
    sizes, scores = [point.flash or 0 for point in result.curve], [scale * point.score for point in result.curve]
    axes.plot(sizes, scores, "o-", color=colours[0], label="shrunk, with the number of vectors")
    for point, size, score in zip(result.curve, sizes, scores, strict=True):
        label = "linear" if point.kernel == "linear" else str(point.n_vectors)
        axes.annotate(label, (size, score), (0, 7), textcoords="offset points", ha="center", color=INK, fontsize=8.5)
    axes.axhline(scale * result.before.score, linestyle="--", color=GREY, linewidth=1, label="full model")
    if result.changed:
        chosen = result.after
        axes.plot(chosen.flash or 0, scale * chosen.score, "D", color=colours[1], label="the model that was saved")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(lambda size, _: f"{size / 1024:g}k")
    axes.margins(0.08, 0.1)
    axes.set_xlabel("flash, at most (1k is 1,024 bytes)")
    axes.set_ylabel(result.metric_name + ("" if scale == 1 else ", %"))
    axes.legend(frameon=False, fontsize=9)
    return render(figure, file_format)
