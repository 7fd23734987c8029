"""The plain NumPy definition of each kernel, which the Numba and C forms must agree with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.types import Array, KernelName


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

    def matrix(self, a: Array, b: Array) -> Array:
        """The kernel between each row of `a` and each row of `b`, in float64."""
        if self.function is not None:
            values = np.asarray(self.function(a, b), dtype=np.float64)
            if values.shape != (len(a), len(b)):
                raise SvmkitError(
                    f"the kernel function returned shape {values.shape} for {len(a)} and {len(b)} rows: "
                    "it must return one value for each pair"
                )
            return values
        if self.name == "rbf":
            values = squared_distances(a, b)
            values *= -self.gamma
            return np.exp(values, out=values)
        values = a @ b.T
        if self.name == "linear":
            return values
        values = self.gamma * values + self.coef0
        return np.tanh(values) if self.name == "sigmoid" else values**self.degree


def squared_distances(a: Array, b: Array) -> Array:
    """|a - b|^2 for each pair of rows."""
    # Measured from a central row, or columns near 1e9 would cancel to noise.
    centre = np.median(b[:: len(b) // 16 + 1], axis=0) if len(b) else 0.0
    a, b = a - centre, b - centre
    distances: Array = a @ (-2.0 * b).T
    distances += np.einsum("ij,ij->i", a, a)[:, None]
    distances += np.einsum("ij,ij->i", b, b)
    return np.maximum(distances, 0.0, out=distances)
