"""The `.svmk` file, as docs/model-file.md specifies it."""

import json
import math
import os
import struct
import types
import typing
import zlib
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from svmkit.consistency import check_model
from svmkit.errors import SvmkitError
from svmkit.files import write_file
from svmkit.model import Model
from svmkit.types import Array

MAGIC = b"SVMK\r\n\x1a\n"
VERSION = 1
MAX_DESCRIPTION_BYTES = 2**25

_HEADER = struct.Struct("<8sIIQI")  # magic, version, description bytes, file bytes, CRC-32 of all the rest
_STORED_TYPES = ("u1", "i1", "u2", "i2", "f4", "i4", "f8")  # narrowest first
_LOADED_TYPES = {"b": np.bool_, "i": np.int64, "f": np.float64}


def save(model: Model, path: str | os.PathLike[str]) -> None:
    content = to_bytes(model)
    from_bytes(content)  # a file that would not load must never replace one that does
    write_file(path, content)


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `Model.save` or `svmkit train` wrote."""
    try:
        with Path(path).open("rb") as stream:
            start = stream.read(len(MAGIC))
            content = start + stream.read() if start == MAGIC else start
    except OSError as error:
        raise SvmkitError(f"cannot read {path}: {error.strerror}") from None
    return from_bytes(content, str(path))


def to_bytes(model: Model) -> bytes:
    if model.kernel.name == "custom":
        raise SvmkitError("a model with its own kernel cannot be saved or exported: use rbf, linear, poly or sigmoid")
    arrays = bytearray()
    text = json.dumps(_describe(model, arrays), separators=(",", ":"), allow_nan=False)
    description = zlib.compress(text.encode(), 9)
    size = _HEADER.size + len(description) + len(arrays)
    start = _HEADER.pack(MAGIC, VERSION, len(description), size, 0)[:-4]
    checksum = zlib.crc32(arrays, zlib.crc32(start + description))
    return start + checksum.to_bytes(4, "little") + description + arrays


def from_bytes(content: bytes, name: str = "the model") -> Model:
    if not content or not MAGIC.startswith(content[: len(MAGIC)]):
        raise SvmkitError(f"{name} is not an svmkit model: give the .svmk file that `svmkit train` wrote")
    if len(content) < _HEADER.size:
        raise SvmkitError(f"{name} is cut short: copy it again")
    _, version, description_bytes, size, checksum = _HEADER.unpack_from(content)
    if version > VERSION:
        raise SvmkitError(f"{name} has format {version}, newer than this svmkit's {VERSION}: upgrade svmkit")
    if len(content) < size:
        raise SvmkitError(f"{name} is cut short, with {len(content)} of {size} bytes: copy it again")
    body = memoryview(content)[_HEADER.size :]
    if zlib.crc32(body, zlib.crc32(content[: _HEADER.size - 4])) != checksum:
        raise SvmkitError(f"{name} is damaged (its checksum is wrong): copy it again, or retrain")
    try:
        text = zlib.decompressobj().decompress(body[:description_bytes], MAX_DESCRIPTION_BYTES)
        with np.errstate(invalid="raise", over="raise"):  # for values that their declared type cannot hold
            model: Model = _restore(json.loads(text), Model, body[description_bytes:])
        check_model(model)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError, zlib.error) as error:
        raise SvmkitError(f"{name} is not a valid model ({error}): retrain it") from None
    return model


def _describe(value: Any, arrays: bytearray) -> Any:
    """`value` as JSON, with its arrays appended to `arrays`. Parts that are None are left out."""
    if is_dataclass(value):
        parts = {part.name: getattr(value, part.name) for part in fields(value)}
        return {
            name: _describe_labels(part) if name == "classes" else _describe(part, arrays)
            for name, part in parts.items()
            if part is not None
        }
    if isinstance(value, np.ndarray):
        stored = _narrowest(value)
        entry = {"kind": value.dtype.kind.replace("u", "i"), "stored": stored, "shape": value.shape, "at": len(arrays)}
        arrays += value.astype("<" + stored).tobytes()
        return entry
    if isinstance(value, tuple):
        return [_describe(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _narrowest(values: Array) -> str:
    """The smallest type that holds every value exactly."""
    flat = values.ravel()
    with np.errstate(invalid="ignore", over="ignore"):
        # The first few values rule most types out, without a pass over a large array.
        exact = (t for t in _STORED_TYPES if all(np.array_equal(part.astype(t), part) for part in (flat[:64], flat)))
        return next(exact, "f8")


def _describe_labels(classes: Array) -> dict[str, Any]:
    kind = classes.dtype.kind.replace("T", "O")
    as_text = kind == "M" or (kind == "S" and classes.tobytes().isascii())
    labels = [_describe(label, bytearray()) for label in (classes.astype(str) if as_text else classes)]
    if not all(isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label)) for label in labels):
        raise SvmkitError("only text, finite numbers, booleans and dates can be saved as labels: convert y first")
    return {"type": kind if kind in "USO" else classes.dtype.name, "values": labels}


def _restore(value: Any, wanted: Any, arrays: memoryview) -> Any:
    """The reverse of `_describe`, checked against the declared type of each part."""
    origin, choices = typing.get_origin(wanted), typing.get_args(wanted)
    if origin in (typing.Union, types.UnionType):
        return _restore(value, choices[0], arrays)
    if wanted is Array:
        return _restore_array(value, arrays) if "at" in value else _restore_labels(value)
    if isinstance(wanted, type) and is_dataclass(wanted):
        hints = typing.get_type_hints(wanted)
        return wanted(**{name: _restore(part, hints[name], arrays) for name, part in value.items()})
    if origin is tuple and isinstance(value, list):
        return tuple(_restore(item, choices[0], arrays) for item in value)
    if wanted is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if (origin is typing.Literal and value in choices) or (type(value) is wanted and wanted is not float):
        return value
    raise ValueError(f"unexpected {value!r:.40}")


def _restore_array(entry: dict[str, Any], arrays: memoryview) -> Array:
    if entry["stored"] not in _STORED_TYPES or len(entry["shape"]) > 3 or min(entry["shape"]) < 0:
        raise ValueError("an array has an unknown type or shape")
    stored = np.frombuffer(arrays, "<" + entry["stored"], math.prod(entry["shape"]), entry["at"])
    if not np.isfinite(stored).all():
        raise ValueError("an array holds NaN or infinity")
    return stored.astype(_LOADED_TYPES[entry["kind"]]).reshape(entry["shape"])


def _restore_labels(entry: dict[str, Any]) -> Array:
    label_type = np.dtype(entry["type"])
    if label_type.kind not in "biufUSOM" or label_type.itemsize > 16:
        raise ValueError("the labels have an unknown type")
    values = entry["values"]
    if not all(isinstance(label, str | int | float) for label in values):
        raise ValueError("a label is neither text nor a number")
    if len(values) * max((len(str(label)) for label in values), default=0) > MAX_DESCRIPTION_BYTES:
        raise ValueError("the labels are too long")  # NumPy pads each to the longest
    return np.array(values, dtype=label_type)
