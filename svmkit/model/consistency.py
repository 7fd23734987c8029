"""Checks that a model's parts fit together, since compiled code trusts its shapes and indices."""

import numpy as np

from svmkit.model.decision import count_scores
from svmkit.model.parts import Parts
from svmkit.types import Array

MAX_DEGREE = 100
_LARGEST = 1e102  # above any reading that training takes, and a product of three is still finite
FORMULATIONS = {"classify": ("c-svc", "nu-svc"), "regress": ("epsilon-svr", "nu-svr"), "novelty": ("one-class",)}
_RULES = {"classify": ("sign", "vote", "argmax"), "regress": ("value",), "novelty": ("sign",)}


def check_model(model: Parts) -> None:
    """Raise ValueError, naming the first part that does not fit."""
    features, transform, alphas = model.features, model.transform, model.alphas
    d, n, k = model.n_features, model.n_vectors, model.n_classes
    scores = count_scores(model.rule, k)

    def shaped(shape: tuple[int, ...], kind: str, *arrays: Array | None) -> bool:
        return all(array is None or (array.shape == shape and array.dtype.kind in kind) for array in arrays)

    def require(part: str, *conditions: bool | np.bool_) -> None:
        if not all(conditions):
            raise ValueError(f"wrong {part}")

    require("rule", model.rule in _RULES[model.task], {"sign": k == 2, "value": k == 0}.get(model.rule, k >= 2))
    require("clock", model.mhz is None or model.mhz > 0)
    require("classes", model.classes.shape == (k,))
    require("record", model.record.formulation in (None, *FORMULATIONS[model.task]))
    require("record", len(model.record.class_weights) in (0, k))
    require("kernel", 0 <= model.kernel.degree <= MAX_DEGREE, model.kernel.gamma >= 0)
    require("features", d > 0, shaped((d,), "f", features.low, features.high))
    require("features", shaped((d,), "b", features.whole, features.had_gaps), np.all(features.low <= features.high))
    require(
        "transform",
        shaped((d,), "f", transform.mean, transform.offset, transform.factor),
        shaped((d,), "f", transform.clip_low, transform.clip_high, transform.centre),
        shaped((d, transform.n_outputs), "f", transform.projection),
        transform.n_outputs > 0,
        (transform.clip_low is None) == (transform.clip_high is None),
        (transform.centre is None) == (transform.projection is None),
    )
    require("vectors", shaped((n, transform.n_outputs), "f", model.vectors), alphas.n_vectors == n)
    require("vectors", shaped((n,), "i", model.source_rows), shaped((n,), "if", model.vector_labels))
    require("intercepts", shaped((scores,), "f", model.intercepts))
    require("alphas", shaped((scores + 1,), "i", alphas.starts))
    require("alphas", alphas.starts[0] == 0, np.all(np.diff(alphas.starts) >= 0))
    require(
        "alphas", shaped((alphas.starts[-1],), "i", alphas.columns), shaped((alphas.starts[-1],), "f", alphas.values)
    )
    require("alphas", np.all((alphas.columns >= 0) & (alphas.columns < n)))
    require("alphas", np.all(np.diff(alphas.rows * n + alphas.columns) > 0))
    numbers = [features.low, features.high, *vars(transform).values(), model.vectors, alphas.values, model.intercepts]
    numbers += vars(model.calibration).values() if model.calibration else []
    require("transform", np.all((transform.factor == 0) | (np.abs(transform.factor) > 1 / _LARGEST)))
    if any(isinstance(part, np.ndarray) and _reach(part) > _LARGEST for part in numbers):
        raise ValueError(f"it holds a number beyond {_LARGEST:g}")
    if model.vector_labels is not None and k:
        require("vector labels", np.isin(model.vector_labels, np.arange(k)).all())
    if model.check_rows is not None:
        require("check rows", shaped((len(model.check_rows), d), "f", model.check_rows))
    if model.calibration is not None:
        require("calibration", k > 0, shaped((scores,), "f", model.calibration.slopes, model.calibration.offsets))
    if model.window is not None:
        model.window.check()
        require("window", model.window.feature_names == features.names)
    if model.detector is not None:
        per_class = model.task == "classify" and model.rule != "vote"
        require("detector", model.detector.is_sound, model.window is not None, per_class)
    require("alarm", model.alarm is None or (model.task == "novelty" and model.alarm.is_sound))
    require("adaptation", model.adaptation is None or (model.task == "novelty" and model.adaptation.is_sound(d)))
    require("reject", model.reject is None or (model.rule == "argmax" and k > 2 and 0 < model.reject < 1))
    if (categories := model.categories) is not None:
        require("categories", categories.is_sound, not (model.window or model.alarm or model.adaptation))
        require("categories", categories.feature_names == features.names)
    layout, n_inputs = model.layout, len(model.input_names) if model.window is None else len(model.window.axes)
    positions = [*layout.feature_positions, *([] if layout.label_position is None else [layout.label_position])]
    require("layout", len(layout.feature_positions) in (0, n_inputs), len(set(positions)) == len(positions))
    require("layout", all(1 <= position <= layout.n_columns for position in positions))
    if model.check_windows is not None:
        shape = () if model.window is None else (len(model.check_windows), model.window.length, len(model.window.axes))
        require("check windows", shaped(shape, "f", model.check_windows))


def _reach(values: Array) -> float:
    return float(max(values.max(initial=0), -values.min(initial=0)))
