"""The forms that a small model can take while it is fitted, each with its gradient. All in float32."""

from dataclasses import replace

import numpy as np

from svmkit.alphas import Alphas
from svmkit.codegen.plan.outline import Shape
from svmkit.codegen.plan.rounding import in_bytes, snap
from svmkit.fitting.shrinking.examples import Examples
from svmkit.kernel import Kernel, squared_distances
from svmkit.model import Model
from svmkit.types import Array

Parts = dict[str, Array]

# Smaller values change no sum, and would soon be subnormal numbers, which are very slow.
LEAST_EXPONENT = -30.0

# These, and the learning rates below, were set by trial on the tables of benchmarks/shrinking.py.
_START_ROWS = 4000
_PRUNING = 0.1, 0.5  # the stretch of the descent over which coefficients are dropped
ROUNDING = 0.8  # late, but with time left for the other parts to make up for it
_FAR_NOVELTY_OUTPUT = -4.0  # the most that a row far from every vector may get


class Linear:
    """outputs = points @ coefficients + intercepts"""

    def __init__(self, examples: Examples) -> None:
        width, n_scores = examples.points.shape[1], examples.targets.shape[1]
        self.parts = _in_float32(coefficients=np.zeros((width, n_scores)), intercepts=np.zeros(n_scores))
        self.rates = {"coefficients": 0.3 / width**0.5, "intercepts": 0.05}

    def forward(self, points: Array) -> Array:
        self._points = points
        return np.asarray(points @ self.parts["coefficients"] + self.parts["intercepts"])

    def backward(self, errors: Array) -> Parts:
        return {"coefficients": self._points.T @ errors, "intercepts": errors.sum(axis=0)}

    def constrain(self, done: float) -> None:
        """Any weights can be exported."""

    def into(self, model: Model, examples: Examples) -> Model:
        weights = self.parts["coefficients"].T * examples.score_unit / examples.spread
        intercepts = self.parts["intercepts"].astype(float) * examples.score_unit + examples.score_centre
        return replace(
            model,
            kernel=Kernel("linear"),
            vectors=weights,
            alphas=Alphas.from_dense(np.eye(len(weights))),
            intercepts=intercepts - weights @ examples.centre,
            precision="float",
            goal=None,
        )


