"""svmkit stores every row in full, so sparse input is measured before it is expanded."""

from typing import Any

from svmkit.arrays import as_numbers
from svmkit.data.limits import check_size
from svmkit.types import Array


def dense(matrix: Any, what: str) -> Array:
    if hasattr(matrix, "toarray"):
        check_size(f"{what}, with its zeros filled in,", *matrix.shape)
    return as_numbers(matrix, what)
