"""Where a model goes wrong: a confusion matrix, or what stands for one in regression and novelty detection."""

from typing import Any

import numpy as np

from svmkit.arrays import as_numbers
from svmkit.model import Model
from svmkit.report import wording
from svmkit.report.drawing import INK, class_colours, new_axes, render, shown
from svmkit.report.points import sample_rows
from svmkit.text import counted
from svmkit.types import Array

_MAX_ROWS = 4000
_MAX_COUNTED_CLASSES = 30
_MAX_NAMED_CLASSES = 60


def draw_mistakes(
    model: Model,
    X: Array,
    y: Array | None,
    result: dict[str, Any],
    source: str,
    file_format: str = "png",
    *,
    training: bool = False,
) -> bytes:
    """`result` is what `evaluate` gave for these rows."""
    title = ", ".join(f"{name} {value}" for name, value in wording.headline(result)[:3])
    title, note = title[:1].upper() + title[1:], wording.heading(result, shown(source, 36), training=training) + "."
    if model.task == "classify":
        return _draw_confusion(result, title, note, file_format)
    if model.task == "novelty":
        return _draw_scores(model, X, y, title, note, file_format)
    rows = sample_rows(len(X), None, _MAX_ROWS, 0)
    truth, predicted = as_numbers(y)[rows], model.predict(X[rows])
    if len(rows) < len(X):
        note += f"\nA sample of {len(rows):,} is drawn."
    figure, axes = new_axes(title, note, 7.0)
    axes.scatter(truth, predicted, np.clip(9000 / len(rows), 6, 30), alpha=0.6, linewidths=0)
    axes.axline((truth[0], truth[0]), slope=1, color=INK, linewidth=0.8)
    axes.set(xlabel="true", ylabel="predicted")
    return render(figure, file_format)


def _draw_confusion(result: dict[str, Any], title: str, note: str, file_format: str) -> bytes:
    counts = np.array(result["confusion"])
    k = len(counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    note += "\nColour is the share of the true class: blue is right, orange is wrong."
    if result["n_unseen"]:
        note += f"\nNot drawn: {counted(result['n_unseen'], 'row')} with labels that were not in training."
    side = float(np.clip(3.5 + 0.24 * k, 4.6, 10))
    figure, axes = new_axes(title, note, side + 1.6, side)
    # Mistakes are few, so a square root keeps them visible.
    strength = np.where(np.eye(k), shares, np.sqrt(shares))
    right, wrong = class_colours(2)
    colours = 1 - strength[..., None] * (1 - np.where(np.eye(k)[..., None], right, wrong))
    axes.imshow(colours, aspect="auto", interpolation="nearest" if k <= 500 else "antialiased")
    if k <= _MAX_COUNTED_CLASSES:
        size = min(12, side * 72 / k / max(len(str(counts.max())), 3) * 1.1)
        for i, j in zip(*np.nonzero(counts), strict=True):
            ink = "w" if i == j and shares[i, j] > 0.6 else INK
            axes.text(j, i, str(counts[i, j]), ha="center", va="center", color=ink, fontsize=size)
    if k <= _MAX_NAMED_CLASSES:
        names = [shown(c["label"], 22) for c in result["classes"]]
        crowded = max(map(len, names)) * k > 40 and max(map(len, names)) > 2
        axes.set_xticks(range(k), names, rotation=45 * crowded, ha="right" if crowded else "center")
        axes.set_yticks(range(k), names)
    axes.set(xlabel="predicted", ylabel="true")
    return render(figure, file_format)


def _draw_scores(model: Model, X: Array, y: Array | None, title: str, note: str, file_format: str) -> bytes:
    scores = model.scores(X)[:, 0]
    truth = None if y is None else model.schema.judged_classes(y)[0]
    groups = {"rows": scores} if truth is None else {"normal": scores[truth == 0], "anomaly": scores[truth == 1]}
    figure, axes = new_axes(title, note, 7.0, 4.6)
    edges = np.linspace(min(scores.min(), 0.0), max(scores.max(), 1e-9), 51)
    for (name, values), colour in zip(groups.items(), class_colours(2), strict=False):
        axes.hist(values, list(edges), color=tuple(colour), alpha=0.7, label=name)
    axes.axvline(0, color=INK, linewidth=1, label="threshold")
    axes.set(xlabel="score (below zero is an anomaly)", ylabel="rows")
    axes.legend(frameon=False)
    return render(figure, file_format)
