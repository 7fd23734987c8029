"""Models to and from the files of LIBSVM's `svm-train` and `svm-scale`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from svmkit.arrays import all_finite
from svmkit.data.dataset import Dataset
from svmkit.data.infer.matching import sparse_indices
from svmkit.data.limits import check_size
from svmkit.errors import SvmkitError
from svmkit.files import LIBSVM_MARK, replacing
from svmkit.interop import libsvm_text
from svmkit.interop.coefficients import from_table, rho_of, to_table, with_zero_losing
from svmkit.interop.libsvm_text import FORMULATIONS, KERNEL_PARAMETERS, KERNELS, ModelText, RangeText
from svmkit.interop.ranges import blank_features, with_estimated_ranges, with_measured_ranges
from svmkit.model import Model
from svmkit.model.decision import Calibration, rule_for
from svmkit.model.labels import NOVELTY_CLASSES
from svmkit.model.parts import Record
from svmkit.model.transform import Transform
from svmkit.types import Array, Task

_TASKS: dict[str, Task] = {"one-class": "novelty", "epsilon-svr": "regress", "nu-svr": "regress"}
_USUAL_FORMULATIONS = {"classify": "c-svc", "regress": "epsilon-svr", "novelty": "one-class"}


def load_libsvm(
    path: str | os.PathLike[str],
    range_path: str | os.PathLike[str] | None = None,
    *,
    n_features: int | None = None,
    data: Dataset | None = None,
) -> Model:
    """The model takes raw rows. Its classes keep the file's order, because that order settles tied votes.

    The files do not say how many features there are, so it is the highest index in them unless `n_features` or `data`
    has more. `data` is the raw training rows, which give the features' names and true ranges.
    """
    text = libsvm_text.read_model(path)
    ranges = None if range_path is None else libsvm_text.read_ranges(range_path)
    indices = text.indices if ranges is None else np.concatenate([text.indices, ranges.indices])
    first_index = int(indices.min(initial=1))  # 0 in files that scikit-learn's dump_svmlight_file started
    needed = int(indices.max(initial=1)) + 1 - first_index
    n_features = n_features or (needed if data is None else data.X.shape[1])
    if n_features < needed:
        raise SvmkitError(f"{path} uses {needed} features, not {n_features}: check --features or --data")
    check_size(str(path), text.coefficients.shape[1], n_features)
    model, bounds = with_zero_losing(_model(text, n_features, first_index)), None
    with np.errstate(all="ignore"):
        if ranges is not None:
            model, bounds = _with_scaling(model, ranges, first_index)
        parts = model.vectors, model.alphas.values, model.intercepts, model.transform.offset, model.transform.factor
        if not all(map(all_finite, parts if bounds is None else (*parts, bounds))):
            raise SvmkitError(f"{path} or its ranges hold numbers beyond 1e100: scale the data and train again")
    if data is None:
        return with_estimated_ranges(model, bounds)
    if data.X.shape[1] != n_features:
        raise SvmkitError(f"--data has {data.X.shape[1]} features, not {n_features}: leave out --features")
    named = replace(model, features=blank_features(n_features, data.feature_names), layout=data.layout)
    return with_measured_ranges(named, data.X)


def _model(text: ModelText, n_features: int, first_index: int) -> Model:
    task = _TASKS.get(text.formulation, "classify")
    classes = np.array(NOVELTY_CLASSES) if task == "novelty" else text.labels
    vectors = np.zeros((text.coefficients.shape[1], n_features))
    vectors[text.rows, text.indices - first_index] = text.values
    vector_classes = np.repeat(np.arange(len(text.counts)), text.counts)
    zeros = np.zeros(n_features)
    return Model(
        task=task,
        rule=rule_for(len(classes)),
        features=blank_features(n_features, (f"x{first_index + column}" for column in range(n_features))),
        transform=Transform("none", zeros, zeros, np.ones(n_features)),
        kernel=text.kernel,
        vectors=vectors,
        alphas=from_table(text.coefficients, vector_classes),
        intercepts=-text.rho,
        classes=classes,
        class_names=tuple(map(str, classes)),
        record=Record("imported", formulation=text.formulation),
        vector_labels=vector_classes if task == "classify" else None,
        calibration=Calibration(-text.probability[0], -text.probability[1]) if text.probability else None,
    )


def _with_scaling(model: Model, ranges: RangeText, first_index: int) -> tuple[Model, Array]:
    """The model with `svm-scale` inside it, and each feature's low and high."""
    bounds = np.zeros((2, model.n_features))
    bounds[:, ranges.indices - first_index] = ranges.low, ranges.high
    low, high = bounds
    kept = high > low
    if len(strays := np.flatnonzero(~kept & model.vectors.any(axis=0))):
        remedy = "give --range the file that scaled its training rows"
        if strays[0] + first_index == 0:
            remedy = "svm-scale starts at 1, so number the features from 1, then scale and train again"
        raise SvmkitError(f"the model uses feature {strays[0] + first_index}, which has no range: {remedy}")
    factor = np.where(kept, (ranges.upper - ranges.lower) / (high - low), 0.0)
    offset = np.where(kept, low - ranges.lower / factor, 0.0)
    model = replace(model, transform=Transform("minmax", offset, offset, factor))
    if ranges.target is None:
        return model, bounds
    if model.task != "regress":
        raise SvmkitError("the range file scales the target, but this is no regression model: scale without -y")
    lower, upper, least, greatest = ranges.target
    stretch = (greatest - least) / (upper - lower)
    alphas = replace(model.alphas, values=model.alphas.values * stretch)
    return replace(model, alphas=alphas, intercepts=least + (model.intercepts - lower) * stretch), bounds


