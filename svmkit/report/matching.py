"""Matching a table's labels and rows with the ones that a model holds."""

from decimal import Decimal, InvalidOperation

import numpy as np

from svmkit.model import Model
from svmkit.types import Array

_BLOCK_VALUES = 2**18


def true_classes(model: Model, y: Array) -> tuple[Array, tuple[str, ...]]:
    """Each label's class index, and the labels that the model never saw, whose indices go on from its last class."""
    labels, inverse = np.unique(y.astype(str) if y.dtype.kind in "OS" else y, return_inverse=True)
    spelled = [str(label) for label in labels]
    if model.positive is not None:
        # The second class stands for every other label, so none is unseen.
        return np.array([_identity(text) != _identity(model.positive) for text in spelled], np.intp)[inverse], ()
    known = [*enumerate(map(str, model.classes)), *enumerate(model.class_names)]
    exact = {text: index for index, text in known}
    equal = {_identity(text): index for index, text in known}
    indices, unseen = [], list[str]()
    for text in spelled:
        index = exact.get(text, equal.get(_identity(text)))
        if index is None:
            index = model.n_classes + len(unseen)
            unseen.append(text)
        indices.append(index)
    return np.array(indices, np.intp)[inverse], tuple(unseen)


def classes_for_judging(model: Model, y: Array) -> tuple[Array | None, tuple[str, ...]]:
    """`true_classes`, except that to a novelty model every label but the normal one is an anomaly.

    The indices are None when nothing says which label is normal, as with 0 and 1.
    """
    truth, unseen = true_classes(model, y)
    if model.task != "novelty" or not unseen:
        return truth, unseen
    return (np.minimum(truth, 1), ()) if (truth == 0).any() else (None, unseen)


def _identity(text: str) -> Decimal | str:
    """One number is one label, however it is spelled."""
    try:
        number = Decimal({"true": "1", "false": "0"}.get(text.lower(), text))
    except InvalidOperation:
        return text
    return number if number.is_finite() and "_" not in text else text


def training_overlap(model: Model, X: Array) -> tuple[int, float]:
    """How many rows are support vectors or check rows of the model, and the share of those that the rows contain.

    A model holds only some of its training rows, so the count is a lower bound.
    """
    rows, held = _row_fingerprints(model, X), [_fingerprints(model.vectors)]
    if model.check_rows is not None:
        held.append(_row_fingerprints(model, model.check_rows))
    # Freely placed vectors are in no table, so each kind is counted by itself.
    shares = [float(np.isin(kind, rows).mean()) for kind in held if len(kind)]
    return int(np.isin(rows, np.concatenate(held)).sum()), max(shares, default=0.0)


def support_rows(model: Model, X: Array) -> Array:
    """Per row: it is one of the model's vectors."""
    return np.isin(_row_fingerprints(model, X), _fingerprints(model.vectors))


def _row_fingerprints(model: Model, X: Array) -> Array:
    step = _BLOCK_VALUES // model.n_features + 1
    blocks = (model.transform.apply(X[start : start + step]) for start in range(0, max(len(X), 1), step))
    return np.concatenate([_fingerprints(block) for block in blocks])


def _fingerprints(Z: Array) -> Array:
    """A 64-bit hash of each row at float32, which is the precision that vectors may be stored in."""
    with np.errstate(over="ignore"):
        bits = (Z.astype(np.float32) + np.float32(0)).view(np.uint32)  # adding 0 makes -0 equal to 0
    multipliers = np.random.default_rng(0).integers(2**64, size=Z.shape[1], dtype=np.uint64) | np.uint64(1)
    return np.asarray(bits.astype(np.uint64) @ multipliers)
