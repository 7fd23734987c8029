"""One fit, put together as a `Model`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from svmkit.data.dataset import Dataset
from svmkit.fitting.machines import Fitter
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.fitting.settings import Setting
from svmkit.model import Model
from svmkit.model.features import Features
from svmkit.model.transform import Transform
from svmkit.solver.runner import Limits
from svmkit.types import Array

_CHECK_ROWS = 3
_CHECKED_SAMPLES = 2**13  # in the check windows, or a few seconds of audio would outweigh the model


def fit_model(
    problem: Problem,
    setting: Setting,
    options: Options,
    limits: Limits,
    with_more: Callable[[Array], tuple[Problem, Array]] | None = None,
) -> Model:
    """`with_more` adds made-up rows to the transformed ones. Only the solver sees those."""
    transform = setting.fit_transform(problem, options)
    Z = transform.apply(problem.X)
    kernel = setting.make_kernel(Z, problem.weights, options)
    fitted, Z = with_more(Z) if with_more else (problem, Z)
    fitter = Fitter(fitted, Z, kernel, options, limits, scaled=setting.scale != "none")
    machine = fitter.fit(setting.penalty, lambda fraction: limits.progress("training", fraction))
    vectors = Z[machine.rows]
    if fitter.solver.float32_suffices(machine.rows, machine.alphas, fitter.unit):
        vectors[...] = vectors.astype(np.float32)
    features = Features.of(problem.X, problem.feature_names)
    features = features.pooled() if setting.scale == "shared" else features
    unbounded = kernel.name in ("poly", "sigmoid") or (kernel.name == "rbf" and options.pca is not None)
    if unbounded and options.clip is None and setting.scale != "none":
        # Fixed point has to stop following a wild reading somewhere, so the model stops at the same place.
        low, high = features.limits()
        transform = replace(transform, clip_low=low, clip_high=high)
    return Model(
        task=problem.task,
        rule=fitter.rule,
        features=features,
        transform=transform,
        kernel=kernel,
        vectors=vectors,
        alphas=machine.alphas,
        intercepts=machine.intercepts,
        classes=problem.classes,
        class_names=tuple(map(str, problem.classes)),
        record=replace(machine.record, n_rows=len(problem.y)),
        positive=None if problem.positive is None else str(problem.positive),
        source_rows=None if with_more else problem.origins[machine.rows],
        vector_labels=fitted.y[machine.rows],
        check_rows=check_rows(problem, transform),
    )


def check_rows(problem: Problem, transform: Transform) -> Array:
    """A few training rows, from across the classes or the target's range."""
    sampled = np.arange(0, len(problem.y), len(problem.y) // 256 + 1)
    ordered = sampled[np.argsort(problem.y[sampled], kind="stable")]
    rows = problem.X[ordered[_spread_over(len(ordered))]]
    return _as_on_a_device(np.where(np.isnan(rows), transform.mean, rows))


def with_schema(model: Model, data: Dataset) -> Model:
    """The model, remembering how its files are laid out, how they spell its labels and how samples become features."""
    names = model.class_names
    if model.task == "classify":
        names = tuple(
            data.spellings.get(label, name) for label, name in zip(model.classes.tolist(), names, strict=True)
        )
    model = replace(model, layout=data.layout, class_names=names)
    if data.windows is None:
        return model
    rows = np.arange(len(data.windows)) if model.source_rows is None or not model.n_vectors else model.source_rows
    rows = rows[_spread_over(len(rows))]
    rows = rows[: max(_CHECKED_SAMPLES // data.windows[0].size, 1)]
    return replace(model, window=data.window, check_windows=_as_on_a_device(data.windows[rows]))


def _as_on_a_device(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.nan_to_num(values.astype(np.float32)).astype(float)


def _spread_over(count: int) -> Array:
    return np.unique(((np.arange(_CHECK_ROWS) + 0.5) * count / _CHECK_ROWS).astype(int))
