"""Rows as read from files, ready for training or for a model."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from svmkit.arrays import as_numbers, as_weights, column_names, one_per_row
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.model.labels import NOVELTY_CLASSES
from svmkit.model.schema import Layout, Schema
from svmkit.signals.window import Window
from svmkit.types import Array, Task


@dataclass(frozen=True, eq=False)
class Dataset:
    X: Array  # float64, rows x features, NaN where a cell was missing
    y: Array | None  # int64 or float64 where every label is a number, else text
    feature_names: tuple[str, ...]
    task: Task
    layout: Layout = field(default_factory=Layout)
    spellings: dict[object, str] = field(default_factory=dict)  # each class as the file first wrote it, such as +1
    weights: Array | None = None
    groups: Array | None = None  # rows of one group stay on one side of every split
    notes: tuple[str, ...] = ()  # what was read and decided, a line each
    window: Window | None = None  # for recordings, where each row of X holds the features of one window
    windows: Array | None = None  # the raw samples: rows x samples x axes
    origins: Array | None = None  # where each window starts, as `file:line`, or `file:seconds` in audio
    candidates: tuple[Window, ...] = ()  # that training chooses among, where the user named no features
    n_left_out: int = 0  # windows that span a change of label, which a stream would not spare the model

    def take(self, rows: Array | slice) -> "Dataset":
        parts = {name: getattr(self, name) for name in ("X", "y", "weights", "groups", "windows", "origins")}
        return replace(self, **{name: part[rows] for name, part in parts.items() if part is not None})

    def in_windows(self, window: Window, windows: Array) -> "Dataset":
        return replace(
            self, X=window.extract(windows), feature_names=window.feature_names, window=window, windows=windows
        )

    def in_window(self, window: Window) -> "Dataset":
        """The same raw samples, with these features."""
        assert self.windows is not None
        return self if window is self.window else self.in_windows(window, self.windows)

    def unless_given(self, y: Any, weights: Any, groups: Any) -> tuple[Any, Any, Any]:
        """Its own labels, weights and groups, where a caller gives none."""
        return (
            self.y if y is None else y,
            self.weights if weights is None else weights,
            self.groups if groups is None else groups,
        )

    def schema(self, normal: object = None) -> Schema:
        """What a model that is trained on these rows will expect of other files."""
        spelled = {name: name for name in NOVELTY_CLASSES} if self.task == "novelty" else self.spellings
        classes, names = np.array(list(spelled)), tuple(spelled.values())
        positive = None if normal is None else str(normal)
        return Schema(self.task, self.feature_names, self.layout, self.window, classes, names, positive)


def rows_for(model: Model, X: Any, y: Any = None, weights: Any = None, groups: Any = None) -> Dataset:
    """A caller's arrays, or a `Dataset`, as checked rows of a model's features."""
    n_left_out = X.n_left_out if isinstance(X, Dataset) else 0
    if isinstance(X, Dataset):
        y, weights, groups = X.unless_given(y, weights, groups)
        X = X.X if X.windows is None else X.windows
    X = X if column_names(X) or model.categories else as_numbers(X)
    rows = model.rows(X)
    if not len(rows):
        raise SvmkitError("there are no rows: check the data")
    y = one_per_row(y, len(rows), "y")
    return Dataset(
        rows,
        as_numbers(y, "the target") if y is not None and model.task == "regress" else y,
        model.features.names,
        model.task,
        weights=as_weights(weights, len(rows)),
        groups=one_per_row(groups, len(rows), "groups"),
        windows=X if model.window and X.ndim == 3 else None,
        n_left_out=n_left_out,
    )
