"""What a small model learns from: rows, points between them, and the full model's answers for both."""

from dataclasses import dataclass

import numpy as np

from svmkit.fitting.shrinking.capacity import plain_transform
from svmkit.fitting.strangers import strangers
from svmkit.kernel import squared_distances
from svmkit.model import Model
from svmkit.model.decision import Calibration
from svmkit.model.overlap import support_rows
from svmkit.scoring import has_rare_class
from svmkit.types import Array, Progress

# Log-odds per unit of score. A row on an SVM's margin then counts as 98% certain.
SHARPNESS = 4.0

# Set by trial on the tables of benchmarks/shrinking.py.
_POINTS_PER_ROW = 20
_FEWEST_POINTS, _MOST_POINTS = 4_000, 40_000
_MOST_POINT_VALUES = 2**23  # numbers in all the points, which bounds memory on wide tables
_MOST_POINT_WORK = 5e10  # multiplications by the full model
_MOST_NOISE = 0.6  # of a feature's spread; most points get far less
_MOST_STRANGERS, _BETWEEN = 12_000, 0.5  # a few vectors would claim the space between their classes unless told
_BLOCK = 250


@dataclass(frozen=True, eq=False)
class Rows:
    X: Array
    truth: Array | None  # class indices or target values
    weights: Array

    def take(self, rows: Array) -> "Rows":
        return Rows(self.X[rows], None if self.truth is None else self.truth[rows], self.weights[rows])


@dataclass(frozen=True, eq=False)
class Examples:
    """The real rows come first. Targets are class probabilities (the first class's alone, of two) or scaled values."""

    points: Array  # (transformed row - centre) / spread, in float32
    targets: Array  # the full model's
    true_targets: Array | None  # for the real rows
    weights: Array  # for the real rows
    kinds: Array  # the class of each real row and spare vector, which is where the new vectors start from
    centre: Array
    spread: Array
    score_centre: float  # score = score_centre + score_unit * the small model's output
    score_unit: float
    mean: Array  # the point that stands in for missing readings
    some_raw_points: Array

    @property
    def n_rows(self) -> int:
        return len(self.weights)


def spare_vectors(model: Model, X: Array) -> Array:
    """The support vectors that `X` lacks. They show where the rest of the training data lay."""
    if model.record.origin == "shrunk" or model.reject is not None:  # whose vectors include strangers
        return np.empty((0, plain_transform(model).n_outputs))
    present = set(map(bytes, model.transform.apply(X[support_rows(model, X)]).astype(np.float32)))
    absent = [bytes(vector) not in present for vector in model.vectors.astype(np.float32)]
    return model.vectors.compress(absent, axis=0)


