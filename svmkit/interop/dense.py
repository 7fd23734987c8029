"""svmkit stores every row in full, so sparse input is measured before it is expanded."""

from typing import Any

from svmkit.errors import SvmkitError
from svmkit.features import as_numbers
from svmkit.types import Array

MAX_VALUES = 2**28  # 2 GB


def check_size(what: str, n_rows: int, n_features: int) -> None:
    if n_rows * n_features > MAX_VALUES:
        raise SvmkitError(
            f"{what} would be {n_rows:,} x {n_features:,} numbers with the zeros filled in, "
            f"over the limit of {MAX_VALUES:,}: use fewer features"
        )


def dense(matrix: Any, what: str) -> Array:
    if hasattr(matrix, "toarray"):
        check_size(what, *matrix.shape)
    return as_numbers(matrix, what)
