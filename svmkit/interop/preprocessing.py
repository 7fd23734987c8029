"""Any chain of scikit-learn's scalers and PCA, folded into one `Transform`."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from svmkit.errors import SvmkitError
from svmkit.model.transform import Transform
from svmkit.types import Array

METHODS = {
    StandardScaler: "standard",
    MinMaxScaler: "minmax",
    MaxAbsScaler: "maxabs",
    RobustScaler: "robust",
    PCA: "none",
}
_DEVIATIONS = 4.0  # how far from their centre the training rows are taken to reach


def fold(steps: list[Any], n_features: int) -> Transform:
    if others := [type(step).__name__ for step in steps if type(step) not in METHODS]:
        raise SvmkitError(f"cannot import {others[0]} here: make it the first step of the outermost pipeline")
    zeros = np.zeros(n_features)
    transform = Transform(METHODS[type(steps[0])] if steps else "none", zeros, zeros, np.ones(n_features))
    for step in steps:
        transform = _then_project(transform, step) if isinstance(step, PCA) else _then_scale(transform, step)
    return transform


def training_bounds(steps: list[Any]) -> Array | None:
    """A row of lows and a row of highs for the raw features, as far as the first step remembers them."""
    step = steps[0] if steps else None
    if isinstance(step, MinMaxScaler):
        return np.array([step.data_min_, step.data_max_], dtype=np.float64)
    if isinstance(step, MaxAbsScaler):
        return np.array([-step.max_abs_, step.max_abs_], dtype=np.float64)
    if isinstance(step, StandardScaler) and step.var_ is not None:
        centre, deviation = step.mean_, np.sqrt(step.var_)
    elif isinstance(step, RobustScaler) and step.with_centering and step.with_scaling:
        centre, deviation = step.center_, step.scale_
    elif isinstance(step, PCA):
        centre, deviation = step.mean_, np.sqrt(step.explained_variance_ @ step.components_**2 + step.noise_variance_)
    else:
        return None
    return np.asarray(centre + np.outer([-_DEVIATIONS, _DEVIATIONS], deviation), dtype=np.float64)


def _then_scale(transform: Transform, scaler: Any) -> Transform:
    offset, factor = _offset_and_factor(scaler)
    transform = _then_subtract(transform, offset, scaler)
    if transform.projection is None:
        transform = replace(transform, factor=transform.factor * factor)
    else:
        transform = replace(transform, projection=transform.projection * factor)
    if not getattr(scaler, "clip", False):
        return transform
    if transform.projection is not None:
        raise SvmkitError(f"cannot import {type(scaler).__name__}(clip=True) after PCA: clip before PCA, or not at all")
    ends = np.array(getattr(scaler, "feature_range", (-1, 1)), dtype=np.float64)
    limits = transform.invert(ends[:, None])
    if transform.clip_low is not None:
        limits = np.clip([transform.clip_low, transform.clip_high], limits[0], limits[1])
    return replace(transform, clip_low=limits[0], clip_high=limits[1])


def _offset_and_factor(scaler: Any) -> tuple[Array, Array]:
    """The scaler as (x - offset) * factor."""
    scale = np.float64(1.0 if scaler.scale_ is None else scaler.scale_)
    if isinstance(scaler, MinMaxScaler):
        return -scaler.min_ / scale, np.asarray(scale)
    centre = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
    return np.asarray(0.0 if centre is None else centre, dtype=np.float64), np.asarray(1 / scale)


def _then_project(transform: Transform, pca: Any) -> Transform:
    axes = pca.components_.T.astype(np.float64)
    if pca.whiten:
        axes = axes / np.maximum(np.sqrt(pca.explained_variance_), np.finfo(pca.components_.dtype).eps)
    if transform.projection is None:
        return replace(transform, centre=pca.mean_.astype(np.float64), projection=np.ascontiguousarray(axes))
    return replace(_then_subtract(transform, pca.mean_, pca), projection=transform.projection @ axes)


def _then_subtract(transform: Transform, shift: Array, step: Any) -> Transform:
    if transform.projection is None:
        return replace(transform, offset=transform.offset + shift / transform.factor)
    # A shift after the projection moves to before it, which needs independent axes.
    shift = np.broadcast_to(shift, transform.n_outputs)
    lengths = np.linalg.norm(transform.projection, axis=0)
    before, _, rank, _ = np.linalg.lstsq((transform.projection / lengths).T, shift / lengths)
    if rank < transform.n_outputs:
        raise SvmkitError(f"cannot import {type(step).__name__} after this PCA: keep fewer components")
    return replace(transform, centre=transform.centre + before)
