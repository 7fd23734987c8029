"""The largest input that svmkit reads. Each limit is far above what an SVM can be trained on."""

from typing import Any

from svmkit.arrays import as_numbers
from svmkit.errors import SvmkitError
from svmkit.types import Array

MAX_BYTES = 2**30  # of one file or archive, unpacked
MAX_FILES = 200_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 250_000_000
MAX_CLASSES = 1000
MAX_LABEL_LENGTH = 250


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise SvmkitError(f"{name} unpacks to more than the limit of {MAX_BYTES:,} bytes: use a sample of its rows")


def check_size(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SvmkitError(f"{name} has {columns:,} columns, over the limit of {MAX_COLUMNS:,}: keep the useful ones")
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise SvmkitError(
            f"{name} has {rows:,} rows of {columns:,} columns, over the limit of {MAX_ROWS:,} rows "
            f"or {MAX_CELLS:,} cells: use a sample of its rows"
        )


def dense(matrix: Any, what: str) -> Array:
    """svmkit stores every row in full, so sparse input is measured before it is expanded."""
    if hasattr(matrix, "toarray"):
        check_size(f"{what}, with its zeros filled in,", *matrix.shape)
    return as_numbers(matrix, what)
