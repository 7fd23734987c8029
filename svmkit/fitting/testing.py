"""Which of a dataset's rows train the model, and which judge it."""

import numpy as np

from svmkit.data.dataset import Dataset
from svmkit.fitting.options import Options
from svmkit.fitting.splits import holdout, target_strata
from svmkit.types import Array


def of_classes(data: Dataset, options: Options) -> Array:
    """The rows of the classes that `--classes` keeps."""
    if options.classes is None or data.y is None or data.task != "classify":
        return np.arange(len(data.X))
    return np.flatnonzero(np.any([data.y == label for label in options.classes], axis=0))


def split_for_test(data: Dataset, fraction: float | None, options: Options) -> tuple[Array, Array]:
    """Training rows and test rows. With `--normal`, every row of another class is a test row."""
    rows, others = of_classes(data, options), np.array([], np.intp)
    if options.normal is not None and data.y is not None:
        rows, others = np.flatnonzero(data.y == options.normal), np.flatnonzero(data.y != options.normal)
    if fraction is None:
        return rows, others
    part = data.take(rows)
    strata = target_strata(part.y) if data.task == "regress" and part.y is not None else part.y
    kept, held = holdout(part.X, strata, fraction, groups=part.groups, seed=options.seed)
    return rows[kept], np.union1d(rows[held], others)
