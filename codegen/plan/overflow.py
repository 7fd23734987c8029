"""The refusal of a model whose numbers no header can hold."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from svmkit.errors import SvmkitError


class TooLargeForFloat(SvmkitError):
    def __init__(self) -> None:
        super().__init__("this model holds numbers too large for float: retrain it with --scale standard")


@contextmanager
def overflow_as(refusal: type[SvmkitError]) -> Iterator[None]:
    """Refuse when an infinity reaches a table or a bound, which is where `rounded` and Python's own arithmetic raise.

    NumPy's flags cannot tell: some BLAS libraries set them at random, in products of ordinary numbers.
    """
    try:
        with np.errstate(all="ignore"):
            yield
    except ArithmeticError:
        raise refusal from None
