"""A radial network behind a learnt projection of small whole weights, for inputs that are too wide for its vectors."""

from dataclasses import replace

import numpy as np

from svmkit.codegen.plan.outline import Shape
from svmkit.fitting.shrinking.examples import Examples
from svmkit.fitting.shrinking.networks import ROUNDING, Parts, Radial
from svmkit.model import Model
from svmkit.model.transform import Transform, whole_projection
from svmkit.types import Array

# Set by trial on parts of the training files of benchmarks/shrinking.py.
_START_ROWS = 3000
_RATE = 0.1  # of a typical weight
_GRID_FROM = 0.4  # of the descent; from here on the forward pass rounds the weights
_REACH = 2.8  # typical weights that the grid spans on each side
_MOST_OCTAVES = 3  # by which a feature's own factor may follow its weights


class Projected:
    """outputs = Radial(points @ mixing)

    A header scales each reading by a power of two alone, so each row of `mixing` is rounded on a step of its own.
    """

    def __init__(self, model: Model, examples: Examples, shape: Shape, random: np.random.Generator) -> None:
        self._shared, self._top = model.features.in_one_unit, 2 ** (shape.mixing_bits - 1) - 1
        self._features = model.features.pooled() if self._shared else model.features
        factor = np.abs(model.transform.factor)
        self._used = (factor > 0) & (model.features.high > model.features.low)
        self._spread = np.divide(examples.spread, model.transform.factor, np.ones(len(factor)), where=factor > 0)
        self._centre, self._mean = model.transform.invert(examples.centre[None])[0], model.transform.mean
        sizes = np.abs(self._spread)
        typical = np.sqrt(np.mean(sizes[self._used] ** 2)) if self._shared and self._used.any() else sizes
        self._factors = np.ones(len(sizes)) * 2 ** -np.rint(np.log2(typical))
        self._gains = (self._spread * self._factors * self._used).astype(np.float32)[:, None]  # of a point's units

        sample = examples.points[random.permutation(examples.n_rows)[:_START_ROWS]] * self._gains.T
        mixing = _principal_axes(np.clip(sample, -5, 5), shape.dimensions, random)
        self._weights, self._steps, self._rounds = mixing, np.ones((len(mixing), 1)), False
        ones = np.ones(shape.dimensions)
        self._inner = replace(examples, points=examples.points @ (mixing * self._gains), centre=0 * ones, spread=ones)
        self.radial = Radial(self._inner, shape, False, random)
        self.parts, self.rates = self.radial.parts, self.radial.rates
        self.parts["mixing"], self.rates["mixing"] = mixing, _RATE * float(np.sqrt(np.mean(mixing**2)))

    def forward(self, points: Array) -> Array:
        self._points = points
        return self.radial.forward(points @ (self._weights * self._gains))

    def backward(self, errors: Array) -> Parts:
        slopes = self.radial.backward(errors)
        return slopes | {"mixing": (self._points.T @ self.radial.point_slopes()) * self._gains}

    def constrain(self, done: float) -> None:
        """The weights are rounded on the way forward only, until they and the vectors stop moving."""
        mixing = self.parts["mixing"]
        if done >= _GRID_FROM and not self._rounds:
            self._steps, self._rounds = self._choose_steps(mixing), True
        if self._rounds and self.rates["mixing"]:
            np.clip(mixing, -(self._top + 0.49) * self._steps, (self._top + 0.49) * self._steps, out=mixing)
            self._weights = np.rint(mixing / self._steps) * self._steps
        if done >= ROUNDING and self.rates["mixing"]:
            self.rates["mixing"] = 0.0
            self.radial.mean = self._offset()[1]
        self.radial.constrain(done)

    def into(self, model: Model, examples: Examples) -> Model:
        transform, origin = self._offset()
        # The inner points count from the rows' centre, and the transform from its own mean.
        inner = replace(self._inner, centre=-origin)
        return self.radial.into(replace(model, features=self._features, transform=transform), inner)

    def _choose_steps(self, mixing: Array) -> Array:
        sizes = np.sqrt(np.mean(mixing**2, axis=1, keepdims=True)) + 1e-12
        typical = np.sqrt(np.mean(sizes[self._used] ** 2)) if self._used.any() else 1.0
        octaves = 0 * sizes if self._shared else np.clip(np.rint(np.log2(sizes / typical)), -1, _MOST_OCTAVES)
        step = min(_REACH * typical * self._top / 7, np.abs(mixing / 2**octaves).max() or 1.0) / self._top
        return np.asarray(step * 2**octaves, np.float32)

    def _offset(self) -> tuple[Transform, Array]:
        """The transform, and where its mean lies among the inner points."""
        step = float(self._steps.min())
        whole = np.rint(self._weights / self._steps) * self._used[:, None]
        largest = np.unravel_index(np.abs(whole).argmax(), whole.shape)
        whole[largest] = np.copysign(self._top, whole[largest])  # by which export knows the grid
        factors = self._factors * np.rint(self._steps[:, 0] / step)
        transform = whole_projection(self._features, self._mean, factors, whole.astype(float) * step)
        return transform, ((transform.mean - self._centre) * factors) @ (whole * step)


def _principal_axes(rows: Array, count: int, random: np.random.Generator) -> Array:
    """By a few power iterations, which is near enough for a start. The projected rows have a spread of about 1."""
    rows, axes = rows - rows.mean(axis=0), random.standard_normal((rows.shape[1], count), np.float32)
    for _ in range(6):
        axes = np.linalg.qr(rows.T @ (rows @ axes))[0]
    return np.asarray(axes / (np.sqrt(np.mean((rows @ axes) ** 2)) or 1.0), np.float32)
