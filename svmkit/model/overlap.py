"""Which of a table's rows a model was trained on, as far as it remembers."""

import numpy as np

from svmkit.arrays import in_blocks
from svmkit.model import Model
from svmkit.types import Array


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
    return in_blocks(lambda block: _fingerprints(model.transform.apply(block)), X)


def _fingerprints(Z: Array) -> Array:
    """A 64-bit hash of each row at float32, which is the precision that vectors may be stored in."""
    with np.errstate(over="ignore"):
        bits = (Z.astype(np.float32) + np.float32(0)).view(np.uint32)  # adding 0 makes -0 equal to 0
    multipliers = np.random.default_rng(0).integers(2**64, size=Z.shape[1], dtype=np.uint64) | np.uint64(1)
    return np.asarray(bits.astype(np.uint64) @ multipliers)
