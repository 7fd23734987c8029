"""One fit with fixed settings: a problem is cut into sub-problems, and their solutions are joined."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svmkit.alphas import Alphas
from svmkit.errors import SvmkitError
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.kernel import Kernel
from svmkit.model.decision import class_pairs, count_scores, rule_for
from svmkit.model.parts import Record
from svmkit.model.transform import mean_and_deviation
from svmkit.solver import formulations
from svmkit.solver.formulations import Programs
from svmkit.solver.runner import Limits
from svmkit.solver.strategy import Solution, Solver
from svmkit.types import Array, Rule

_BATCH_VARIABLES = 2**17  # sub-problems are stated this many variables at a time, so many classes take no more memory
_HARD_MARGIN = 1e30  # stands for C = infinity


@dataclass(frozen=True)
class Penalty:
    """What sets the trade between fit and simplicity. `epsilon` is in the target's units."""

    C: float | None = None
    nu: float | None = None
    epsilon: float | None = None


@dataclass(frozen=True, eq=False)
class Machine:
    rows: Array  # the support vectors' rows in the problem
    alphas: Alphas
    intercepts: Array
    record: Record


def rule_of(problem: Problem, options: Options) -> Rule:
    return rule_for(problem.n_classes, per_class=options.multiclass == "ovr")


def target_spread(problem: Problem) -> tuple[float, float]:
    """The mean and the deviation of a regression's target."""
    mean, deviation = mean_and_deviation(problem.y[:, None], problem.weights / problem.weights.sum())
    return float(mean[0]), float(deviation[0]) or 1.0


