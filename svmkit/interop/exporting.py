"""The public `export_c`, which takes an estimator as well as a `Model`."""

from typing import Any

from svmkit.codegen import header
from svmkit.model import Model
from svmkit.types import Precision


def export_c(
    model: Any, precision: Precision | None = None, name: str = "model", *, data: Any = None, **options: Any
) -> str:
    """The text of a C header for a `Model`, or for a fitted estimator that `from_sklearn` accepts.

    `data` is raw rows on which the header must agree with the model. They also give an estimator its features' ranges.
    """
    if not isinstance(model, Model):
        from svmkit.interop.from_sklearn import from_sklearn

        model = from_sklearn(model, data)
    return header.export_c(model, precision, name, data=None if data is None else model.rows(data), **options)
