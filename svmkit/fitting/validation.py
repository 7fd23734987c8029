"""Cross-validation: fits on each fold's training rows, with the scaler fitted there too, scored on the rest."""

import math
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.fitting.machines import Fitter, rule_of
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.fitting.settings import Setting
from svmkit.fitting.splits import Splitter
from svmkit.kernel import Centred, squared_distances
from svmkit.model.decision import decide
from svmkit.model.transform import Transform
from svmkit.solver.runner import Limits
from svmkit.solver.strategy import warm_up
from svmkit.solver.threads import available_cores, run_threads
from svmkit.types import Array

N_FOLDS = 5
_WIDE = 96  # from this many features, looking a distance up is cheaper than computing it again for each gamma
_HARMLESS_ERROR = 0.01  # in a score whose margin is 1, when the fit is only used to judge a setting
_HELD_SCORES = 2**24  # calibration stops taking folds once it has this many scores
_preparing = threading.Lock()


class Trial(NamedTuple):
    """One setting on one fold."""

    answers: Array  # for each held-out row: its class index or value, or its scores if they were asked for
    n_vectors: int
    alpha_total: float
    intercepts: Array
    converged: bool
    alpha_length: float  # of a score's coefficients, as a root mean square over the scores


class _Prepared(NamedTuple):
    problem: Problem
    Z: Array
    Z_held: Array
    distances: Array | None  # from each training row to the training rows and then the held-out ones


class Fold:
    """A split of a problem's rows. It keeps the last scaling that it made, for the next sweep to share."""

    def __init__(self, problem: Problem, held: Array) -> None:
        self.problem, self.held = problem, held
        self.transform: Transform | None = None  # in place of one that is fitted to its training rows
        self._scale: str | None = None
        self._prepared: _Prepared | None = None

    def prepare(self, setting: Setting, options: Options, share_distances: bool) -> _Prepared:
        with _preparing:
            if self._prepared is None or self._scale != setting.scale:
                self.release()
                training = self.problem.take(np.delete(np.arange(len(self.problem.y)), self.held))
                transform = self.transform or setting.fit_transform(training, options)
                Z, Z_held = transform.apply(training.X), transform.apply(self.problem.X[self.held])
                if self.transform and transform.method == "standard" and transform.projection is None:
                    Z_held = as_if_unseen(Z_held, len(self.problem.y))
                fits = 4 * len(Z) * len(self.problem.y) < options.cache_mb * 2**20 / 2
                distances = _distance_table(Z, Z_held) if share_distances and Z.shape[1] >= _WIDE and fits else None
                self._scale, self._prepared = setting.scale, _Prepared(training, Z, Z_held, distances)
            return self._prepared

    def release(self) -> None:
        self._prepared = None


def as_if_unseen(Z: Array, n_rows: int) -> Array:
    """Each standardised row as the others alone would scale it. A scaler flatters the rows that it has seen."""
    return np.asarray(Z * np.sqrt(n_rows / np.maximum(n_rows - 1 - Z**2, 1.0)))


def _distance_table(Z: Array, Z_held: Array) -> Array:
    rows = np.concatenate([Z, Z_held])
    table = np.empty((len(Z), len(rows)), np.float32)
    for start in range(0, len(Z), 1024):
        stop = min(start + 1024, len(Z))
        table[start:stop, start:] = squared_distances(Z[start:stop], Centred(rows[start:]))
        table[stop:, start:stop] = table[start:stop, stop : len(Z)].T
    return table


def make_folds(problem: Problem, splitter: Splitter, count: int = N_FOLDS, repeat: int = 0) -> list[Fold]:
    """Stratified folds. A class that would be left with no training rows is not held out. Empty if none can be made."""
    fold_of = splitter.folds(count, repeat)
    kinds = problem.y if problem.task == "classify" else np.zeros(len(fold_of), np.intp)
    spread = np.zeros((kinds.max() + 1, count), bool)
    spread[kinds, fold_of] = True
    fold_of[spread.sum(axis=1)[kinds] < 2] = -1
    made = [Fold(problem, held) for k in range(count) if len(held := np.flatnonzero(fold_of == k))]
    return made if len(made) >= 2 else []


