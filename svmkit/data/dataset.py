"""Rows as read from files, ready for training or for a model."""

from dataclasses import dataclass, field, replace

from svmkit.features import Layout
from svmkit.types import Array, Task
from svmkit.window import Window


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
    origins: Array | None = None  # where each window starts, as `file:line`

    def take(self, rows: Array) -> "Dataset":
        parts = {name: getattr(self, name) for name in ("X", "y", "weights", "groups", "windows", "origins")}
        return replace(self, **{name: part[rows] for name, part in parts.items() if part is not None})
