"""NumPy's and MATLAB's files."""

import io
import math
import warnings
from typing import Any

import numpy as np

from svmkit.data import limits
from svmkit.data.parse.sources import Source
from svmkit.data.parse.table import Table, typed_table
from svmkit.errors import SvmkitError
from svmkit.text import listed, shown
from svmkit.types import Array

_RATES = ("fs", "sr", "rate", "samplerate", "sample_rate", "sampling_rate")


def read_arrays(source: Source, content: bytes, chosen: str | None) -> Table:
    """The arrays side by side, or the chosen one. A three-dimensional one holds recordings x samples x axes."""
    found = _load(source.name, content)
    arrays = {name: array for name, array in found.items() if array.size > 1 or len(found) == 1}
    if chosen is not None and len(found) > 1:
        if chosen not in arrays:
            raise SvmkitError(
                f"{source.name} has no array {shown(chosen)}: give --sheet one of {listed(map(shown, arrays))}"
            )
        arrays = {chosen: arrays[chosen]}
    for name, array in arrays.items():
        if not array.size or not 0 < array.ndim < 4 or any(kind not in "biufUS" for kind in _kinds(array)):
            raise SvmkitError(f"{source.name}: {shown(name)} is not rows of real numbers: save a plain array")
    if content.startswith(b"MATLAB"):  # where a vector is a matrix of one row
        arrays = {name: array[0] if array.shape[:-1] == (1,) else array for name, array in arrays.items()}
    lengths = {array.shape[1] for array in arrays.values() if array.ndim == 3}
    if len({len(array) for array in arrays.values()}) != 1 or len(lengths) > 1:
        raise SvmkitError(
            f"{source.name} does not hold arrays of one length: "
            f"choose one with --sheet, of {listed(map(shown, arrays)) or 'none'}"
        )
    length, count = max(lengths, default=1), len(next(iter(arrays.values())))
    limits.check_size(source.name, count * length, sum(math.prod(a.shape[1:][-1:]) for a in arrays.values()))
    columns = {title: cells for name, array in arrays.items() for title, cells in _columns(name, array, length).items()}
    named = len(arrays) > 1 or any(array.dtype.names for array in arrays.values())
    rows = np.arange(count * length)
    lines = rows + 1 + (2 * (rows // length) if lengths else 0)  # a gap in the lines ends a recording
    rates = [a.item() for name, a in found.items() if name.lower() in _RATES and a.size == 1 and a.dtype.kind in "iuf"]
    return typed_table(source, tuple(columns) if named else None, list(columns.values()), lines, *rates[:1])


def _kinds(array: Array) -> list[str]:
    """NumPy's letter for each field's type. A structure counts only as one row of plain fields after another."""
    names = array.dtype.names
    return [array.dtype[name].kind for name in names] if names and array.ndim == 1 else [array.dtype.kind]


def _columns(name: str, array: Array, length: int) -> dict[str, Array]:
    if array.dtype.names:
        return {field: array[field].repeat(length) for field in array.dtype.names}
    rows = array.reshape(-1, array.shape[2]) if array.ndim == 3 else array.reshape(len(array), -1).repeat(length, 0)
    return {f"{name}{k + 1}" if rows.shape[1] > 1 else name: column for k, column in enumerate(rows.T)}


def _load(name: str, content: bytes) -> dict[str, Array]:
    try:
        with warnings.catch_warnings(action="ignore"):
            loaded = _load_matlab(name, content) if content.startswith(b"MATLAB") else _load_numpy(name, content)
            arrays = {"x": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except SvmkitError:
        raise
    except Exception as error:  # damage surfaces as almost any exception in these libraries
        raise SvmkitError(f"cannot read {name} ({shown(str(error))}): save it again, with plain arrays") from None
    return {key: array for key, array in arrays.items() if isinstance(array, np.ndarray)}


def _load_numpy(name: str, content: bytes) -> Any:
    loaded = np.load(io.BytesIO(content), allow_pickle=False)
    if not isinstance(loaded, np.ndarray):
        limits.check_bytes(name, sum(member.file_size for member in loaded.zip.infolist()))
    return loaded


def _load_matlab(name: str, content: bytes) -> Any:
    from scipy.io import loadmat, whosmat

    limits.check_bytes(name, sum(4 * math.prod(shape) for _, shape, _ in whosmat(io.BytesIO(content))))
    return loadmat(io.BytesIO(content))
