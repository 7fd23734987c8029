"""Each kind of SVM, as the quadratic program that `smo` solves.

Every function states many sub-problems at once: `starts` says where each begins in `rows`, `y` and `weights`.
Alphas are signed, so a score is always sum(alpha * kernel) + intercept.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.types import Array


@dataclass(eq=False)
class Programs:
    """minimise 1/2 a'Ka + linear'a + epsilon |a|_1, for low <= a <= high, keeping the sums that `alpha` starts with."""

    starts: Array
    rows: Array
    linear: Array
    low: Array
    high: Array
    alpha: Array
    sides: int = 1  # with 2, the positive and the negative variables each keep their sum
    epsilon: float = 0.0
    gradient: Array | None = None  # Ka + linear, if it is known

    def __len__(self) -> int:
        return len(self.starts) - 1

    def variables(self, chosen: Array) -> "Programs":
        """A copy of some variables, as one program."""
        parts = (array[chosen] for array in (self.rows, self.linear, self.low, self.high, self.alpha))
        rows, linear, low, high, alpha = parts
        gradient = None if self.gradient is None else self.gradient[chosen]
        return Programs(np.array([0, len(chosen)]), rows, linear, low, high, alpha, self.sides, self.epsilon, gradient)

    def select(self, programs: Any) -> "Programs":
        """A copy of some programs."""
        starts = np.r_[0, np.cumsum(np.diff(self.starts)[programs])]
        return replace(self.variables(self._variables_of(programs)), starts=starts)

    def absorb(self, programs: Any, solved: "Programs") -> None:
        """Take back the alphas and gradients of what `select` gave."""
        if self.gradient is None:
            self.gradient = np.zeros(len(self.alpha))
        chosen = self._variables_of(programs)
        self.alpha[chosen], self.gradient[chosen] = solved.alpha, solved.gradient

    def _variables_of(self, programs: Any) -> Array:
        return np.concatenate([np.arange(self.starts[k], self.starts[k + 1]) for k in programs])

    def per_variable(self, values: Array) -> Array:
        return np.repeat(values, np.diff(self.starts))

    def totals(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts[:-1])


def c_svc(starts: Array, rows: Array, y: Array, weights: Array, C: float) -> Programs:
    """minimise 1/2 a'Ka - y'a,  with 0 <= y a <= C and sum(a) = 0."""
    bound = y * weights * C
    return Programs(starts, rows, -y, np.minimum(bound, 0), np.maximum(bound, 0), np.zeros(len(y)))


def nu_svc(starts: Array, rows: Array, y: Array, weights: Array, nu: float, preference: Array) -> Programs:
    """minimise 1/2 a'Ka,  with 0 <= y a <= 1 and each class's sum(y a) = nu n / 2."""
    positive, negative = weights * (y > 0), weights * (y < 0)
    smaller = np.minimum(np.add.reduceat(positive, starts[:-1]), np.add.reduceat(negative, starts[:-1]))
    total = np.add.reduceat(weights, starts[:-1])
    if (most := float(np.min(2 * smaller / total))) < nu * (1 - 1e-12):
        raise SvmkitError(f"--nu {nu:g} is infeasible for classes this uneven: use at most {int(most * 1e4) / 1e4:g}")
    alpha = _pour(starts, positive, nu * total / 2, preference) - _pour(starts, negative, nu * total / 2, preference)
    return Programs(starts, rows, np.zeros(len(y)), -negative, positive, alpha, sides=2)


def epsilon_svr(starts: Array, rows: Array, y: Array, weights: Array, C: float, epsilon: float) -> Programs:
    """minimise 1/2 a'Ka - y'a + epsilon |a|_1,  with -C <= a <= C and sum(a) = 0."""
    return Programs(starts, rows, -y, -C * weights, C * weights, np.zeros(len(y)), epsilon=epsilon)


def nu_svr(starts: Array, rows: Array, y: Array, weights: Array, C: float, nu: float) -> Programs:
    """minimise 1/2 a'Ka - y'a,  where a = p + q, 0 <= p <= C, -C <= q <= 0 and sum(p) = -sum(q) = C nu n / 2."""
    start = C * weights * nu / 2  # p and q cancel, so the gradient is known without any kernel
    zero = np.zeros(len(y))

    def both(p: Array, q: Array) -> Array:
        return np.column_stack([p, q]).ravel()

    low, high, linear = both(zero, -C * weights), both(C * weights, zero), both(-y, -y)
    return Programs(2 * starts, both(rows, rows), linear, low, high, both(start, -start), 2, gradient=linear.copy())


def one_class(starts: Array, rows: Array, weights: Array, nu: float, preference: Array) -> Programs:
    """minimise 1/2 a'Ka,  with 0 <= a <= 1 and sum(a) = nu n."""
    alpha = _pour(starts, weights, nu * np.add.reduceat(weights, starts[:-1]), preference)
    return Programs(starts, rows, np.zeros(len(rows)), np.zeros(len(rows)), weights, alpha)


def _pour(starts: Array, room: Array, amounts: Array, preference: Array) -> Array:
    """A feasible start: fill each sub-problem's variables, the preferred first, until its amount is used up."""
    alpha = np.zeros(len(room))
    for start, stop, amount in zip(starts[:-1], starts[1:], amounts, strict=True):
        order = start + np.argsort(-preference[start:stop])
        alpha[order] = np.clip(amount - (np.cumsum(room[order]) - room[order]), 0, room[order])
    return alpha