class Radial:
    """outputs = exp(-|(point - vector) * stretch|^2) @ coefficients + intercepts

    `stretch` is a kernel width for each dimension. It costs the device nothing, since it folds into the scaler.
    """

    def __init__(self, examples: Examples, shape: Shape, novelty: bool, random: np.random.Generator) -> None:
        self.shape, self.novelty = shape, novelty
        # In novelty, a feature that was let fade could no longer raise an alarm. A projection has its own weights.
        self.one_width = novelty or shape.dimensions > 0
        sample = _even_order(examples.kinds, random)[:_START_ROWS]
        points, kinds = examples.points[sample], examples.kinds[sample]
        points = np.clip(points, *np.quantile(points, [0.005, 0.995], axis=0))  # an outlier would coarsen the grid
        stretch = examples.spread / examples.spread.max()  # distances start as the full model measured them
        self.rates = {"vectors": 0.04, "coefficients": 0.15, "intercepts": 0.03, "log_stretch": 0.02}
        centres, owners, reach = _cluster(points * stretch, kinds, shape.n_vectors)
        n_scores = examples.targets.shape[1]
        own_class = owners[:, None] == np.arange(n_scores)
        self.parts = _in_float32(
            vectors=centres / stretch + random.normal(0, 0.01, centres.shape),  # equal vectors would never part
            coefficients=2.0 * own_class - (n_scores == 1) if novelty or examples.kinds.any() else 0.0 * own_class,
            intercepts=np.zeros(n_scores),
            log_stretch=np.log(stretch / reach),
        )
        self.mean = examples.mean
        self._kept = np.ones(own_class.shape, bool)

    def forward(self, points: Array) -> Array:
        parts = self.parts
        self._stretch = np.exp(parts["log_stretch"])
        self._x = points * self._stretch
        self._v = parts["vectors"] * self._stretch
        values = self._x @ (2 * self._v).T
        values -= np.square(self._x).sum(axis=1)[:, None]
        values -= np.square(self._v).sum(axis=1)
        self._values = np.exp(np.clip(values, LEAST_EXPONENT, 0, out=values), out=values)
        return np.asarray(values @ parts["coefficients"] + parts["intercepts"])

    def backward(self, errors: Array) -> Parts:
        x, v, pulls = self._x, self._v, self._values
        slopes = {"coefficients": pulls.T @ errors, "intercepts": errors.sum(axis=0)}
        pulls *= np.dot(2 * errors, self.parts["coefficients"].T)
        by_point, by_vector, towards = pulls.sum(axis=1), pulls.sum(axis=0)[:, None], pulls.T @ x
        self._pulls, self._by_point = pulls, by_point
        slopes["vectors"] = self._stretch * (towards - by_vector * v)
        by_stretch = (v * (2 * towards - by_vector * v)).sum(axis=0) - by_point @ np.square(x)
        slopes["log_stretch"] = np.full_like(by_stretch, by_stretch.sum()) if self.one_width else by_stretch
        return slopes

    def point_slopes(self) -> Array:
        """After `backward`."""
        return np.asarray(self._stretch * (self._pulls @ self._v - self._by_point[:, None] * self._x))

    def constrain(self, done: float) -> None:
        """Bring the parts, by stages, to what the header can hold. Once rounded, the vectors move no more."""
        coefficients, vectors = self.parts["coefficients"], self.parts["vectors"]
        if self.novelty:
            np.maximum(coefficients, 0, out=coefficients)
            np.minimum(self.parts["intercepts"], _FAR_NOVELTY_OUTPUT, out=self.parts["intercepts"])
        if self.shape.n_kept < coefficients.shape[1]:
            share = min(max((done - _PRUNING[0]) / (_PRUNING[1] - _PRUNING[0]), 0.0), 1.0)
            self._prune(round(coefficients.shape[1] ** (1 - share) * self.shape.n_kept**share))
        if self.shape.precision == "int8" and done >= ROUNDING and self.rates["vectors"]:
            vectors[:] = snap(vectors, self.mean)
            self.rates["vectors"] = 0.0

    def _prune(self, n_kept: int) -> None:
        coefficients = self.parts["coefficients"]
        if n_kept < self._kept[0].sum():
            self._kept = np.argsort(np.argsort(-np.abs(coefficients * self._kept), axis=1), axis=1) < n_kept
        coefficients *= self._kept

    def into(self, model: Model, examples: Examples) -> Model:
        parts = {name: part.astype(float) for name, part in self.parts.items()}
        stretch, old = np.exp(parts["log_stretch"]), model.transform
        root_gamma = np.sqrt(np.mean(stretch**2))
        stretch /= root_gamma
        factors, unit = stretch / examples.spread, examples.score_unit
        if old.projection is None:
            transform = replace(old, factor=old.factor * factors)
        else:
            transform = replace(old, projection=old.projection * factors)
        vectors, alphas = parts["vectors"] * stretch + examples.centre * factors, parts["coefficients"].T * unit
        if self.shape.precision == "int8":
            alphas = in_bytes(alphas) if model.task == "classify" else alphas
            used = alphas.any(axis=0) | ~alphas.any()  # export drops the others, and must still find the grid
            # With the mean on that grid, it can be the header's centre.
            vectors, alphas = snap(vectors[used], transform.apply(transform.mean[None])[0]), alphas[:, used]
        return replace(
            model,
            transform=replace(transform, method="learned"),
            kernel=Kernel("rbf", float(root_gamma**2)),
            vectors=vectors,
            alphas=Alphas.from_dense(alphas),
            intercepts=parts["intercepts"] * unit + examples.score_centre,
            precision=self.shape.precision,
            goal=None if self.shape.goal == "size" else self.shape.goal,
        )


def _in_float32(**parts: Array) -> Parts:
    return {name: part.astype(np.float32) for name, part in parts.items()}


def _even_order(kinds: Array, random: np.random.Generator) -> Array:
    """The rows, so that any first few hold each class in proportion to the square root of its size."""
    shuffled = random.permutation(len(kinds))
    by_class = shuffled[np.argsort(kinds[shuffled], kind="stable")]
    turns = np.concatenate([np.arange(size) / max(size, 1) ** 0.5 for size in np.bincount(kinds)])
    return np.asarray(by_class[np.argsort(turns, kind="stable")])


def _cluster(points: Array, kinds: Array, count: int) -> tuple[Array, Array, float]:
    """A few rounds of k-means within each class: the centres, their classes, and the reach to start them with."""
    first = np.arange(count) % len(points)
    centres, owners = points[first], kinds[first]
    for _ in range(4):
        distances = squared_distances(points, centres)
        nearest = np.where(kinds[:, None] == owners, distances, distances + distances.max()).argmin(axis=1)
        np.add.at(centres, nearest, points)
        centres /= 1 + np.bincount(nearest, minlength=count)[:, None]
    rank = min(max(count // 30, 1), count - 1)
    return centres, owners, float(np.sqrt(np.partition(distances, rank, axis=1)[:, rank].mean())) or 1.0
