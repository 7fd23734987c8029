"""The model's answers over a plane: exact for one or two features, and a slice for more."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.report.drawing import INK, new_axes, render, shown
from svmkit.report.points import Points, answers, grid_over, model_points, scatter, shade
from svmkit.text import counted
from svmkit.types import Array

_MAX_ROWS = 1500
_GRID_WORK = 2e8  # roughly, kernel values for the whole grid


class Plane(NamedTuple):
    xy: Array  # where each row falls
    raw_rows: Callable[[Array], Array]  # the readings at places on the plane
    axis_names: tuple[str, str]
    note: str


def draw_boundary(
    model: Model,
    X: Array,
    y: Array | None,
    source: str,
    file_format: str = "png",
    *,
    features: Sequence[str] = (),
    seed: int = 0,
) -> bytes:
    """`features` names the two axes. Without it, a slice follows the two directions in which the rows vary most."""
    columns = [_feature_index(model, name) for name in features]
    if features and (len(columns) != 2 or columns[0] == columns[1]):
        raise SvmkitError("give --axis twice, with two different features")
    usable = ~np.isinf(X).any(axis=1)
    if not usable.any():
        raise SvmkitError("there are no finite rows to draw")
    if not usable.all():
        X, y = X[usable], None if y is None else y[usable]
    points = model_points(model, X, y, _MAX_ROWS, seed)
    filled = np.where(np.isnan(points.X), model.transform.mean, points.X)
    title = points.title(source)
    if model.n_features == 1:
        return _draw_line(model, points, filled[:, 0], title, file_format)
    if columns or model.n_features == 2:
        plane = _feature_plane(model, filled, columns or [0, 1])
    else:
        plane = _principal_plane(model, filled)
    note = plane.note
    if model.n_features > 2 and points.names:
        agreement = np.mean(answers(model, plane.raw_rows(plane.xy)) == points.answers)
        note += f"\nRows lie off the slice: the shade under a row is the model's answer for {agreement:.0%} of them."
    near = _near_the_rest(plane.xy)
    if not near.all():
        note += f"\nOutside the picture: {counted(int((~near).sum()), 'far-off row')}."
    figure, axes = new_axes(title, note)
    across, up = grid_over(plane.xy[near], _grid_side(model))
    lines = (plane.raw_rows(np.column_stack([across, np.full(len(across), height)])) for height in up)
    if model.rule == "sign":
        scores = np.array([model.plain_scores(line)[:, 0] for line in lines])
        values = model.decide(scores.reshape(-1, 1)).reshape(scores.shape)
        for level in (-1, 0, 1) if model.task == "classify" else (0,):  # the margins are dashed
            if scores.min() < level < scores.max():
                width, style = (0.6, "dashed") if level else (1.2, "solid")
                axes.contour(across, up, scores, [level], colors=INK, linewidths=width, linestyles=style)
    else:
        values = np.array([answers(model, line) for line in lines])
    shade(axes, across, up, values, points)
    axes.set(xlim=(across[0], across[-1]), ylim=(up[0], up[-1]))
    scatter(axes, plane.xy, points)
    axes.set(xlabel=plane.axis_names[0], ylabel=plane.axis_names[1])
    return render(figure, file_format)


def _feature_index(model: Model, name: str) -> int:
    names = model.features.names
    if name in names:
        return names.index(name)
    if name.isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise SvmkitError(f"the model has no feature {name!r}: give a name that `svmkit info` lists, or 1 to {len(names)}")


def _near_the_rest(xy: Array) -> Array:
    """False for spikes, which would squeeze all the other rows into a corner."""
    low, high = np.quantile(xy, [0.02, 0.98], axis=0, method="nearest")
    reach = np.where(high > low, 2 * (high - low), np.inf)
    return np.asarray(((xy >= low - reach) & (xy <= high + reach)).all(axis=1))


def _grid_side(model: Model) -> int:
    n_vectors = model.n_scores if model.kernel.name == "linear" else model.n_vectors
    per_place = n_vectors * (1 + model.n_features / 100) + model.n_features + model.n_scores
    return int(np.clip(np.sqrt(_GRID_WORK / per_place), 60, 400))


def _feature_plane(model: Model, X: Array, columns: list[int]) -> Plane:
    median = np.median(X, axis=0)

    def raw_rows(xy: Array) -> Array:
        rows = np.tile(median, (len(xy), 1))
        rows[:, columns] = xy
        return rows

    first, second = (shown(model.features.names[column], 60) for column in columns)
    note = "Shading is the model's exact answer at each place."
    if model.n_features > 2:
        note = f"A slice through {model.n_features} features, with the others held at their medians."
    return Plane(X[:, columns], raw_rows, (first, second), note)


def _principal_plane(model: Model, X: Array) -> Plane:
    scaler = replace(model.transform, centre=None, projection=None)
    Z = scaler.apply(X)
    # A few spikes would otherwise choose the directions.
    distance = np.linalg.norm(Z - np.median(Z, axis=0), axis=1)
    typical = Z[distance <= np.quantile(distance, 0.98, method="higher")]
    centre = typical.mean(axis=0)
    directions = np.linalg.svd(np.vstack([typical - centre, np.zeros_like(centre)]), full_matrices=False)[2][:2]
    return Plane(
        (Z - centre) @ directions.T,
        lambda xy: scaler.invert(centre + xy @ directions),
        ("first principal direction", "second principal direction"),
        f"A slice through {model.n_features} features, along the two directions in which the scaled rows vary most.",
    )


def _draw_line(model: Model, points: Points, x: Array, title: str, file_format: str) -> bytes:
    """With one feature, the other axis is the target, or just spreads the rows out."""
    figure, axes = new_axes(title, "The model's exact answer along its one feature.")
    height = np.random.default_rng(0).random(len(x))
    across, up = grid_over(np.column_stack([x, height]), 600)
    values = answers(model, across[:, None])
    if points.names:
        shade(axes, across, up, np.tile(values, (len(up), 1)), points)
        axes.set_yticks([])
    else:
        axes.plot(across, values, color=INK)
        height = answers(model, x[:, None]) if points.truth is None else points.truth
    scatter(axes, np.column_stack([x, height]), points)
    axes.set_xlabel(shown(model.features.names[0], 60))
    return render(figure, file_format)
