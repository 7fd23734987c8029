"""Names for the values that every package passes around. Importing this costs nothing at start-up."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array: TypeAlias = NDArray[Any]
else:

    class Array:
        """Stands for a NumPy array in annotations, without importing NumPy."""


Task = Literal["classify", "regress", "novelty"]
Rule = Literal["sign", "vote", "argmax", "value"]
KernelName = Literal["rbf", "linear", "poly", "sigmoid"]
Scale = Literal["standard", "minmax", "robust", "shared", "none"]
Precision = Literal["float", "int16", "int8"]
Goal = Literal["speed", "size", "time"]
Cpu: TypeAlias = str  # a name in `targets.CORES`

# With this share of a model's own rows in it, a table is the training table, not one with a few chance copies.
TRAINING_TABLE_SHARE = 0.9

# Called with what is being done and the fraction of it that is done.
Progress = Callable[[str, float], None]
COMPILING = "compiling the solver for this computer (first run only)"


def no_progress(stage: str, fraction: float) -> None:
    """The default progress callback."""
