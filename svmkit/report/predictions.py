"""A model's answers as a table, made a block at a time so that memory stays flat."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from svmkit.data.dataset import Dataset
from svmkit.model import Model
from svmkit.model.decision import class_pairs
from svmkit.report.alarms import watch
from svmkit.types import Array, Progress, no_progress

_BLOCK_CELLS = 2**16
_MIN_BLOCK_ROWS = 64


def prediction_header(model: Model, *, scores: bool = False, probability: bool = False) -> list[str]:
    names, header = model.class_names, ["prediction"]
    if scores and model.rule == "vote":
        header += [f"score_{names[i]}_vs_{names[j]}" for i, j in zip(*class_pairs(len(names)), strict=True)]
    elif scores:
        header += [f"score_{name}" for name in names] if model.rule == "argmax" else ["score"]
    header += [f"probability_{name}" for name in names if probability]
    header += ["window_start"] * (model.window is not None) + ["alarm"] * (model.alarm is not None)
    return header + ["furthest"] * _is_watched(model)


def _is_watched(model: Model) -> bool:
    return model.alarm is not None or model.adaptation is not None


def _watched_columns(model: Model, data: Dataset, scores: bool, learn: int | None) -> list[Array]:
    """The rows that are learnt get no verdict."""
    watched = watch(model, replace(data, windows=None), learn=learn)
    verdicts = np.array(model.class_names, object)[watched.flagged.astype(np.intp)]
    blank = np.full(learn or 0, "", object)
    columns = [np.r_[blank + "learning", verdicts], *[np.r_[blank, watched.scores]] * scores]
    columns += [] if data.origins is None else [data.origins]
    columns += [] if watched.alarm is None else [np.r_[blank, watched.alarm.astype(int)]]
    return [*columns, np.r_[blank, np.array(model.features.names, object)[watched.furthest]]]


def prediction_rows(
    model: Model,
    data: Dataset,
    *,
    scores: bool = False,
    probability: bool = False,
    learn: int | None = None,
    progress: Progress = no_progress,
) -> Iterator[tuple[object, ...]]:
    """A row for each of the data's, with labels as the training file spelled them."""
    if _is_watched(model):
        return zip(*(column.tolist() for column in _watched_columns(model, data, scores, learn)), strict=True)
    return _plain_rows(model, data, scores, probability, progress)


def _plain_rows(
    model: Model, data: Dataset, scores: bool, probability: bool, progress: Progress
) -> Iterator[tuple[object, ...]]:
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