class Fitter:
    """Fits one problem with one kernel. With `warm`, each fit starts from the last, whose C must not be larger."""

    def __init__(
        self,
        problem: Problem,
        Z: Array,
        kernel: Kernel,
        options: Options,
        limits: Limits,
        *,
        scaled: bool,
        distances: Array | None = None,
        warm: bool = False,
    ) -> None:
        self.problem, self.options, self.rule = problem, options, rule_of(problem, options)
        self.solver = Solver(kernel, Z, limits, distances)
        self._previous: dict[int, Programs] | None = {} if warm else None
        self._offset, self.unit = target_spread(problem) if problem.task == "regress" and scaled else (0.0, 1.0)

    def fit(self, penalty: Penalty, report: Callable[[float], None] | None = None) -> Machine:
        """With no `report`, the caller is a worker thread and no others are started."""
        n, n_scores = len(self.problem.y), count_scores(self.rule, self.problem.n_classes)
        parts, done = [], 0
        for batch, (starts, rows, y, weights) in enumerate(self._batches()):
            programs = self._state(starts, rows, y, weights, penalty)
            if self._previous is not None and penalty.nu is None:
                if batch in self._previous:
                    _start_from(self._previous[batch], programs)
                self._previous[batch] = programs
            solution = self._solve(programs, penalty, report and _share_of(report, done, len(programs), n_scores))
            parts.append(self._read(programs, solution, done, penalty))
            done += len(programs)
        scores, rows, values, intercepts, iterations, gaps, objectives = map(np.concatenate, zip(*parts, strict=True))
        if not (np.isfinite(objectives).all() and np.isfinite(intercepts).all() and np.isfinite(values).all()):
            raise SvmkitError("the fit overflowed: lower -C, --gamma or --degree, or scale the features")

        # Vectors go class by class, as in LIBSVM, which also leaves each pair's columns ascending.
        used = np.zeros(n, bool)
        used[rows] = True
        support = self._class_order[used[self._class_order]]
        column_of = np.zeros(n, np.intp)
        column_of[support] = np.arange(len(support))
        alphas = Alphas(np.searchsorted(scores, np.arange(n_scores + 1)), column_of[rows], values, len(support))
        factors = self.problem.class_factors(self.options) if self.options.class_weight not in (None, "none") else ()
        record = Record(
            origin="trained",
            n_rows=n,
            formulation=self._formulation(penalty),
            C=None if penalty.C is None else min(penalty.C, _HARD_MARGIN),
            nu=penalty.nu,
            epsilon=penalty.epsilon,
            tol=float(self.solver.limits.tol),
            class_weights=tuple(map(float, factors)),
            iterations=tuple(iterations.astype(int).tolist()),
            gap=float(gaps.max()),
            objective=float(objectives.sum()),
            converged=bool(gaps.max() < self.solver.limits.tol),
        )
        return Machine(support, alphas, intercepts, record)

    def _solve(self, programs: Programs, penalty: Penalty, report: Callable[[float], None] | None) -> Solution:
        solution, limits = self.solver.solve(programs, report), self.solver.limits
        # nu-SVC's scores are divided by the margin, so a margin near the tolerance magnifies what is left to do.
        narrow = self._formulation(penalty) == "nu-svc" and _margins(solution).min() < 50 * limits.tol
        if not narrow or limits.max_iter is not None or solution.gaps.max() >= limits.tol:
            return solution
        finer = self.solver.solve(programs, report, replace(limits, tol=limits.tol / 3))
        return finer._replace(iterations=finer.iterations + solution.iterations)

    def _formulation(self, penalty: Penalty) -> str:
        if self.problem.task == "novelty":
            return "one-class"
        if self.problem.task == "regress":
            return "epsilon-svr" if penalty.nu is None else "nu-svr"
        return "c-svc" if penalty.nu is None else "nu-svc"

    @cached_property
    def _class_order(self) -> Array:
        y = self.problem.y
        return np.argsort(y.astype(np.uint16), kind="stable") if self.problem.task == "classify" else np.arange(len(y))

    def _batches(self) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Sub-problems end to end: where each starts, and each variable's row, sign or target, and weight."""
        problem, order = self.problem, self._class_order
        if problem.task != "classify":
            yield np.array([0, len(order)]), order, (problem.y - self._offset) / self.unit, problem.weights
            return
        weights = problem.weights * problem.class_factors(self.options)[problem.y]
        counts = np.bincount(problem.y, minlength=problem.n_classes)
        if self.rule == "argmax":
            firsts, sizes = np.arange(problem.n_classes), np.full(problem.n_classes, len(order))
        else:
            firsts, seconds = class_pairs(problem.n_classes)
            sizes, members = counts[firsts] + counts[seconds], np.split(order, np.cumsum(counts)[:-1])
        limit = max(_BATCH_VARIABLES, 4 * len(order))
        for chosen in np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(np.cumsum(sizes) // limit)) + 1):
            starts = np.concatenate([[0], np.cumsum(sizes[chosen])])
            if self.rule == "argmax":
                rows = np.tile(order, len(chosen))
            else:
                rows = np.concatenate(
                    [members[c] for pair in zip(firsts[chosen], seconds[chosen], strict=True) for c in pair]
                )
            signs = (problem.y[rows] == np.repeat(firsts[chosen], sizes[chosen])) * 2.0 - 1.0
            if self.rule == "argmax" and self.options.class_weight == "balanced":
                own = np.repeat(np.bincount(problem.y, problem.weights)[chosen], len(order))
                total = problem.weights.sum()
                yield starts, rows, signs, problem.weights[rows] * total / (2 * np.where(signs > 0, own, total - own))
            else:
                yield starts, rows, signs, weights[rows]

    def _state(self, starts: Array, rows: Array, y: Array, weights: Array, penalty: Penalty) -> Programs:
        C = min(penalty.C or 1.0, _HARD_MARGIN)
        if penalty.nu is None:
            if self.problem.task == "classify":
                return formulations.c_svc(starts, rows, y, weights, C)
            return formulations.epsilon_svr(starts, rows, y, weights, C, (penalty.epsilon or 0.0) / self.unit)
        if self.problem.task == "regress":
            return formulations.nu_svr(starts, rows, y, weights, C, penalty.nu)
        if self.problem.task == "novelty":
            return formulations.one_class(starts, rows, weights, penalty.nu, self.solver.isolation())
        # Rows from all over each class, since a file's first rows tend to be alike.
        return formulations.nu_svc(starts, rows, y, weights, penalty.nu, rows * 0.6180339887 % 1)

    def _read(self, programs: Programs, solution: Solution, first_score: int, penalty: Penalty) -> tuple[Array, ...]:
        """The non-zero alphas as (score, row, value), then each sub-problem's intercept and figures."""
        alpha, rows, starts = programs.alpha, programs.rows, programs.starts
        intercepts, objectives = -solution.levels.mean(axis=1), solution.objectives
        if self._formulation(penalty) == "nu-svr":
            alpha, rows, starts = alpha[::2] + alpha[1::2], rows[::2], starts // 2
        elif self._formulation(penalty) == "nu-svc":
            # Scaled so that the margin is 1, as in C-SVC.
            margins = np.where(_margins(solution) > 1e-12, _margins(solution), 1.0)
            alpha, intercepts, objectives = (
                alpha / programs.per_variable(margins),
                intercepts / margins,
                objectives / margins**2,
            )
        used = np.flatnonzero(alpha)
        scores = np.repeat(np.arange(len(programs)) + first_score, np.diff(np.searchsorted(used, starts)))
        intercepts = intercepts * self.unit + self._offset
        return scores, rows[used], alpha[used] * self.unit, intercepts, solution.iterations, solution.gaps, objectives


def _margins(solution: Solution) -> Array:
    return np.asarray((solution.levels[:, 0] - solution.levels[:, 1]) / 2)


def _share_of(report: Callable[[float], None], done: int, count: int, total: int) -> Callable[[float], None]:
    return lambda fraction: report((done + fraction * count) / total)


def _start_from(solved: Programs, programs: Programs) -> None:
    """Start from a solution for a smaller C, stretched as far towards the new bounds as lowers the objective."""
    if solved.gradient is None:
        return
    product = solved.gradient - solved.linear
    pull = -solved.totals(solved.linear * solved.alpha + solved.epsilon * np.abs(solved.alpha))
    bend = np.maximum(solved.totals(solved.alpha * product), 1e-300)
    room = float((programs.high[0] - programs.low[0]) / (solved.high[0] - solved.low[0]))
    stretch = programs.per_variable(np.clip(np.minimum(pull, bend * room) / bend, 1.0, room))
    alpha = solved.alpha * stretch
    # Rounding must not leave a variable a hair from its bound.
    programs.alpha = np.where(
        alpha >= programs.high * (1 - 1e-12),
        programs.high,
        np.where(alpha <= programs.low * (1 - 1e-12), programs.low, alpha),
    )
    programs.gradient = product * stretch + programs.linear
