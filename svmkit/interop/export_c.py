"""The public `export_c`, which takes an estimator as well as a `Model`."""

from typing import Any

from svmkit.codegen.c_text import check_name
from svmkit.codegen.header import render
from svmkit.codegen.plan.agreement import checked_plan
from svmkit.codegen.reference.inputs import InputShift
from svmkit.data.dataset import Dataset
from svmkit.model import Model
from svmkit.types import Precision


def export_c(
    model: Any,
    precision: Precision | None = None,
    name: str = "model",
    *,
    data: Any = None,
    input_shift: InputShift = None,
) -> str:
    """The text of a C header for a `Model`, or for a fitted estimator that `from_sklearn` accepts.

    `data` is raw rows on which the header must agree with the model. They also give an estimator its features' ranges.
    `precision` defaults to the one that a shrunk model remembers, else float. `input_shift` pins the `_fixed` calls'
    input format, for every feature or by name. Raises `SvmkitError` if the answers would be materially wrong.
    """
    check_name(name)
    data = data.X if isinstance(data, Dataset) else data
    if not isinstance(model, Model):
        from svmkit.interop.from_sklearn import from_sklearn

        model = from_sklearn(model, data)
    return render(checked_plan(model, precision, data, input_shift)[0], name)
