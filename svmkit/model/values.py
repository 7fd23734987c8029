"""How a model file writes each type of value, and the checks on reading one back."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.text import shown
from svmkit.types import Array

_STORED_TYPES = ("u1", "i1", "u2", "i2", "f4", "i4", "f8")  # narrowest first
_LOADED_TYPES = {"b": np.bool_, "i": np.int64, "f": np.float64}
_MAX_LABEL_BYTES = 2**25


class Unknown(Exception):
    """The file is sound, but names something that a later version brought in."""


def store_array(values: Array | None, arrays: bytearray) -> dict[str, Any] | None:
    """Append the values to `arrays`, and give the entry that points to them."""
    if values is None:
        return None
    stored = _narrowest(values)
    entry = {"kind": values.dtype.kind.replace("u", "i"), "stored": stored, "shape": values.shape, "at": len(arrays)}
    arrays += values.astype("<" + stored).tobytes()
    return entry


def _narrowest(values: Array) -> str:
    """The smallest type that holds every value exactly."""
    flat = values.ravel()
    with np.errstate(invalid="ignore", over="ignore"):
        # The first few values rule most types out, without a pass over a large array.
        exact = (t for t in _STORED_TYPES if all(np.array_equal(part.astype(t), part) for part in (flat[:64], flat)))
        return next(exact, "f8")


def store_labels(classes: Array) -> dict[str, Any]:
    kind = classes.dtype.kind.replace("T", "O")
    as_text = kind == "M" or (kind == "S" and classes.tobytes().isascii())
    labels = [plain(label) for label in (classes.astype(str) if as_text else classes)]
    if not all(isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label)) for label in labels):
        raise SvmkitError("only text, finite numbers, booleans and dates can be saved as labels: convert y first")
    return {"type": kind if kind in "USO" else classes.dtype.name, "values": labels}


def plain(value: Any) -> Any:
    """`value` as JSON takes it, without the keys whose value is None."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


class Section:
    """One JSON object of the description. Each key is taken once, so those that are left are unknown."""

    def __init__(self, entries: Any, arrays: memoryview) -> None:
        self._entries, self._arrays = dict(_checked(entries, dict)), arrays

    def take(self, key: str, kind: Any) -> Any:
        """`kind` is a JSON type, `Array`, a tuple of the words allowed, or a list that holds the items' kind.

        A key that ends in ? is optional.
        """
        if key.endswith("?") and key[:-1] not in self._entries:
            return None
        value = self._entries.pop(key.removesuffix("?"))
        if kind is Array:
            return self._array(value)
        if isinstance(kind, list):
            return tuple(_checked(item, kind[0]) for item in _checked(value, list))
        return _checked(value, kind)

    def part(self, key: str, build: Callable[["Section"], Any]) -> Any:
        entries = self.take(key, dict)
        return None if entries is None else Section(entries, self._arrays).whole(build)

    def whole(self, build: Callable[["Section"], Any]) -> Any:
        built = build(self)
        if self._entries:
            raise Unknown(f"the part {shown(next(iter(self._entries)))}")
        return built

    def _array(self, entry: dict[str, Any]) -> Array:
        if len(entry["shape"]) > 3 or min(entry["shape"]) < 0:
            raise ValueError("an array has an unknown shape")
        stored_type = "<" + _checked(entry["stored"], _STORED_TYPES)
        stored = np.frombuffer(self._arrays, stored_type, math.prod(entry["shape"]), entry["at"])
        if not np.isfinite(stored).all():
            raise ValueError("an array holds NaN or infinity")
        return stored.astype(_LOADED_TYPES[entry["kind"]]).reshape(entry["shape"])


def _checked(value: Any, kind: Any) -> Any:
    if isinstance(kind, tuple):
        if _checked(value, str) not in kind:
            raise Unknown(shown(value))
    elif kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    elif type(value) is not kind or kind is float:
        raise ValueError(f"unexpected {value!r:.40}")
    return value


def restore_labels(entry: Section) -> Array:
    label_type = np.dtype(entry.take("type", str))
    if label_type.kind not in "biufUSOM" or label_type.itemsize > 16:
        raise ValueError("the labels have an unknown type")
    values = entry.take("values", list)
    if not all(isinstance(label, str | int | float) for label in values):
        raise ValueError("a label is neither text nor a number")
    if len(values) * max((len(str(label)) for label in values), default=0) > _MAX_LABEL_BYTES:
        raise ValueError("the labels are too long")  # NumPy pads each to the longest
    return np.array(values, dtype=label_type)
