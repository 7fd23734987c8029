"""The input transform: what happens to raw features before the kernel sees them."""

from dataclasses import dataclass, replace

import numpy as np

from svmkit.arrays import FARTHEST, all_finite
from svmkit.errors import SvmkitError
from svmkit.model.features import Features
from svmkit.types import Array, Scale

_MEAN_STEPS = 8  # in one scaled unit; a header counts in finer steps, so it holds such a mean exactly


@dataclass(frozen=True, eq=False)
class Transform:
    """Fill gaps, clip, scale, then project.

    x = mean where x is NaN
    x = clip(x, clip_low, clip_high)      if there are clip limits, which are in raw units
    z = (x - offset) * factor
    z = (z - centre) @ projection         if there is a projection
    """

    method: str
    mean: Array
    offset: Array
    factor: Array
    clip_low: Array | None = None
    clip_high: Array | None = None
    centre: Array | None = None
    projection: Array | None = None

    @property
    def n_outputs(self) -> int:
        return len(self.offset) if self.projection is None else int(self.projection.shape[1])

    def apply(self, X: Array) -> Array:
        if not all_finite(X):
            X = np.clip(np.where(np.isnan(X), self.mean, X), -FARTHEST, FARTHEST)
        if self.clip_low is not None:
            X = np.clip(X, self.clip_low, self.clip_high)
        Z: Array = X - self.offset
        Z *= self.factor
        return Z if self.projection is None else (Z - self.centre) @ self.projection

    def invert(self, Z: Array) -> Array:
        """Raw rows that map to `Z`; the nearest to the training mean where there are many."""
        if self.projection is not None and self.centre is not None:
            Z = Z @ np.linalg.pinv(self.projection) + self.centre
        used = self.factor != 0
        return np.where(used, Z / np.where(used, self.factor, 1.0) + self.offset, self.mean)


def fit_transform(
    X: Array,
    method: Scale = "standard",
    *,
    weights: Array | None = None,
    clip: float | None = None,
    pca: int | None = None,
    whiten: bool = False,
    indicators: Array | None = None,
) -> Transform:
    """Fit to training rows. A row of weight 2 counts as that row twice.

    `indicators` marks the features that stand for a category's values. Scaling would let a rare one outweigh the rest.
    """
    weights = np.ones(len(X)) if weights is None else weights
    share = weights / weights.sum()
    if not all_finite(X):
        gaps = np.isnan(X)
        present = np.maximum(share @ ~gaps, np.finfo(float).tiny)
        X = np.where(gaps, share @ np.where(gaps, 0.0, X) / present, X)
    mean, deviation = mean_and_deviation(X, share)
    if method == "standard":
        offset, factor = mean, _reciprocal(deviation, 1.0)
    elif method == "shared":
        offset, factor = mean, _reciprocal(np.full(len(mean), np.sqrt(np.mean(deviation**2))), 1.0)
    elif method == "minmax":
        low, high = X.min(axis=0), X.max(axis=0)
        offset, factor = (low + high) / 2, _reciprocal((high - low) / 2, 0.0)  # svm-scale drops constant columns
    elif method == "robust":
        lower, offset, upper = _quartiles(X, weights)
        # A normal distribution's quartiles are 1.349 deviations apart, so gamma means the same as with `standard`.
        factor = _reciprocal(np.where(upper > lower, (upper - lower) / 1.349, deviation), 1.0)
    else:
        offset, factor = np.zeros(X.shape[1]), np.ones(X.shape[1])
    if indicators is not None:
        factor, deviation = np.where(indicators, 1.0, factor), np.where(indicators, 1 / min(clip or 1, 1), deviation)
    transform = Transform(method, mean, offset, factor)
    if clip is not None:
        transform = replace(transform, clip_low=mean - clip * deviation, clip_high=mean + clip * deviation)
    if pca is not None:
        centre, projection = _principal_axes(transform.apply(X), share, pca, whiten)
        transform = replace(transform, centre=centre, projection=projection)
    return transform


def whole_projection(features: Features, mean: Array, factors: Array, weights: Array) -> Transform:
    """The form in which a header holds a projection most cheaply: whole weights, on factors that are powers of two.

    It clips beyond the plausible readings, at one distance from the mean once scaled, so that needs no table. Features
    with one factor and one range get one mean too.
    """
    if not np.ptp([factors, features.low, features.high], axis=1).any():
        mean = np.full(len(mean), mean.mean())
    mean = np.rint(mean * factors * _MEAN_STEPS) / (factors * _MEAN_STEPS)
    reach = np.ceil((np.abs(features.limits() - mean) * factors).max()) / factors
    return Transform("learned", mean, mean, factors, mean - reach, mean + reach, np.zeros(len(mean)), weights)


def mean_and_deviation(X: Array, share: Array) -> tuple[Array, Array]:
    """Per column, for rows whose shares add up to 1. A constant column has a deviation of exactly 0."""
    first, second = np.zeros((2, X.shape[1]))
    origin = X[np.argmax(share)]
    step = 2**16 // X.shape[1] + 1  # blocks that stay in the processor's cache
    for start in range(0, len(X), step):
        block = X[start : start + step] - origin
        first += share[start : start + step] @ block
        block *= block
        second += share[start : start + step] @ block
    return origin + first, np.sqrt(np.maximum(second - first**2, 0.0))


def _reciprocal(spread: Array, if_constant: float) -> Array:
    varies = spread > 1 / FARTHEST
    return np.where(varies, 1.0 / np.where(varies, spread, 1.0), if_constant)


def _quartiles(X: Array, weights: Array) -> Array:
    uneven = weights if weights.min() < weights.max() else None
    return np.quantile(X, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf", weights=uneven)


def _principal_axes(Z: Array, share: Array, count: int, whiten: bool) -> tuple[Array, Array]:
    if not 1 <= count <= min(Z.shape):
        raise SvmkitError(
            f"--pca {count} does not suit {len(Z)} rows of {Z.shape[1]} features: use 1 to {min(Z.shape)}"
        )
    centre = share @ Z
    spread = (Z - centre) * np.sqrt(share)[:, None]
    if len(Z) >= Z.shape[1]:
        variances, axes = np.linalg.eigh(spread.T @ spread)
        variances, axes = variances[::-1][:count], axes[:, ::-1][:, :count]
    else:
        _, singular, rows = np.linalg.svd(spread, full_matrices=False)
        variances, axes = singular[:count] ** 2, rows[:count].T
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])  # an eigenvector's sign is arbitrary
    if whiten:
        # Whitening a direction that holds only rounding noise would make a feature of that noise.
        axes = axes * _reciprocal(np.sqrt(np.where(variances > 1e-12 * variances[0], variances, 0.0)), 0.0)
    return centre, np.ascontiguousarray(axes)
