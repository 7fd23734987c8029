"""From programs to solutions, in float32 where that is enough and float64 where it is not."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from svmkit.alphas import Alphas
from svmkit.errors import SvmkitError
from svmkit.kernel import Kernel, central_row
from svmkit.solver import linear, smo
from svmkit.solver.custom import solve_custom
from svmkit.solver.formulations import Programs, one_class
from svmkit.solver.kernels import ROUNDING, TABLE, Source, make_source, rounding_growth, table_source
from svmkit.solver.predictor import make_terms, score_rows
from svmkit.solver.runner import Limits, run_smo
from svmkit.types import Array, Progress

_LARGEST_KERNEL = 1e100  # its square must be finite
# Set by timing the fits of benchmarks/training.py and benchmarks/linear.py.
_NEWTON_ROWS = 1500  # from here up, a linear problem goes to Newton's method without trying SMO first
_SAMPLED_ROWS = 24
_BLOCK_VALUES = 2**19
_NUMPY_VALUES = 2e7  # up to this many kernel values, NumPy is quicker than loading the float64 solver


class Solution(NamedTuple):
    """For each program. The alphas themselves are left in the programs."""

    levels: Array  # programs x sides: the gradient that the free variables share
    iterations: Array
    gaps: Array
    objectives: Array


def warm_up(progress: Progress) -> None:
    """Compile what worker threads will need on this one, which can say so and can be interrupted."""
    solver = Solver(Kernel("rbf"), np.eye(2), Limits(progress=progress))
    run_smo(
        solver.source(np.float32),
        one_class(np.array([0, 2]), np.arange(2), np.ones(2), 0.5, solver.isolation()),
        solver.limits,
        None,
    )


class Solver:
    """Solves any number of programs over the same rows and kernel."""

    def __init__(self, kernel: Kernel, Z: Array, limits: Limits, distances: Array | None = None) -> None:
        """`distances`, squared and in float32, spare RBF its sums over the features."""
        self.kernel, self.Z, self.limits, self._distances = kernel, Z, limits, distances
        self._sources: dict[Any, Source] = {}
        self._origin = central_row(Z) if kernel.name in ("rbf", "linear") else None

    def source(self, dtype: Any) -> Source:
        if dtype not in self._sources:
            if self._distances is not None and dtype is np.float32:
                self._sources[dtype] = table_source(self._distances, self.kernel.gamma)
            else:
                self._sources[dtype] = make_source(self.kernel, self.Z, dtype, self._origin)
        return self._sources[dtype]

    def solve(
        self, programs: Programs, report: Callable[[float], None] | None = None, limits: Limits | None = None
    ) -> Solution:
        """With no `report`, the caller is a worker thread and no others are started."""
        limits = limits or self.limits
        if self.kernel.name == "custom":
            results = np.zeros((len(programs), smo.N_RESULTS))
            for k in range(len(programs)):
                part = programs.select([k])
                results[k] = solve_custom(self.kernel, self.Z, part, limits, report)[0]
                programs.absorb([k], part)
        elif self.kernel.name == "linear":
            results = self._solve_linear(programs, limits, report)
        else:
            results = self._solve_precisely(programs, limits, report)
        levels = results[:, smo.LEVEL : smo.LEVEL + programs.sides]
        return Solution(
            levels, results[:, smo.ITERATIONS], np.maximum(results[:, smo.GAP], 0), results[:, smo.OBJECTIVE]
        )

    def isolation(self) -> Array:
        """How far each row is from a sample of the others. One-class support vectors are mostly the isolated rows."""
        sample = np.arange(0, len(self.Z), len(self.Z) // 128 + 1)
        if self.kernel.name == "custom":
            return np.asarray(-self.kernel.matrix(self.Z, self.Z[sample]).sum(axis=1))
        source = self.source(np.float32)
        terms = make_terms(sample, Alphas.from_dense(-np.ones((1, len(sample)))), np.float32)
        closeness = score_rows(source, terms, source.values, np.arange(len(self.Z)), np.zeros(1), self.limits.progress)
        closeness[sample, 0] += source.diagonal[sample]
        return closeness[:, 0]

    def scorer(self, Z: Array, convert: Callable[[Array], Array]) -> Callable[[Array, Alphas, Array], Array]:
        """A function from a fit's support rows, alphas and intercepts to `convert` of its scores for new rows.

        If there is a table of distances, these are the rows of its last columns.
        """

        @cache
        def queries(dtype: Any) -> Array:
            return make_source(self.kernel, Z, dtype, self._origin, self.source(dtype).form).values

        def score(rows: Array, alphas: Alphas, intercepts: Array) -> Array:
            width = len(rows) if self.kernel.name == "custom" else len(intercepts)
            blocks = np.array_split(np.arange(len(Z)), len(Z) * width // _BLOCK_VALUES + 1)
            if self.kernel.name == "linear":
                weights = alphas.dot(self.Z[rows]).T
                parts = (Z[block] @ weights + intercepts for block in blocks)
            elif self.kernel.name == "custom":
                parts = (alphas.dot(self.kernel.matrix(Z[block], self.Z[rows]).T).T + intercepts for block in blocks)
            else:
                dtype = np.float64 if np.float64 in self._sources else np.float32
                source, terms = self.source(dtype), make_terms(rows, alphas, dtype)
                values, first = (source.values, len(self.Z)) if source.form == TABLE else (queries(dtype), 0)
                parts = (score_rows(source, terms, values, block + first, intercepts) for block in blocks)
            return np.concatenate([convert(part) for part in parts])

        return score

    def float32_suffices(self, rows: Array, alphas: Alphas, unit: float) -> bool:
        """Whether rounding these support vectors to float32 would move the scores by far less than the tolerance."""
        if self.kernel.name == "custom" or not len(rows):
            return False
        # Rounding errors are independent, so they add as the root of the sum of squares.
        lengths = np.sqrt(np.einsum("ij,ij->i", self.Z, self.Z))
        if self.kernel.name == "rbf":
            effect = np.sqrt(self.kernel.gamma / self.Z.shape[1]) * lengths[rows]
        elif self.kernel.name == "linear":
            effect = lengths[rows] * np.median(lengths) / np.sqrt(self.Z.shape[1])
        else:
            t = self.kernel.gamma * lengths[rows] * np.median(lengths)
            slope = self.kernel.degree * (t + abs(self.kernel.coef0)) ** max(self.kernel.degree - 1, 0)
            effect = t * (slope if self.kernel.name == "poly" else 1.0) / np.sqrt(self.Z.shape[1])
        moved = np.sqrt(np.bincount(alphas.rows, (alphas.values * effect[alphas.columns]) ** 2).max()) * ROUNDING / 4
        return bool(moved / unit < min(self.limits.tol, 1e-3) / 4 and 1e-30 < lengths.max() < 1e30)

    def _solve_linear(self, programs: Programs, limits: Limits, report: Callable[[float], None] | None) -> Array:
        # Where the alphas add up to zero, moving the origin changes only the intercept.
        if np.abs(programs.totals(programs.alpha)).max() > 1e-9 * np.abs(programs.alpha).sum():
            self._origin, self._sources = None, {}
        origin = np.zeros(self.Z.shape[1]) if self._origin is None else self._origin
        sizes, d = np.diff(programs.starts), self.Z.shape[1]

        def carry_on() -> bool:
            limits.check_time()
            if report is not None:
                report(0.0)
            return not limits.signal[0]

        if d > linear.MAX_FEATURES or limits.max_iter is not None:
            results = self._solve_precisely(programs, limits, report)
        else:
            results = np.zeros((len(programs), smo.N_RESULTS))
            results[:, smo.GAP] = np.inf
            # SMO often finishes a small or wide problem sooner, so it gets a short turn first.
            if len(easy := np.flatnonzero(sizes < max(_NEWTON_ROWS, 4 * d))):
                part = programs.select(easy)
                results[easy] = self._solve_precisely(part, replace(limits, max_iter=20_000 + d * d), report)
                programs.absorb(easy, part)
            if len(hard := np.flatnonzero(results[:, smo.GAP] >= limits.tol)):
                if not np.isfinite(self.source(np.float32).diagonal).all():
                    self._check_size(self.source(np.float64))
                for k in hard:
                    part = programs.select([k])
                    linear.approach(self.Z, origin, part, limits.tol, carry_on)
                    programs.absorb([k], part)
                part, before = programs.select(hard), results[hard, smo.ITERATIONS]
                results[hard] = self._solve_precisely(part, limits, report)
                results[hard, smo.ITERATIONS] += before
                programs.absorb(hard, part)
        shift = programs.totals(programs.alpha * (self.Z @ origin - origin @ origin)[programs.rows])
        results[:, smo.LEVEL : smo.LEVEL + 2] += shift[:, None]
        return results

    def _solve_precisely(self, programs: Programs, limits: Limits, report: Callable[[float], None] | None) -> Array:
        source = self.source(np.float32)
        largest = float(np.abs(source.diagonal).max())
        widest = max(programs.high.max(), -programs.low.min())
        usable = 1e-9 < largest < 1e12 and rounding_growth(source).max() < 1e12
        if not usable or limits.tol < 1e-5 or widest * largest * ROUNDING > 5 * limits.tol:
            return run_smo(self._check_size(self.source(np.float64)), programs, limits, report)
        budget, before = limits.iterations_for(int(np.diff(programs.starts).max())), programs.alpha.copy()
        results = run_smo(source, programs, limits, report)

        def continue_with(chosen: Array, part: Programs, source: Source) -> None:
            spent = results[chosen, smo.ITERATIONS]
            results[chosen] = run_smo(source, part, replace(limits, max_iter=int(budget - spent.max())), report)
            results[chosen, smo.ITERATIONS] += spent
            programs.absorb(chosen, part)

        rough = self._too_rough(source, programs, np.maximum(np.abs(before), np.abs(programs.alpha)), limits)
        if rough.any() and not limits.signal[0]:
            # Rounding grows with the steps. From an exact gradient only small ones are left, so float32 may still do.
            part = programs.select(chosen := np.flatnonzero(rough))
            if np.diff(part.starts) @ part.totals(1.0 * (part.alpha != 0)) < _NUMPY_VALUES:
                part.gradient = np.concatenate([self._exact_gradient(part.select([k])) for k in range(len(part))])
                before = part.alpha.copy()
                continue_with(chosen, part, source)
                rough[chosen] = self._too_rough(source, part, np.abs(part.alpha - before), limits)
        stalled = (results[:, smo.GAP] >= limits.tol) & (results[:, smo.ITERATIONS] < budget)
        if len(chosen := np.flatnonzero(rough | stalled)) and not limits.signal[0]:
            continue_with(chosen, replace(programs.select(chosen), gradient=None), self.source(np.float64))
        return results

    def _too_rough(self, source: Source, programs: Programs, steps: Array, limits: Limits) -> Array:
        """For each program: steps of these sizes in float32 have put its gradient out by more than is allowed."""
        allowed, growth = max(limits.tol / 2, limits.harmless_error), rounding_growth(source)
        exposure = steps * growth[programs.rows]
        risk = ROUNDING * np.sqrt(programs.totals(exposure * exposure))
        worst = int(risk.argmax())
        if risk[worst] < allowed:
            return np.zeros(len(programs), bool)
        # The estimate is cautious, so measure the worst case on some rows, the most exposed among them.
        part = programs.select([worst])
        assert part.gradient is not None
        used = np.flatnonzero(part.alpha)
        exposed = np.argsort(-np.abs(part.alpha[used]) * growth[part.rows[used]])[: _SAMPLED_ROWS // 3]
        sample = used[np.r_[exposed, : len(used) : len(used) // _SAMPLED_ROWS + 1]]
        error = np.abs(self._exact_gradient(part, sample) - part.gradient[sample]).max(initial=0.0)
        return np.asarray(risk * (error / risk[worst]) > allowed)

    def _exact_gradient(self, program: Programs, variables: Array | None = None) -> Array:
        """One program's gradient, by the NumPy kernel."""
        variables = np.arange(len(program.alpha)) if variables is None else variables
        used, origin = np.flatnonzero(program.alpha), 0.0 if self._origin is None else self._origin
        vectors = self.Z[program.rows[used]] - origin
        blocks = np.array_split(program.rows[variables], len(variables) * len(used) // _BLOCK_VALUES + 1)
        sums = [self.kernel.matrix(self.Z[block] - origin, vectors) @ program.alpha[used] for block in blocks]
        return np.asarray(np.concatenate(sums) + program.linear[variables])

    def _check_size(self, source: Source) -> Source:
        if not (np.abs(source.diagonal).max() < _LARGEST_KERNEL and np.abs(source.values[:, -1]).max() < 1e300):
            lower = {"poly": "lower --degree or --gamma, or ", "linear": ""}.get(self.kernel.name, "lower --gamma, or ")
            raise SvmkitError(f"the {self.kernel.name} kernel overflows on this data: {lower}scale the features")
        return source