@dataclass(frozen=True)
class Sweep:
    """Settings that differ only in C, which ascends, on one fold. Each fit starts from the one before."""

    fold: Fold
    settings: Sequence[Setting]
    keep_scores: bool = False
    share_distances: bool = False
    carry_on: Callable[[Fold, list[Trial]], bool] | None = None

    def run(self, options: Options, limits: Limits) -> list[Trial]:
        first = self.settings[0]
        problem, Z, Z_held, distances = self.fold.prepare(first, options, self.share_distances)
        kernel = first.make_kernel(Z, problem.weights, options)
        distances = distances if kernel.name == "rbf" else None
        limits = replace(limits, harmless_error=_HARMLESS_ERROR)
        fitter = Fitter(
            problem, Z, kernel, options, limits, scaled=first.scale != "none", distances=distances, warm=True
        )
        rule, trials = rule_of(problem, options), list[Trial]()

        def answer(scores: Array) -> Array:
            if self.keep_scores:
                return scores
            return scores[:, 0] if rule == "value" else decide(rule, scores, problem.n_classes)

        score = fitter.solver.scorer(Z_held, answer)
        for setting in self.settings:
            machine = fitter.fit(setting.penalty)
            answers = score(machine.rows, machine.alphas, machine.intercepts)
            total = float(machine.alphas.values.sum())
            length = float(np.linalg.norm(machine.alphas.values)) / math.sqrt(len(machine.intercepts))
            trials.append(
                Trial(answers, len(machine.rows), total, machine.intercepts, machine.record.converged, length)
            )
            if limits.signal[0] or (self.carry_on is not None and not self.carry_on(self.fold, trials)):
                break
        return trials


def sweeps_for(folds: Iterable[Fold], settings: Sequence[Setting]) -> list[Sweep]:
    """The settings as sweeps, in the order that lets each fold's scaling be made once."""
    columns: dict[Setting, list[Setting]] = {}
    for setting in sorted(settings, key=lambda setting: (setting.scale, setting.penalty.C or 0.0)):
        columns.setdefault(setting.with_C(None), []).append(setting)
    shared = [
        sum(other.kernel == "rbf" and other.scale == column.scale for other in columns) >= 4 for column in columns
    ]
    return [
        Sweep(fold, sweep, share_distances=share)
        for fold in folds
        for sweep, share in zip(columns.values(), shared, strict=True)
    ]


def run_sweeps(
    sweeps: Sequence[Sweep], options: Options, limits: Limits, report: Callable[[float], None]
) -> list[list[Trial]]:
    """Each sweep's trials, a sweep to a thread. Once time is up, those not begun have none."""
    results: list[list[Trial]] = [[] for _ in sweeps]
    waiting, unfinished = deque(enumerate(sweeps)), dict(enumerate(sweeps))
    warm_up(limits.progress)

    def work(_: int) -> None:
        while not limits.signal[0]:
            try:
                index, sweep = waiting.popleft()
            except IndexError:
                return
            results[index] = sweep.run(options, limits)
            del unfinished[index]
            if not any(other.fold is sweep.fold for other in list(unfinished.values())):
                sweep.fold.release()

    def tick() -> None:
        limits.check_time()
        report(1 - len(unfinished) / len(sweeps))

    run_threads(work, min(limits.threads or available_cores(), len(sweeps)), tick, limits.abandon)
    return results


def held_out_trials(
    problem: Problem,
    setting: Setting,
    options: Options,
    limits: Limits,
    stage: str,
    n_scores: int = 1,
    transform: Transform | None = None,
) -> list[tuple[Array, Trial]]:
    """For each fold, its rows and their scores from a fit on the others. Empty if the rows cannot be folded.

    With `transform`, the folds all use that one.
    """
    folds = make_folds(problem, problem.splitter(options.seed))
    for fold in folds:
        fold.transform = transform
    folds = folds[: math.ceil(_HELD_SCORES * len(folds) / (len(problem.y) * n_scores))]
    sweeps = [Sweep(fold, [setting], keep_scores=True) for fold in folds]
    results = run_sweeps(sweeps, options, limits, lambda fraction: limits.progress(stage, fraction)) if sweeps else []
    if limits.signal[0]:
        raise SvmkitError(f"time ran out while {stage}: raise --max-time")
    return [(fold.held, trials[0]) for fold, trials in zip(folds, results, strict=True)]
