"""A near-exact start for SMO with the linear kernel, at a cost that grows with rows x features.

This is the augmented Lagrangian method, with Newton steps. Each outer step minimises the program plus
|a - a0|^2 / (2 sigma). The dual of that has only the weights and the intercepts as unknowns, and given those each
alpha has a closed form. Unlike SMO, it is not slowed by a large C or by columns in different units.
"""

from collections.abc import Callable

import numpy as np

from svmkit.solver.formulations import Programs
from svmkit.types import Array

MAX_FEATURES = 2500  # Newton's matrix is features x features
_OUTER_STEPS, _NEWTON_STEPS, _GROWTH = 40, 30, 4.0


def approach(Z: Array, origin: Array, program: Programs, tol: float, carry_on: Callable[[], bool]) -> None:
    """Move one program's alphas close to the optimum for the rows `Z - origin`, in place, and set its gradient."""
    d, linear, low, high = Z.shape[1], program.linear, program.low, program.high
    sides = np.array([high > 0, high <= 0] if program.sides == 2 else [np.ones(len(low))], float)
    A = np.empty((len(low), d + len(sides)))
    for start in range(0, len(A), 4096):
        A[start : start + 4096, :d] = Z[program.rows[start : start + 4096]] - origin
    A[:, d:], Z = sides.T, A[:, :d]
    is_weight = (np.arange(A.shape[1]) < d).astype(float)
    sums = np.r_[np.zeros(d), sides @ program.alpha]
    norms = np.einsum("ij,ij->i", Z, Z)
    reach, typical = np.sqrt(norms.max()), max(norms.mean(), 1e-100)
    sigma = min(np.median(high - low) / max(np.abs(linear).mean(), 1.0), 1e4 * d / typical)

    def alphas(unbounded: Array) -> Array:
        if program.epsilon:
            unbounded = unbounded - np.clip(unbounded, -sigma * program.epsilon, sigma * program.epsilon)
        return np.asarray(np.minimum(np.maximum(unbounded, low), high))

    unknowns, alpha, wanted = np.zeros(A.shape[1]), program.alpha.copy(), np.inf
    for _ in range(_OUTER_STEPS):
        anchor = alpha
        unbounded = anchor - sigma * (A @ unknowns + linear)
        for newton_step in range(_NEWTON_STEPS + 1):
            alpha = alphas(unbounded)
            slope = is_weight * unknowns + sums - alpha @ A
            violation = np.abs(alpha - anchor).max() / sigma
            wanted = max(violation, tol / 4)
            error = np.linalg.norm(slope[:d]) * reach + np.abs(slope[d:]).sum() * typical
            if (
                not carry_on()
                or error < wanted * (0.2 if violation < tol / 4 else 10.0)
                or newton_step == _NEWTON_STEPS
            ):
                break
            free = A[(alpha > low) & (alpha < high) & (alpha != 0)]
            hessian = sigma * (free.T @ free)
            hessian[np.diag_indices(len(hessian))] += np.maximum(is_weight, 1e-13 * hessian.max() + 1e-6 * sigma)
            direction = -np.linalg.solve(hessian, slope)
            along = A @ direction
            fixed, bend = (is_weight * unknowns + sums) @ direction, direction[:d] @ direction[:d]
            length = _root(
                lambda t: fixed + t * bend - alphas(unbounded - t * sigma * along) @ along,  # noqa: B023
                slope @ direction,
            )
            unknowns, unbounded = unknowns + length * direction, unbounded - length * sigma * along
        if violation < tol / 4 or not carry_on():
            break
        if sigma * reach**2 < 1e13:  # beyond this, rounding in the alphas would outweigh the faster progress
            sigma *= _GROWTH
    if np.isfinite(alpha).all():
        for side, total in zip(sides, sums[d:], strict=True):
            _restore_sum(alpha, program, side > 0, total)
        program.alpha[:] = alpha
    program.gradient = Z @ (program.alpha @ Z) + linear


def _root(rising: Callable[[float], float], at_zero: float) -> float:
    """Near where a rising, piecewise linear function that is negative at 0 crosses zero; at most 1."""
    left, right, at_left, at_right = 0.0, 1.0, at_zero, rising(1.0)
    t = right
    for step in range(40 if at_zero < 0 and at_right > -0.1 * at_zero else 0):
        t = left - at_left * (right - left) / (at_right - at_left)
        if step % 2:  # the secant alone creeps when one end is steep
            t = np.sqrt(t * right) if t - left < right - t else (left + t) / 2
        value = rising(t)
        if abs(value) < -0.1 * at_zero:
            break
        left, at_left, right, at_right = (t, value, right, at_right) if value < 0 else (left, at_left, t, value)
    return t


def _restore_sum(alpha: Array, program: Programs, side: Array, total: float) -> None:
    """Spread what Newton's method left of a side's sum over its free variables, and then over any with room."""
    free = side & (alpha > program.low) & (alpha < program.high) & (alpha != 0)
    for movable in (free, side):
        lacking = total - alpha[side].sum()
        room = np.where(movable, (program.high if lacking > 0 else program.low) - alpha, 0.0)
        if room.any():
            share = lacking / room.sum()
            alpha += room * min(share, 1.0)
            if share <= 1:
                break
    np.clip(alpha, program.low, program.high, out=alpha)
