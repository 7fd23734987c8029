"""Train support vector machines and export them as C for microcontrollers."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svmkit.errors import SvmkitError

if TYPE_CHECKING:
    from svmkit.data.reading import read
    from svmkit.device.verification import verify
    from svmkit.interop.export_c import export_c
    from svmkit.interop.from_sklearn import from_sklearn
    from svmkit.model import Model, load
    from svmkit.report.alarms import watch
    from svmkit.report.events import detect
    from svmkit.report.metrics import evaluate
    from svmkit.workflow import shrink, train, tune

__version__ = "0.1.0"
__all__ = ["Model", "SvmkitError", "detect", "evaluate", "export_c", "from_sklearn", "load", "read", "shrink", "train"]
__all__ += ["tune", "verify", "watch"]

# In a clone made without links, as on Windows, `codegen` is found beside this package.
if (Path(__file__).parent / "codegen").is_file():
    __path__.append(str(Path(__file__).parent.parent))

# Loaded on first use, so that `svmkit --help` pays for neither NumPy nor Numba.
_HOMES = {
    "Model": "svmkit.model",
    "load": "svmkit.model",
    "read": "svmkit.data.reading",
    "train": "svmkit.workflow",
    "tune": "svmkit.workflow",
    "shrink": "svmkit.workflow",
    "detect": "svmkit.report.events",
    "watch": "svmkit.report.alarms",
    "evaluate": "svmkit.report.metrics",
    "export_c": "svmkit.interop.export_c",
    "verify": "svmkit.device.verification",
    "from_sklearn": "svmkit.interop.from_sklearn",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'svmkit' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
