"""How a model file writes each kind of value, and the checks on reading one back.

A kind is a JSON type, `Array`, `LABELS`, a tuple of the words allowed, a list that holds its items' kind, or a `Part`.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.text import shown
from svmkit.types import Array

LABELS = "labels"
_STORED_TYPES = ("u1", "i1", "u2", "i2", "f4", "i4", "f8")  # narrowest first
_LOADED_TYPES = {"b": np.bool_, "i": np.int64, "f": np.float64}
_MAX_LABEL_BYTES = 2**25


class Unknown(Exception):
    """The file is sound, but names something that a later version brought in."""


class Part(NamedTuple):
    """A JSON object. A key that ends in ? is optional."""

    build: Callable[..., Any]  # from a keyword for each key
    kinds: Mapping[str, Any]
    get: Callable[[Any, str], Any] = getattr  # the value for a key


def store(value: Any, kind: Any, arrays: bytearray) -> Any:
    """`value` as JSON, with its arrays appended to `arrays`."""
    if isinstance(kind, Part):
        parts = ((key.removesuffix("?"), own) for key, own in kind.kinds.items())
        return {key: store(part, own, arrays) for key, own in parts if (part := kind.get(value, key)) is not None}
    if kind is Array:
        stored = _narrowest(value)
        entry = {"kind": value.dtype.kind.replace("u", "i"), "stored": stored, "shape": value.shape, "at": len(arrays)}
        arrays += value.astype("<" + stored).tobytes()
        return entry
    if kind is float:
        return float(value)
    if isinstance(kind, list):
        return [store(item, kind[0], arrays) for item in value]
    return _store_labels(value) if kind is LABELS else value.item() if isinstance(value, np.generic) else value


def restore(value: Any, kind: Any, arrays: memoryview) -> Any:
    """The reverse of `store`. Raises `Unknown` for a word that it lacks, and some other error for anything unsound."""
    if isinstance(kind, Part):
        if unknown := restore(value, dict, arrays).keys() - {key.removesuffix("?") for key in kind.kinds}:
            raise Unknown(f"the part {shown(min(unknown))}")
        present = {key.removesuffix("?"): own for key, own in kind.kinds.items() if key[-1] != "?" or key[:-1] in value}
        return kind.build(**{key: restore(value[key], own, arrays) for key, own in present.items()})
    if kind is Array or kind is LABELS:
        return _restore_array(value, arrays) if kind is Array else _restore_labels(value)
    if isinstance(kind, list):
        return tuple(restore(item, kind[0], arrays) for item in restore(value, list, arrays))
    if isinstance(kind, tuple):
        if restore(value, str, arrays) not in kind:
            raise Unknown(shown(value))
    elif kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    elif type(value) is not kind or kind is float:
        raise ValueError(f"unexpected {value!r:.40}")
    return value


def _narrowest(values: Array) -> str:
    """The smallest type that holds every value exactly."""
    flat = values.ravel()
    with np.errstate(invalid="ignore", over="ignore"):
        # The first few values rule most types out, without a pass over a large array.
        exact = (t for t in _STORED_TYPES if all(np.array_equal(part.astype(t), part) for part in (flat[:64], flat)))
        return next(exact, "f8")


def _restore_array(entry: dict[str, Any], arrays: memoryview) -> Array:
    if len(entry["shape"]) > 3 or min(entry["shape"]) < 0:
        raise ValueError("an array has an unknown shape")
    stored_type = "<" + restore(entry["stored"], _STORED_TYPES, arrays)
    stored = np.frombuffer(arrays, stored_type, math.prod(entry["shape"]), entry["at"])
    if not np.isfinite(stored).all():
        raise ValueError("an array holds NaN or infinity")
    return stored.astype(_LOADED_TYPES[entry["kind"]]).reshape(entry["shape"])


def _store_labels(classes: Array) -> dict[str, Any]:
    kind = classes.dtype.kind.replace("T", "O")
    as_text = kind == "M" or (kind == "S" and classes.tobytes().isascii())
    labels = [store(label, None, bytearray()) for label in (classes.astype(str) if as_text else classes)]
    if not all(isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label)) for label in labels):
        raise SvmkitError("only text, finite numbers, booleans and dates can be saved as labels: convert y first")
    return {"type": kind if kind in "USO" else classes.dtype.name, "values": labels}


def _restore_labels(entry: dict[str, Any]) -> Array:
    label_type = np.dtype(entry["type"])
    if label_type.kind not in "biufUSOM" or label_type.itemsize > 16:
        raise ValueError("the labels have an unknown type")
    values = entry["values"]
    if not all(isinstance(label, str | int | float) for label in values):
        raise ValueError("a label is neither text nor a number")
    if len(values) * max((len(str(label)) for label in values), default=0) > _MAX_LABEL_BYTES:
        raise ValueError("the labels are too long")  # NumPy pads each to the longest
    return np.array(values, dtype=label_type)