def gather(model: Model, rows: Rows, spare: Array, random: np.random.Generator, progress: Progress) -> Examples:
    transform = plain_transform(model)
    Z = transform.apply(rows.X)
    anchors = np.vstack([Z, spare])
    centre, spread = _centre_and_spread(anchors)
    n_points = min(
        int(np.clip(_POINTS_PER_ROW * len(anchors), _FEWEST_POINTS, _MOST_POINTS)),
        _MOST_POINT_VALUES // model.n_features,
        max(int(_MOST_POINT_WORK / (1 + model.n_vectors * (Z.shape[1] + model.n_classes + 20))), _FEWEST_POINTS),
    )
    spare, chances = transform.invert(spare), None
    if model.task != "classify":
        kinds = np.zeros(len(anchors), np.intp)
    else:
        known = model.class_indices(rows.X) if rows.truth is None else rows.truth
        kinds = np.concatenate([known, model.class_indices(spare)])
        if has_rare_class(sizes := np.bincount(kinds)):  # whose part of the boundary would get hardly any points
            chances = sizes[kinds] ** -0.5 / np.sqrt(sizes).sum()
    odd = np.empty((0, model.n_features))
    if model.reject is not None:  # then most of the points are strangers
        known = np.flatnonzero(kinds != model.unknown)
        odd = transform.invert(
            strangers(anchors[known], kinds[known], min(n_points, _MOST_STRANGERS), random, _BETWEEN)
        )
        n_points = max(len(odd), _FEWEST_POINTS) // 4
    X = np.vstack([rows.X, spare, scatter(model, anchors, n_points, random, chances)])
    score_centre, score_unit = _score_scale(model, rows)
    targets, blocks = [], range(0, len(X), 8 * _BLOCK)
    for start in blocks:
        progress("Asking the full model", start / len(X))
        targets.append(as_targets(model, (model.scores(X[start : start + blocks.step]) - score_centre) / score_unit))
    if model.reject is not None:
        targets.append(np.tile(np.float32(np.arange(model.n_classes) == model.unknown), (len(odd), 1)))
    if rows.truth is None:
        true_targets = None
    elif model.task == "regress":
        true_targets = (rows.truth[:, None] - score_centre) / score_unit
    else:
        true_targets = rows.truth[:, None] == np.arange(targets[0].shape[1])
    # A wild reading is out of every vector's reach either way, and its square would overflow float32.
    points = np.clip((transform.apply(np.vstack([X, odd])) - centre) / spread, -1e3, 1e3).astype(np.float32)
    unit = score_unit if model.task == "regress" else 1 / SHARPNESS
    return Examples(
        points,
        np.vstack(targets),
        true_targets,
        rows.weights,
        kinds,
        centre,
        spread,
        score_centre,
        unit,
        (transform.apply(transform.mean[None])[0] - centre) / spread,
        X[:: len(X) // _FEWEST_POINTS + 1].copy(),
    )


def scatter(
    model: Model, anchors: Array, count: int, random: np.random.Generator, chances: Array | None = None
) -> Array:
    """Raw rows near the transformed `anchors`, each part of the way to a near or far neighbour, feature by feature."""
    blocks = []
    for _ in range(0, count, _BLOCK):
        starts = anchors[random.choice(len(anchors), _BLOCK, p=chances)]
        # The nearest of a few rows is far away, and the nearest of many is close.
        others = anchors[random.integers(len(anchors), size=int(2 ** random.uniform(2, 8)))]
        distances = squared_distances(starts, others)
        ends = others[np.where((starts[:, :1] == others[:, 0]) & (distances < 1e-12), np.inf, distances).argmin(axis=1)]
        shares = random.uniform(0, 0.5, (_BLOCK, 1)) + random.normal(0, 0.3, starts.shape)
        blocks.append(starts + shares * (ends - starts))
    points = np.vstack(blocks)[:count]
    spread = _centre_and_spread(anchors)[1]
    if model.task == "novelty":
        points += _outward_steps(model, spread, count, random)
    else:
        points += random.normal(size=points.shape) * spread * _MOST_NOISE * random.random((count, 1)) ** 3
    return plain_transform(model).invert(points)


def _outward_steps(model: Model, spread: Array, count: int, random: np.random.Generator) -> Array:
    """A novelty boundary lies outside the rows, so points must go there too: some in all features, some in a few."""
    width = len(spread)
    moved = random.random((count, width)) < width ** -random.random((count, 1))
    directions = random.normal(size=(count, width)) * moved / np.sqrt(np.maximum(moved.sum(axis=1, keepdims=True), 1))
    reach = np.linalg.norm(spread)
    if model.kernel.name == "rbf" and model.kernel.gamma > 0:
        reach = model.kernel.gamma**-0.5
    return np.asarray(directions * reach * 2 ** random.uniform(-4, 1, (count, 1)))


def _centre_and_spread(Z: Array) -> tuple[Array, Array]:
    """Per column, whatever a few outliers hold. A column that hardly varies takes a typical spread."""
    low, centre, high = np.quantile(Z, [0.005, 0.5, 0.995], axis=0)
    spread = np.clip(Z, low, high).std(axis=0)
    varies = high > low
    return centre, np.where(varies, spread, np.median(spread[varies]) if varies.any() else 1.0)


def _score_scale(model: Model, rows: Rows) -> tuple[float, float]:
    """The centre and unit that turn the full model's scores into log-odds, or into values of order 1."""
    scores = model.scores(rows.X[:: len(rows.X) // 2000 + 1])
    if model.task == "regress":
        centre, spread = _centre_and_spread(scores if rows.truth is None else rows.truth[:, None])
        return float(centre[0]), float(spread[0])
    typical = float(np.quantile(np.abs(scores), 0.75)) or 1.0
    # A novelty score has no margin to measure by, and a tiny C leaves every row inside the margin.
    return 0.0, (typical / 2 if model.task == "novelty" else min(typical, 1.0)) / SHARPNESS


def as_targets(model: Model, scaled: Array) -> Array:
    """Scores that are scaled to log-odds become probabilities, and scaled values stay as they are."""
    if model.task == "regress":
        return scaled.astype(np.float32)
    if model.rule == "argmax":
        scaled = scaled - scaled.max(axis=1, keepdims=True)
    plain = Calibration(np.ones(model.n_scores), np.zeros(model.n_scores))
    return plain.probabilities(model.rule, scaled, model.n_classes)[:, : count_outputs(model)].astype(np.float32)


def count_outputs(model: Model) -> int:
    """A small model has a score for each class, not for each pair of classes."""
    return model.n_classes if model.n_classes > 2 else 1
