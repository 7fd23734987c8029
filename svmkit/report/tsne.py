"""A t-SNE map: rows that are alike lie together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from svmkit.data.dataset import Dataset
from svmkit.errors import SvmkitError, needs_extra
from svmkit.kernel import squared_distances
from svmkit.model import Model
from svmkit.model.transform import fit_transform
from svmkit.report.drawing import INK, new_axes, render, shown
from svmkit.report.points import Points, grid_over, model_points, sample_rows, scatter, shade
from svmkit.types import Array

with needs_extra("plot", "plotting"):
    from matplotlib.axes import Axes
    from matplotlib.patheffects import withStroke
    from scipy.spatial import KDTree
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

MAX_ROWS = 1200
_MIN_ROWS = 4
_MAX_DIMENSIONS = 50
_GRID_SIDE = 320
_FARTHEST = 1e12  # t-SNE squares its input in float32


class CentreDistance(NamedTuple):
    first: str
    second: str
    scaled: float  # between the classes' means, in scaled features
    on_map: float


@dataclass(frozen=True, eq=False)
class Map:
    points: Points
    xy: Array
    perplexity: float
    distances: list[CentreDistance]  # the closest first


def embed(data: Dataset, model: Model | None = None, *, perplexity: float | None = None, seed: int = 0) -> Map:
    """Map a sample of the rows as the model's kernel sees them, or standardised if there is no model."""
    X = data.X
    if len(X) < _MIN_ROWS:
        raise SvmkitError(f"a t-SNE map needs at least {_MIN_ROWS} rows, and there are {len(X)}")
    points = _plain_points(data, seed) if model is None else model_points(model, X, data.y, MAX_ROWS, seed)
    n_rows = len(points.X)
    if perplexity is None:
        perplexity = min(30.0, (n_rows - 1) // 3)
    if not 0 < perplexity < n_rows:
        raise SvmkitError(f"--perplexity {perplexity:g} does not suit {n_rows} rows: use 1 to {n_rows - 1}")
    transform = fit_transform(X) if model is None else model.transform
    Z = np.clip(transform.apply(points.X), -_FARTHEST, _FARTHEST)
    xy = _place(Z, perplexity, seed)
    return Map(points, xy, perplexity, _centre_distances(points, Z, xy))


def draw_map(embedding: Map, source: str, file_format: str = "png") -> bytes:
    points, xy = embedding.points, embedding.xy
    note = (
        f"t-SNE of scaled features, perplexity {embedding.perplexity:g}. Neighbours are kept; long distances are not."
    )
    if points.answers is not None:
        note += "\nShading is an approximation: the model's answer for the nearest row on the map."
    figure, axes = new_axes(points.title(source), note)
    if points.answers is not None:
        across, up = grid_over(xy, _GRID_SIDE)
        distance, nearest = KDTree(xy).query(np.stack(np.meshgrid(across, up), axis=-1))
        reach = 0.06 * np.hypot(np.ptp(across), np.ptp(up))
        shade(axes, across, up, points.answers[nearest], points, np.exp(-((distance / reach) ** 4)))
    scatter(axes, xy, points)
    if points.truth is not None and 5 < len(points.names) <= 40:
        _name_clusters(axes, xy, points.truth, points.names)
    axes.set(xticks=[], yticks=[])
    return render(figure, file_format)


def _plain_points(data: Dataset, seed: int) -> Points:
    X, y = data.X, data.y
    names: tuple[str, ...] = ()
    if y is not None and data.task != "regress":
        labels, y = np.unique(y, return_inverse=True)
        names = tuple(data.spellings.get(label, str(label)) for label in labels.tolist())
    rows = sample_rows(len(X), y if names else None, MAX_ROWS, seed)
    return Points(X[rows], None if y is None else y[rows], names, len(X))


def _place(Z: Array, perplexity: float, seed: int) -> Array:
    Z = Z - Z.mean(axis=0)
    if not np.ptp(Z, axis=0).any():
        raise SvmkitError("every row is the same, so there is nothing to map: check the columns that were read")
    Z = Z / np.abs(Z).max()  # t-SNE ignores scale, but its float32 does not
    seed %= 2**32
    if Z.shape[1] > _MAX_DIMENSIONS:
        Z = PCA(min(_MAX_DIMENSIONS, len(Z)), random_state=seed).fit_transform(Z)
    start = "pca" if Z.shape[1] > 1 else "random"
    steps = 1000 if len(Z) <= 300 else 500
    tsne = TSNE(perplexity=perplexity, init=start, max_iter=steps, angle=0.7, random_state=seed)
    return np.asarray(tsne.fit_transform(Z), np.float64)


def _centre_distances(points: Points, Z: Array, xy: Array) -> list[CentreDistance]:
    if points.truth is None or not points.names:
        return []
    present = np.unique(points.truth)
    centres = (np.array([rows[points.truth == c].mean(axis=0) for c in present]) for rows in (Z, xy))
    scaled, on_map = (np.sqrt(squared_distances(centre, centre)) for centre in centres)
    names = [points.names[c] for c in present]
    pairs = zip(*np.triu_indices(len(present), 1), strict=True)
    found = [CentreDistance(names[i], names[j], float(scaled[i, j]), float(on_map[i, j])) for i, j in pairs]
    return sorted(found, key=lambda pair: pair.scaled)


def _name_clusters(axes: Axes, xy: Array, truth: Array, names: tuple[str, ...]) -> None:
    """Many colours are hard to tell apart, so each class is named where its rows lie thickest."""
    for index in np.unique(truth):
        own = xy[truth == index]
        crowding = np.sort(squared_distances(own, own), axis=1)[:, : len(own) // 2 + 1].sum(axis=1)
        x, y = own[crowding.argmin()]
        halo = [withStroke(linewidth=3, foreground="w")]
        axes.text(x, y, shown(names[index], 14), ha="center", va="center", color=INK, path_effects=halo)
