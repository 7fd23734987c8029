"""Rows as marks on a plane, and a model's answers as shading behind them."""

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from svmkit.arrays import as_numbers, in_blocks, rank_in_class
from svmkit.model import Model
from svmkit.model.overlap import support_rows, training_overlap
from svmkit.report.drawing import GREY, INK, add_legend, class_colours, shown
from svmkit.report.wording import overlap_warning
from svmkit.text import counted
from svmkit.types import Array

_MARKERS = "osD^v"
_MAX_LEGEND_CLASSES = 40


@dataclass(frozen=True, eq=False)
class Points:
    """A sample of a table's rows."""

    X: Array
    truth: Array | None  # class indices, or targets
    names: tuple[str, ...]  # of the classes; empty in regression
    n_total: int
    answers: Array | None = None  # the model's, in the terms of `truth`
    support: Array | None = None
    overlap: str = ""  # a warning that the model was trained on these rows

    def title(self, source: str) -> str:
        sample = f"{len(self.X):,} of " if len(self.X) < self.n_total else ""
        return f"{sample}{counted(self.n_total, 'row')} of {shown(source, 36)}" + (
            f"\n{self.overlap}" if self.overlap else ""
        )

    @property
    def target_scale(self) -> Normalize:
        values = self.answers if self.truth is None else self.truth
        assert values is not None
        return Normalize(values.min(), values.max())


def answers(model: Model, X: Array) -> Array:
    """Class indices or values. NumPy is done with a plot's few rows before Numba would have loaded."""
    return in_blocks(lambda block: model.decide(model.plain_scores(block)), X, model.n_scores)


def model_points(model: Model, X: Array, y: Array | None, limit: int, seed: int) -> Points:
    truth, names = None, model.class_names
    if y is not None and model.task == "regress":
        truth = as_numbers(y, "the target")
    elif y is not None:
        truth, unseen = model.schema.judged_classes(y)
        names = names if truth is None else names + unseen
    rows = sample_rows(len(X), truth if names else None, limit, seed)
    sample, truth = X[rows], None if truth is None else truth[rows]
    overlap = overlap_warning(*training_overlap(model, X)).strip()
    return Points(sample, truth, names, len(X), answers(model, sample), support_rows(model, sample), overlap)


def sample_rows(n_rows: int, classes: Array | None, limit: int, seed: int) -> Array:
    """At most `limit` rows at random, in which a rare class keeps a few."""
    order = np.random.default_rng(seed).permutation(n_rows)
    if classes is not None:
        order = order[np.argsort(np.minimum(rank_in_class(classes[order]), 10), kind="stable")]
    return np.sort(order[:limit])


def grid_over(xy: Array, side: int) -> tuple[Array, Array]:
    """The coordinates of a grid that covers these points, with a margin."""
    low, high = xy.min(axis=0), xy.max(axis=0)
    margin = np.where(high > low, 0.05 * (high - low), np.maximum(np.abs(low), 1.0))
    across, up = np.linspace(low - margin, high + margin, side).T
    return across, up


def shade(axes: Axes, across: Array, up: Array, values: Array, points: Points, strength: Array | float = 1.0) -> None:
    """Colour the plane by `values`, the answers at each place on the grid, as rows going up."""
    if points.names:
        colours = class_colours(len(points.names))[values]
    else:
        colours = np.asarray(colormaps["viridis"](points.target_scale(values)))[..., :3]
    faded = 1 - (1 - colours) * np.asarray(strength)[..., None] * (0.2 if points.names else 0.5)
    half_x, half_y = (across[1] - across[0]) / 2, (up[1] - up[0]) / 2
    extent = across[0] - half_x, across[-1] + half_x, up[0] - half_y, up[-1] + half_y
    axes.imshow(faded, origin="lower", extent=extent, aspect="auto", interpolation="bilinear")


def scatter(axes: Axes, xy: Array, points: Points) -> None:
    """Colour by the true answer, or by the model's where there is none, and mark support vectors and mistakes."""
    size = float(np.clip(12000 / len(xy), 14, 34))
    values = points.answers if points.truth is None else points.truth
    handles, labels = [], []

    def key(label: str, marker: str, face: object, edge: str) -> None:
        handles.append(Line2D([], [], linestyle="", marker=marker, markerfacecolor=face, markeredgecolor=edge))  # type: ignore[arg-type]
        labels.append(label)

    x, y = xy.T
    if values is None:
        axes.scatter(x, y, size, color=GREY, linewidths=0)
    elif not points.names:
        dots = axes.scatter(x, y, size, values, cmap="viridis", norm=points.target_scale, linewidths=0)
        axes.figure.colorbar(dots, label="predicted" if points.truth is None else "target", location="left")
    else:
        colours = class_colours(len(points.names))
        shapes = values // 10 % len(_MARKERS)
        for shape, marker in enumerate(_MARKERS):
            rows = shapes == shape
            axes.scatter(x[rows], y[rows], size, colours[values[rows]], marker=marker, edgecolors="w", linewidths=0.3)
        for index in range(len(points.names)) if len(points.names) <= _MAX_LEGEND_CLASSES else ():
            label = shown(points.names[index], 28 if len(points.names) <= 20 else 14)
            label += " (predicted)" if points.truth is None else ""
            key(label, _MARKERS[index // 10 % len(_MARKERS)], tuple(colours[index]), "w")
    if points.support is not None and points.support.any():
        rows = points.support
        axes.scatter(x[rows], y[rows], size * 1.7, facecolors="none", edgecolors=INK, linewidths=size / 60)
        key("support vector", "o", "none", INK)
    if points.names and points.truth is not None and points.answers is not None:
        rows = points.truth != points.answers
        axes.scatter(x[rows], y[rows], size * 1.5, color="black", marker="x", linewidths=1.1)
        key(f"mistake ({rows.sum()})", "x", "none", "black")
    if handles:
        add_legend(axes, handles, labels)
