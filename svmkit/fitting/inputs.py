"""A Python caller's arrays as the `Dataset` that a file would have given."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svmkit.arrays import as_numbers, as_weights, column_names, columns_of, one_per_row
from svmkit.data.dataset import Dataset
from svmkit.data.infer.categorical import looks_categorical
from svmkit.data.infer.labels import are_class_codes
from svmkit.data.options import ReadOptions
from svmkit.data.takes import NO_EVENTS, Take, Takes, event_names, with_events
from svmkit.errors import SvmkitError
from svmkit.fitting.options import Options
from svmkit.fitting.problem import distinct_labels, too_many_classes
from svmkit.model.categories import Categories, distinct_values, value_text
from svmkit.model.features import default_names
from svmkit.model.labels import LabelIndex
from svmkit.model.schema import Layout
from svmkit.signals.recipes import candidates
from svmkit.signals.window import Window, in_samples
from svmkit.types import Array, Task

_SAMPLED_LABELS, _MANY_LABELS = 2000, 100  # so many labels, on most rows, are names or amounts rather than classes


def as_dataset(
    X: Any,
    y: Any,
    options: Options,
    *,
    weights: Any = None,
    groups: Any = None,
    feature_names: Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    hop: int | str | None = None,
    rate: float | None = None,
) -> Dataset:
    """`X` is rows x features, windows x samples x axes, or a `Dataset` already."""
    task = options.task or ("novelty" if options.normal is not None else None)
    if (features, hop, rate) != (None, None, None) and (isinstance(X, Dataset) or as_numbers(X).ndim != 3):
        raise SvmkitError("features, hop and rate are for raw recordings: give X as windows x samples x axes")
    if isinstance(X, Dataset):
        data, task = X, task or (X.task if y is None else None)
        y, weights, groups = X.unless_given(y, weights, groups)
    else:
        data = _unlabelled(X, column_names(X) if feature_names is None else tuple(map(str, feature_names)))
        if data.X.ndim == 3:
            hop = None if hop is None else in_samples(hop, rate, "hop")
            window = Window.of(data.X, data.feature_names, data.X.shape[1], hop, features, rate)
            windows = candidates(window, novelty=y is None or task == "novelty")
            data = replace(data, candidates=windows).in_windows(windows[0], data.X)
    y, groups = one_per_row(y, len(data.X), "y"), one_per_row(groups, len(data.X), "groups")
    task = task or ("novelty" if y is None else _infer_task(y, options))
    y = as_numbers(y, "the target") if y is not None and task == "regress" else y
    return replace(data, y=y, task=task, weights=as_weights(weights, len(data.X)), groups=groups)


def _unlabelled(X: Any, names: tuple[str, ...] | None) -> Dataset:
    if (categories := _categories_of(X, names)) is not None:
        layout = Layout(named=True, categories=categories)
        return Dataset(categories.encode(columns_of(X)), None, categories.feature_names, "novelty", layout)
    X = np.ascontiguousarray(as_numbers(X))
    if X.ndim not in (2, 3) or not X.shape[-1]:
        raise SvmkitError(f"X must be rows x features, but has shape {X.shape}: for one feature, use X.reshape(-1, 1)")
    if not len(X):
        raise SvmkitError("there are no rows to train on: check the data")
    if names is not None and len(names) != X.shape[-1]:
        raise SvmkitError(f"X has {X.shape[-1]} features, but there are {len(names)} names")
    return Dataset(X, None, names or default_names(X.shape[-1]), "novelty", Layout(names is not None or X.ndim == 3))


def _categories_of(X: Any, names: tuple[str, ...] | None) -> Categories | None:
    """A data frame's columns of the category type, and those of text with few values."""
    own = column_names(X)
    if not own or not names or len(names) != len(own) or len(set(own)) < len(own) or not len(X):
        return None
    values = []
    for name in own:
        categorical = str(X[name].dtype).lower().startswith(("categor", "enum"))
        if not categorical and (cells := np.asarray(X[name])).dtype.kind in "OUT":
            categorical = looks_categorical(Counter(map(value_text, cells)))
        values.append(distinct_values(name, np.asarray(X[name], object)) if categorical else ())
    return Categories(names, tuple(values)) if any(values) else None


def _infer_task(y: Array, options: Options) -> Task:
    if y.dtype.kind == "O" and all(isinstance(value, float) for value in y):
        y = y.astype(float)
    if y.dtype.kind != "f":
        sample = y[:_SAMPLED_LABELS]
        if len(y) > _MANY_LABELS and len(distinct_labels(sample)[0]) > max(len(sample) / 2, _MANY_LABELS):
            raise too_many_classes(len(distinct_labels(y)[0]))
        return "classify"
    values = np.unique(y)
    if len(values) < 2 or are_class_codes(values) or options.classes is not None or options.positive is not None:
        return "classify"
    if (values != np.round(values)).any():
        return "regress"
    raise SvmkitError(
        f"y holds {len(values):,} whole numbers, either classes or amounts: give task='classify' or task='regress'"
    )


def as_takes(X: Any, y: Any, events: Sequence[Any] | None, **about: Any) -> Takes:
    """`X` is what `svmkit.read` gave for events, or clips x samples x axes with a label for each."""
    if isinstance(X, Takes) and y is None and events is None and all(value is None for value in about.values()):
        return X
    if isinstance(X, Takes | Dataset) or about["weights"] is not None:
        raise SvmkitError("events take no weights, and for files they go to svmkit.read, with any window or features")
    data = _unlabelled(X, None if about["feature_names"] is None else tuple(map(str, about["feature_names"])))
    labels, groups = (one_per_row(part, len(data.X), name) for part, name in ((y, "y"), (about["groups"], "groups")))
    if data.X.ndim != 3 or labels is None:
        raise SvmkitError("events are learnt from raw clips: give X as clips x samples x axes, and a label for each")
    texts = [str(label) for label in labels.tolist()]
    wanted = [events] if isinstance(events, str) else events or ()
    names = event_names([str(event) for event in wanted], sorted(set(texts)))
    index, codes = (
        LabelIndex(names),
        [None] * len(texts) if groups is None else np.unique(groups, return_inverse=True)[1],
    )
    takes = (
        with_events(Take(f"clip {at}", clip, NO_EVENTS, group=group), [(0, len(clip), text)], index)
        for at, (clip, text, group) in enumerate(zip(data.X, texts, codes, strict=True))
    )
    given = ReadOptions(hop=about["hop"], features=about["features"])
    return Takes(tuple(takes), names, data.feature_names, about["rate"], False, data.layout, given)
