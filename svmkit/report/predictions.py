"""A model's answers as a table, made a block at a time so that memory stays flat."""

from collections.abc import Iterator

import numpy as np

from svmkit.data.dataset import Dataset
from svmkit.model import Model
from svmkit.model.decision import class_pairs
from svmkit.types import Progress, no_progress

_BLOCK_CELLS = 2**16
_MIN_BLOCK_ROWS = 64


def prediction_header(model: Model, *, scores: bool = False, probability: bool = False) -> list[str]:
    names, header = model.class_names, ["prediction"]
    if scores and model.rule == "vote":
        header += [f"score_{names[i]}_vs_{names[j]}" for i, j in zip(*class_pairs(len(names)), strict=True)]
    elif scores:
        header += [f"score_{name}" for name in names] if model.rule == "argmax" else ["score"]
    header += [f"probability_{name}" for name in names if probability]
    return header if model.window is None else [*header, "window_start"]


def prediction_rows(
    model: Model, data: Dataset, *, scores: bool = False, probability: bool = False, progress: Progress = no_progress
) -> Iterator[tuple[object, ...]]:
    """A row for each of the data's, with labels as the training file spelled them."""
    X, names = data.X, np.array(model.class_names, object)
    step = max(_BLOCK_CELLS // (1 + scores * model.n_scores + probability * model.n_classes), _MIN_BLOCK_ROWS)
    for start in range(0, len(X), step):
        progress("predicting", start / len(X))
        block = X[start : start + step]
        columns = [model.predict(block) if model.task == "regress" else names[model.class_indices(block)]]
        if scores:
            columns.extend(model.scores(block).T)
        if probability:
            columns.extend(model.probabilities(block).T)
        if data.origins is not None:
            columns.append(data.origins[start : start + step])
        yield from zip(*(column.tolist() for column in columns), strict=True)
