"""The plain NumPy definition of each kernel, which the Numba and C forms must agree with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.types import Array, KernelName

EXPONENTIAL_COST = 14  # a compiled kernel value takes a multiply-add for each feature, and about this many more


@dataclass(frozen=True)
class Kernel:
    """
    linear   a.b
    poly     (gamma a.b + coef0) ^ degree
    sigmoid  tanh(gamma a.b + coef0)
    rbf      exp(-gamma |a - b|^2)
    custom   function(a, b), for two blocks of rows
    """

    name: KernelName | Literal["custom"]
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0
    function: Callable[[Array, Array], Array] | None = None

    def matrix(self, a: Array, b: "Array | Centred") -> Array:
        """The kernel between each row of `a` and each row of `b`, in float64. Only RBF takes `Centred` rows."""
        if self.name == "rbf" or isinstance(b, Centred):
            values = squared_distances(a, b)
            values *= -self.gamma
            # Lower exponents give nothing that counts, and subnormal numbers are slow.
            return np.exp(np.maximum(values, -300.0, out=values), out=values)
        if self.function is not None:
            values = np.asarray(self.function(a, b), dtype=np.float64)
            if values.shape != (len(a), len(b)):
                raise SvmkitError(
                    f"the kernel function returned shape {values.shape} for {len(a)} and {len(b)} rows: "
                    "it must return one value for each pair"
                )
            return values
        values = a @ b.T
        if self.name == "linear":
            return values
        values = self.gamma * values + self.coef0
        return np.tanh(values) if self.name == "sigmoid" else values**self.degree


class Centred:
    """Rows measured from a central one, without which distances between columns near 1e9 would cancel to noise."""

    def __init__(self, rows: Array) -> None:
        self.centre = central_row(rows)
        self.rows = rows - self.centre
        self.norms = np.einsum("ij,ij->i", self.rows, self.rows)


def central_row(rows: Array) -> Array:
    """The medians of a sample, which outliers do not move."""
    sample = np.sort(rows[:: len(rows) // 32 + 1], axis=0)
    return np.asarray(sample[len(sample) // 2] if len(sample) else np.zeros(rows.shape[1]))


def squared_distances(a: Array, b: Array | Centred) -> Array:
    """|a - b|^2 for each pair of rows."""
    b = b if isinstance(b, Centred) else Centred(b)
    a = a - b.centre
    distances: Array = (-2.0 * a) @ b.rows.T
    distances += np.einsum("ij,ij->i", a, a)[:, None]
    distances += b.norms
    return np.maximum(distances, 0.0, out=distances)
