"""What a model expects of a file: its columns, its window and its classes."""

from dataclasses import dataclass

import numpy as np

from svmkit.model.categories import Categories
from svmkit.model.labels import LabelIndex
from svmkit.signals.window import Window
from svmkit.types import Array, Task


@dataclass(frozen=True)
class Layout:
    """The training file's columns, so that later files can be read the same way. Positions are 1-based."""

    named: bool = False  # the feature names came from a header
    label_name: str | None = None
    label_position: int | None = None
    feature_positions: tuple[int, ...] = ()
    n_columns: int = 0
    missing: tuple[str, ...] = ()  # the user's own markers for an empty cell
    categories: Categories | None = None  # set if any input is categorical


@dataclass(frozen=True, eq=False)
class Schema:
    task: Task
    feature_names: tuple[str, ...]
    layout: Layout
    window: Window | None
    classes: Array
    class_names: tuple[str, ...]
    positive: str | None  # if set, this label means the first class and every other label the second
    has_background: bool = False  # the last class takes every label that is no other's
    rejects: bool = False  # the last class, or the one before the background, is `unknown`

    @property
    def inputs(self) -> tuple[str, ...]:
        """The readings in one line of a file."""
        if self.layout.categories is not None:
            return self.layout.categories.names
        return self.feature_names if self.window is None else self.window.axes

    @property
    def event_names(self) -> tuple[str, ...]:
        return self.class_names[: -1 - self.rejects]

    def true_classes(self, y: Array) -> tuple[Array, tuple[str, ...]]:
        """Each label's class index, and the labels that are no class, whose indices go on from the last class."""
        labels, inverse = np.unique(y.astype(str) if y.dtype.kind in "OS" else y, return_inverse=True)
        if self.positive is not None:
            positive = LabelIndex([self.positive])
            return np.array([positive.find(label) is None for label in labels], np.intp)[inverse], ()
        index = LabelIndex(self.classes, self.class_names)
        indices = np.array([index.find_or_add(label) for label in labels], np.intp)
        if self.has_background:
            indices = np.where(indices < len(self.event_names), indices, len(self.classes) - 1)
        firsts = np.unique(indices, return_index=True)[1]
        return indices[inverse], tuple(str(labels[first]) for first in firsts if indices[first] >= len(self.classes))

    def judged_classes(self, y: Array) -> tuple[Array | None, tuple[str, ...]]:
        """`true_classes`, except that to a novelty model every label but the normal one is an anomaly.

        To one that rejects, a label that is no class is rightly `unknown`.
        The indices are None when nothing says which label is normal, as with 0 and 1.
        """
        truth, unseen = self.true_classes(y)
        if self.rejects:
            return np.minimum(truth, len(self.classes) - 1), ()
        if self.task != "novelty" or not unseen:
            return truth, unseen
        return (np.minimum(truth, 1), ()) if (truth == 0).any() else (None, unseen)
