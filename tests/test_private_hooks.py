"""Each private hook into Numba and scikit-learn is still there. Run this before raising either one's upper bound."""

import inspect
import re

import numba
import pytest
from numba.core import cgutils, types
from numba.core.cpu import CPUTargetOptions
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target
from sklearn import svm

from svmkit.interop import sklearn_hooks
from tests.support import ROOT

NUMBA = [
    *((CPUTargetOptions, name) for name in ("_nrt", "no_cfunc_wrapper", "no_cpython_wrapper")),
    *((Dispatcher, name) for name in ("enable_caching", "get_call_template")),
    *((cpu_target.target_context, name) for name in ("make_array", "cast", "get_dummy_value", "get_value_type")),
    (cpu_target.target_context.codegen(), "magic_tuple"),
    (cgutils, "get_or_insert_function"),
    (types, "unliteral"),
]
OVERRIDDEN = [
    *(f"_{form}_{step}" for form in ("dense", "sparse") for step in ("fit", "predict", "decision_function")),
    *("_dense_predict_proba", "_sparse_predict_proba", "_compute_kernel", "_validate_targets"),
]


@pytest.mark.parametrize(("owner", "name"), NUMBA, ids=[name for _, name in NUMBA])
def test_numba_has_the_hook(owner, name):
    assert hasattr(owner, name), f"Numba {numba.__version__} has dropped {name}: mend solver/numba_hooks.py"


@pytest.mark.parametrize("name", OVERRIDDEN)
def test_scikit_learn_still_calls_the_method_that_is_overridden(name):
    assert hasattr(sklearn_hooks.Classifier, name)
    source = "".join(inspect.getsource(base) for base in svm.SVC.__mro__ if "svm" in base.__module__)
    assert f"self.{name}" in source, f"scikit-learn no longer calls {name}: mend interop/sklearn_hooks.py"


@pytest.mark.parametrize(
    "name", ["_gamma", "_sparse", "_probA", "_probB", "_n_support", "_num_iter", "_warn_from_fit_status"]
)
def test_scikit_learn_has_the_attribute(name):
    fitted = svm.SVC().fit([[0], [1]], [0, 1])
    assert hasattr(fitted, name), f"scikit-learn has dropped {name}: mend interop/sklearn_hooks.py"


def test_no_other_file_reaches_inside():
    inside = re.compile(r"numba\.core(?! import event)|estimator\._|\"_nrt\"")
    files = [path for path in (ROOT / "svmkit").rglob("*.py") if inside.search(path.read_text(encoding="utf-8"))]
    assert sorted(path.name for path in files) == ["numba_hooks.py", "sklearn_hooks.py"]
