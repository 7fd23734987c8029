"""Train support vector machines and export them as C for microcontrollers."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svmkit.errors import SvmkitError

if TYPE_CHECKING:
    from svmkit.fitting.shrinking import shrink
    from svmkit.fitting.training import train
    from svmkit.fitting.tuning import tune
    from svmkit.interop.exporting import export_c
    from svmkit.interop.from_sklearn import from_sklearn
    from svmkit.model import Model
    from svmkit.modelfile import load

__version__ = "0.1.0"
__all__ = ["Model", "SvmkitError", "export_c", "from_sklearn", "load", "shrink", "train", "tune"]

# In a clone made without links, as on Windows, `codegen` is found beside this package.
if (Path(__file__).parent / "codegen").is_file():
    __path__.append(str(Path(__file__).parent.parent))

# Loaded on first use, so that `svmkit --help` pays for neither NumPy nor Numba.
_HOMES = {
    "Model": "svmkit.model",
    "load": "svmkit.modelfile",
    "train": "svmkit.fitting.training",
    "tune": "svmkit.fitting.tuning",
    "shrink": "svmkit.fitting.shrinking",
    "export_c": "svmkit.interop.exporting",
    "from_sklearn": "svmkit.interop.from_sklearn",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'svmkit' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