def save_libsvm(model: Model, path: Path, range_path: Path | None = None) -> list[str]:
    """Write a model for `svm-predict` and its ranges for `svm-scale -r`. Returns what a user needs to know."""
    range_path = range_path or usual_range_path(path)
    if range_path.resolve() == path.resolve():
        raise SvmkitError(f"the model and its ranges cannot both go to {path}: name another file with --range")
    _check_expressible(model)
    labels = _labels(model)
    # A model that came from a sparse file keeps that file's indices.
    indices = range(1, model.n_features + 1) if model.layout.named else sparse_indices(model.features.names)
    if 0 in indices:
        raise SvmkitError(
            "this model's file counts its features from 0, and svm-scale drops feature 0: "
            "number them from 1 (dump_svmlight_file takes zero_based=False), and train again"
        )
    with replacing(path) as model_file, replacing(range_path) as range_file:
        model_file.writelines(f"{line}\n".encode() for line in _model_lines(model, labels, indices))
        range_file.writelines(f"{line}\n".encode() for line in _range_lines(model.transform, indices))
    notes = [f"Wrote {path} for svm-predict, and {range_path} for svm-scale -r, which raw rows must go through first."]
    if model.clips_only_the_implausible:
        notes.append("svmkit limits a reading that is far outside the training range, and svm-scale does not.")
    if model.task != "regress" and [str(label) for label in labels] != [name.lstrip("+") for name in model.class_names]:
        pairs = ", ".join(f"{label} = {name}" for label, name in zip(labels, model.class_names, strict=True))
        notes.append(f"LIBSVM's labels are whole numbers: {pairs}")
    return notes


def usual_range_path(path: Path) -> Path:
    return path.with_name(path.name + ".range")


def _check_expressible(model: Model) -> None:
    for present, feature, remedy in (
        (model.kernel.name == "custom", "kernel of your own", "use rbf, linear, poly or sigmoid"),
        (model.rule == "argmax", "one-vs-rest models", "use a one-vs-one model"),
        (model.transform.projection is not None, "PCA", "train without --pca"),
        (model.window is not None, "windows", "train on a table of features"),
        (
            model.transform.clip_low is not None and not model.clips_only_the_implausible,
            "clipping",
            "train without --clip",
        ),
    ):
        if present:
            raise SvmkitError(f"LIBSVM's files have no {feature}: {remedy}, or export with --target c")


def _labels(model: Model) -> list[int]:
    if model.task == "novelty":
        return [1, -1]
    classes = model.classes
    if classes.dtype.kind in "biuf" and np.all((classes == np.floor(classes * 1.0)) & (np.abs(classes * 1.0) < 2**31)):
        return [int(label) for label in classes]
    return list(range(model.n_classes))


def _model_lines(model: Model, labels: list[int], indices: Sequence[int]) -> Iterator[str]:
    table = to_table(model)
    formulation = model.record.formulation or _USUAL_FORMULATIONS[model.task]
    yield "svm_type " + next(word for word, ours in FORMULATIONS.items() if ours == formulation) + LIBSVM_MARK
    yield "kernel_type " + next(word for word, ours in KERNELS.items() if ours == model.kernel.name)
    for parameter in KERNEL_PARAMETERS[model.kernel.name]:
        yield f"{parameter} {getattr(model.kernel, parameter)}"
    yield f"nr_class {len(table.counts)}"
    yield f"total_sv {len(table.vectors)}"
    yield "rho " + _spaced(rho_of(model))
    if model.task == "classify":
        yield "label " + _spaced(labels)
        if model.calibration is not None:
            yield "probA " + _spaced(-model.calibration.slopes)
            yield "probB " + _spaced(-model.calibration.offsets)
        yield "nr_sv " + _spaced(table.counts)
    yield "SV"
    for coefficients, vector in zip(table.coefficients.T, table.vectors, strict=True):
        entries = (
            f"{index}:{value}" for index, value in zip(indices, model.vectors[vector].tolist(), strict=True) if value
        )
        yield _spaced([*coefficients.tolist(), *entries, ""])


def _range_lines(transform: Transform, indices: Sequence[int]) -> Iterator[str]:
    """Any scaler is told by the raw values that it sends to -1 and 1, since `svm-scale` does not clip."""
    yield "x"
    yield "-1 1" + LIBSVM_MARK
    for index, offset, factor in zip(indices, transform.offset, transform.factor, strict=True):
        reach = 1 / factor if factor else 0.0
        yield _spaced([index, offset - reach, offset + reach])


def _spaced(values: Iterable[object]) -> str:
    return " ".join(map(str, values))
