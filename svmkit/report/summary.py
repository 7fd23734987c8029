"""What a model is, without any data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from svmkit.model import Model
from svmkit.report.wording import TextTable
from svmkit.text import counted, duration, number

_TASKS = {"classify": "classification", "regress": "regression", "novelty": "novelty detection"}
_KERNEL_SETTINGS = {"rbf": ("gamma",), "poly": ("gamma", "degree", "coef0"), "sigmoid": ("gamma", "coef0")}
_WINDOW_SETTINGS = "length", "hop", "rate", "axes", "axis_features", "recipe"
_MAX_LISTED = 40


def summarise(model: Model) -> dict[str, Any]:
    """Ready for JSON."""
    features, transform = model.features, model.transform
    columns = (
        part.tolist() for part in (features.low, features.high, transform.mean, features.whole, features.had_gaps)
    )
    keys = "name", "low", "high", "mean", "whole", "had_gaps"
    return {
        "task": model.task,
        "rule": model.rule,
        "kernel": model.kernel.name,
        **_kernel_settings(model),
        "n_features": model.n_features,
        "n_vectors": model.n_vectors,
        "n_scores": model.n_scores,
        "n_classes": model.n_classes,
        "classes": list(model.class_names),
        "vectors_per_class": _vectors_per_class(model),
        "positive": model.positive,
        "label": model.layout.label_name,
        "scale": transform.method,
        "clip": transform.clip_low is not None,
        "pca": None if transform.projection is None else transform.n_outputs,
        "window": model.window and {name: getattr(model.window, name) for name in _WINDOW_SETTINGS},
        "detector": model.detector and {**asdict(model.detector), "delay_samples": _delay(model)},
        "alarm": model.alarm and str(model.alarm),
        "adapt": model.adaptation is not None,
        "reject": model.reject,
        "probability": model.calibration is not None,
        "precision": model.precision,
        "cpu": model.cpu,
        "mhz": model.mhz,
        **asdict(model.record),
        "iterations": sum(model.record.iterations),
        "categories": model.categories and asdict(model.categories),
        "features": [dict(zip(keys, row, strict=True)) for row in zip(features.names, *columns, strict=True)],
    }


def facts(model: Model) -> list[tuple[str, str]]:
    """The main points of `summarise`, each with its name."""
    record, transform, window = model.record, model.transform, model.window
    classes = list(model.class_names)
    if (counts := _vectors_per_class(model)) is not None:
        classes = [f"{name} ({counted(n, 'vector')})" for name, n in zip(classes, counts, strict=True)]
    if len(classes) > _MAX_LISTED:
        classes[_MAX_LISTED:] = [f"and {len(classes) - _MAX_LISTED:,} more"]
    scheme = {"vote": "one-vs-one", "argmax": "one score per class"}.get(model.rule)
    settings = {"C": record.C, "nu": record.nu, "epsilon": record.epsilon}
    lines: dict[str, Sequence[object]] = {
        "task": [_TASKS[model.task], scheme, model.calibration and "with probabilities"],
        "classes": classes,
        "kernel": [model.kernel.name, *(f"{name} {value:g}" for name, value in _kernel_settings(model).items())],
        "window": []
        if window is None
        else [
            f"{window.length} samples of {' '.join(window.axes)}",
            f"hop {window.hop}",
            window.rate and f"{window.rate:g} Hz",
        ],
        "features": [window and window.recipe],
        "events": _detector_facts(model),
        "alarm": [model.alarm and f"{model.alarm.needed} anomalies among the last {model.alarm.among}"],
        "adapts": [
            model.adaptation and f"learns an installation's normal, to flag {model.adaptation.false_alarm:.2%} of it"
        ],
        "unknown": [
            model.reject
            and f"for {model.reject:.2%} of known {'events' if model.detector else 'rows'}, and for any out of range"
        ],
        "inputs": [
            counted(len(model.input_names), "feature"),
            model.categories and f"{(model.categories.counts > 0).sum()} categorical",
            transform.clip_low is not None and "clipped",
            f"scale {transform.method}",
            transform.projection is not None and f"projected to {transform.n_outputs}",
        ],
        "vectors": [f"{model.n_vectors:,} ({counted(len(model.alphas.values), 'coefficient')})"],
        "origin": [
            record.origin,
            record.n_rows and counted(record.n_rows, "training row"),
            record.formulation,
            *(f"{name} {value:g}" for name, value in settings.items() if value is not None),
            record.class_weights and "weighted classes",
        ],
        "solver": [
            not record.converged and "did NOT converge",
            record.iterations and counted(sum(record.iterations), "iteration"),
            record.gap is not None and f"gap {record.gap:.3g}",
            record.objective is not None and f"objective {record.objective:.8g}",
        ],
        "sized for": [model.precision, model.cpu, model.mhz and f"{model.mhz:g} MHz"],
    }
    return [(name, ", ".join(map(str, filter(None, parts)))) for name, parts in lines.items() if any(parts)]


def feature_table(model: Model) -> TextTable:
    features = model.features
    rows = [
        [name, number(features.low[i]), number(model.transform.mean[i]), number(features.high[i])]
        for i, name in enumerate(features.names[:_MAX_LISTED])
    ]
    if model.n_features > _MAX_LISTED:
        rows.append([f"and {model.n_features - _MAX_LISTED:,} more", "", "", ""])
    return TextTable(["feature", "lowest", "mean", "highest"], rows)


def _delay(model: Model) -> int:
    assert model.detector is not None and model.window is not None
    return model.detector.delay(model.window.length, model.window.hop)


def _detector_facts(model: Model) -> list[str]:
    detector, window = model.detector, model.window
    if detector is None or window is None:
        return []
    return [
        f"threshold {detector.least_lead:g} over {counted(detector.added, 'window')}",
        f"hold-off {duration(detector.hold_off * window.hop, window.rate)}",
        f"delay about {duration(_delay(model), window.rate)} after an event's middle",
    ]


def _kernel_settings(model: Model) -> dict[str, float]:
    return {name: getattr(model.kernel, name) for name in _KERNEL_SETTINGS.get(model.kernel.name, ())}


def _vectors_per_class(model: Model) -> list[int] | None:
    if model.task != "classify" or model.vector_labels is None:
        return None
    return [int(n) for n in np.bincount(model.vector_labels.astype(np.intp), minlength=model.n_classes)]
