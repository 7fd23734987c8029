"""The default search: a race between settings by cross-validation, on ever larger samples of the rows."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svmkit.codegen.cost import likely_cycles
from svmkit.codegen.plan.outline import Outline
from svmkit.fitting.machines import target_spread
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.fitting.settings import EPSILON_SHARE, Setting, given_setting, resolve_gamma, robust_gains
from svmkit.fitting.splits import Splitter
from svmkit.fitting.time_order import Order
from svmkit.fitting.validation import N_FOLDS, Fold, Trial, make_folds, run_sweeps, sweeps_for
from svmkit.kernel import EXPONENTIAL_COST
from svmkit.model.decision import decide
from svmkit.model.features import Features
from svmkit.scoring import class_totals, has_rare_class
from svmkit.solver.runner import Limits
from svmkit.targets import DEFAULT_CHIP
from svmkit.types import Array, Scale

MIN_ROWS = 20
C_VALUES = (0.1, 1.0, 10.0, 100.0, 1000.0)
_LINEAR_C_VALUES = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
OCTAVES = (-6, -4, -2, 0, 2, 4)  # of gamma, from 2 / the median squared distance between rows
_EPSILON_SHARES = (0.01, 0.03, 0.1, 0.2, 0.4)  # of the target's deviation
_FIRST_EPSILON = _EPSILON_SHARES.index(EPSILON_SHARE)
# These trade time for accuracy, and were set by trial against the full grid of benchmarks/searching.py.
_FIRST_ROWS, _GROWTH, _MOST_ROWS = 2500, 4, 50_000
_NARROW = 32  # features, up to which a table gets that many rows
_ENOUGH_HELD = 12_000  # held-out rows; a large table needs fewer folds to reach this
_CLEARLY = 2.0  # standard errors by which a setting must trail the leader to be dropped
_COLUMNS_KEPT = (6, 4)  # after the first fold, and after the second
_CLIMBS = 3
_NEGLECTED = 1 / 3  # recall
_LONGEST_NARROW_ALPHAS = 600  # times the 2^-17 by which a 16-bit kernel value is rounded, this is 0.5% of a margin
_ROUGH_TOL = 0.02  # of a margin of 1: close enough to compare settings


@dataclass(frozen=True)
class Searched:
    """The choice and how it scored. That score was used to choose, so it is a little optimistic."""

    setting: Setting
    metric: str  # accuracy, balanced_accuracy, weighted_accuracy or rmse
    score: float
    n_settings: int
    n_folds: int
    n_held_rows: int
    in_order: bool  # the rows looked like a time series, so the folds were unbroken stretches
    balanced: bool = False  # it chose to weigh the classes equally

    def as_options(self) -> dict[str, Any]:
        return self.setting.as_options() | ({"class_weight": "balanced"} if self.balanced else {})

    def summary(self) -> dict[str, Any]:
        return {**vars(self), "setting": self.as_options()}


class _Point(NamedTuple):
    """A setting by its steps from the defaults, which mean the same on every sample."""

    scale: Scale
    octave: int
    epsilon: int
    C: float


def search(problem: Problem, options: Options, limits: Limits) -> Searched | None:
    """The setting that is cheapest on a chip among those within noise of the best. None if the rows cannot be folded.

    Unless the user has weighed the classes, they are balanced if one is rare, or if the plain choice neglects one.
    """
    if len(problem.y) < MIN_ROWS:
        return None
    splitter, free = problem.splitter(options.seed), problem.task == "classify" and options.class_weight is None
    if not (free and has_rare_class(problem.class_totals)):
        searched, race = _search(problem, splitter, options, limits)
        if not (free and race and race.neglects_a_class()) or limits.signal[0]:
            return searched
    searched, _ = _search(problem, splitter, replace(options, class_weight="balanced"), limits)
    return searched and replace(searched, balanced=True)


def _search(
    problem: Problem, splitter: Splitter, options: Options, limits: Limits
) -> "tuple[Searched | None, _Race | None]":
    # The work grows with rows squared times the cost of a kernel value, so a wide table gets fewer rows.
    dearer = max(1.0, (problem.X.shape[1] + EXPONENTIAL_COST) / (_NARROW + EXPONENTIAL_COST))
    sizes = [min(len(problem.y), int(_MOST_ROWS / math.sqrt(dearer)))]
    while sizes[0] > _FIRST_ROWS:
        sizes.insert(0, sizes[0] // _GROWTH)
    race: _Race | None = None
    searched, tried = None, set[_Point]()
    for number, size in enumerate(sizes, 1):
        rows = None if size == len(problem.y) else splitter.sample(size)
        part, of_part = (problem, splitter) if rows is None else (problem.take(rows), splitter.take(rows))
        stage = "searching for settings" + (f", sample {number} of {len(sizes)}" if len(sizes) > 1 else "")
        previous, race = race, _Race(part, options, limits, stage, of_part)
        if not race.folds:
            return searched, None
        race.run(race.coarse_grid(_scales_to_try(problem, options)) if previous is None else previous.contenders())
        for _ in range(_CLIMBS):
            if not race.finishers() or not race.run(race.neighbours(race.leader())):
                break
        if not race.finishers():
            return searched, None  # time is up
        tried |= race.trials.keys()
        searched = race.outcome(problem, len(tried))
    return searched, race


def _scales_to_try(problem: Problem, options: Options) -> list[Scale]:
    """Judged on all the rows, since a sample may well miss the few spikes that call for `robust`."""
    if options.scale is not None:
        return [options.scale]
    if Features.of(problem.X).in_one_unit:
        return ["standard", "shared"]
    ratios = robust_gains(problem)
    # With the ratios alike it is the same scaling, at another gamma.
    return ["standard", "robust"] if ratios.max() > 2 * ratios.min() or ratios.max() > 10 else ["standard"]


class _Race:
    """Settings compared on the same folds of one sample."""

    def __init__(self, problem: Problem, options: Options, limits: Limits, stage: str, splitter: Splitter) -> None:
        self.problem, self.options, self.stage, self.order = problem, options, stage, splitter.order
        # A setting that needs far more steps than this would make the final fit crawl too.
        self.limits = replace(limits, tol=max(limits.tol, _ROUGH_TOL), default_steps=(50_000, 100))
        self.given = given_setting(problem, options)
        wanted = N_FOLDS if self.order == Order.DRIFTING else max(2, math.ceil(_ENOUGH_HELD * N_FOLDS / len(problem.y)))
        self.folds = make_folds(problem, splitter)[:wanted]
        self.trials: dict[_Point, list[Trial]] = {}
        self.weights = problem.weights
        if problem.task == "classify":
            self.weights = self.weights * problem.class_factors(options)[problem.y]
        self.spread = target_spread(problem)[1] if problem.task == "regress" else 1.0
        # A rare class's few mistakes say little about a setting. How near each row came to being one says more.
        self.graded = (
            options.class_weight == "balanced" and problem.n_classes == 2 and has_rare_class(problem.class_totals)
        )
        self.base_gammas = _BaseGammas(problem, options, self.given)
        self.free_epsilon = problem.task == "regress" and options.epsilon is None and options.nu is None
        self.free_gamma = self.given.kernel not in ("linear", None)
        self.C_values: tuple[float, ...] = C_VALUES if self.free_gamma else _LINEAR_C_VALUES
        if self.given.penalty.C is None:
            self.C_values = (1.0,)

    def coarse_grid(self, scales: list[Scale]) -> list[_Point]:
        octaves = OCTAVES if self.given.kernel == "rbf" else OCTAVES[1:4] if self.free_gamma else (0,)
        return [
            _Point(scale, octave, _FIRST_EPSILON, C) for scale in scales for octave in octaves for C in self.C_values
        ]

    def neighbours(self, point: _Point) -> list[_Point]:
        columns = [point]
        if self.free_gamma:
            columns += [point._replace(octave=point.octave + step) for step in (-1, 1) if -9 < point.octave + step < 12]
        if self.free_epsilon:
            steps = (point.epsilon - 1, point.epsilon + 1)
            columns += [point._replace(epsilon=step) for step in steps if 0 <= step < len(_EPSILON_SHARES)]
        return [column._replace(C=C) for column in columns for C in self.C_values if 0.05 < C / point.C < 20]

    def contenders(self) -> list[_Point]:
        """What goes on to a larger sample, where the best gamma and C tend to be larger."""
        best: dict[Scale, _Point] = {}
        for point in sorted(self.finishers(), key=self._loss):
            best.setdefault(point.scale, point)
        steps = (0, 2) if self.given.kernel == "rbf" else (0,)
        return [
            point._replace(octave=point.octave + step, C=C)
            for point in best.values()
            for step in steps
            for C in self.C_values
            if 0.05 < C / point.C < 20
        ]

    def run(self, points: Iterable[_Point]) -> bool:
        """Race the points that are new against those that have finished. False if none is new."""
        alive = [point for point in points if point not in self.trials]
        if not alive:
            return False
        rivals = self.finishers()
        self.trials.update({point: [] for point in alive})
        first, second = (0, 0) if self.order == Order.DRIFTING else (1, 2)
        turns = self.folds[:first], self.folds[first:second], self.folds[second:]
        for turn, folds in enumerate(turns):
            if not folds or not alive:
                continue
            point_of = {self.setting(point): point for point in alive}
            sweeps = [replace(sweep, keep_scores=self.graded) for sweep in sweeps_for(folds, list(point_of))]
            if turn == 0:
                sweeps = [replace(sweep, carry_on=self._worth_a_larger_C) for sweep in sweeps]
            results = run_sweeps(sweeps, self.options, self.limits, partial(self._report, turn))
            for sweep, trials in zip(sweeps, results, strict=True):
                for setting, trial in zip(sweep.settings, trials, strict=False):
                    self.trials[point_of[setting]].append(trial)
            if self.limits.signal[0]:
                self.trials.update({point: [] for point in alive})
                break
            if turn < 2 and len(self.folds) > turn + 1:
                alive = self._survivors([point for point in alive if len(self.trials[point]) > turn], rivals, turn)
        return True

    def _report(self, turn: int, fraction: float) -> None:
        self.limits.progress(self.stage, (turn + fraction) / 3)

    def _survivors(self, points: list[_Point], rivals: list[_Point], turn: int) -> list[_Point]:
        points = self._converged(points)
        losses = {point: self._losses(point, turn + 1) for point in points + rivals}
        best = min(losses.values(), key=np.mean)
        kept, columns = [], set[_Point]()
        for point in sorted(points, key=lambda point: (losses[point].mean(), self.trials[point][0].n_vectors)):
            column = point._replace(C=0.0)
            if not _trails(losses[point], best, _CLEARLY) and (column in columns or len(columns) < _COLUMNS_KEPT[turn]):
                kept.append(point)
                columns.add(column)
        return kept

    def _worth_a_larger_C(self, fold: Fold, trials: list[Trial]) -> bool:
        losses = [self._fold_losses(fold, trial) for trial in trials]
        unchanged = len(trials) > 1 and np.array_equal(trials[-1].intercepts, trials[-2].intercepts)
        return trials[-1].converged and not unchanged and not _trails(losses[-1], min(losses, key=np.mean), 1.0)

    def _converged(self, points: list[_Point]) -> list[_Point]:
        return [point for point in points if all(trial.converged for trial in self.trials[point])] or points

    def finishers(self) -> list[_Point]:
        return self._converged([point for point, trials in self.trials.items() if len(trials) == len(self.folds)])

    def leader(self) -> _Point:
        return min(self.finishers(), key=lambda point: (self._loss(point), self._vectors(point)))

    def neglects_a_class(self) -> bool:
        """The choice finds few of the rows of some small class, since giving up on it costs little."""
        held, trials = np.concatenate([fold.held for fold in self.folds]), self.trials[self.choice()]
        right, actual, _ = class_totals(
            self.problem.y[held], np.concatenate([t.answers for t in trials]), self.weights[held]
        )
        return bool(((right < _NEGLECTED * actual) & (2 * actual < actual.max())).any())

    def choice(self) -> _Point:
        """Of the settings within noise of the best, the one that is cheapest on a chip."""
        best = self._losses(self.leader())
        noise = best.std() / math.sqrt(len(best))
        # With few mistakes or none, the standard errors understate the noise: one row either way is always luck.
        one_row = 0.0 if self.problem.task == "regress" else 1.001 * self.weights.mean() / len(best)

        def is_close(point: _Point) -> bool:
            behind = self._loss(point) - best.mean()
            return bool(behind <= one_row or (behind <= noise / 2 and not _trails(self._losses(point), best, 1.0)))

        return min(filter(is_close, self.finishers()), key=lambda point: (self._cycles(point), self._loss(point)))

    def outcome(self, whole: Problem, n_settings: int) -> Searched:
        point, n_held = self.choice(), sum(len(fold.held) for fold in self.folds)
        pairs = zip(self.folds, self.trials[point], strict=True)
        loss = sum(self._fold_losses(*pair, plain=True).sum() for pair in pairs)
        loss /= sum(self.weights[fold.held].sum() for fold in self.folds)
        if self.problem.task == "regress":
            metric, score = "rmse", math.sqrt(loss)
        else:
            kind = "balanced_" if self.options.class_weight == "balanced" else "weighted_" * bool(np.ptp(self.weights))
            metric, score = kind + "accuracy", 1 - loss
        gammas = self.base_gammas if whole is self.problem else _BaseGammas(whole, self.options, self.given)
        return Searched(
            self.setting(point, gammas), metric, float(score), n_settings, len(self.folds), n_held, bool(self.order)
        )

    def setting(self, point: _Point, base_gammas: "_BaseGammas | None" = None) -> Setting:
        """Values have two digits, so that typing what is printed gives the same model."""
        setting = replace(self.given, scale=point.scale)
        if self.free_gamma:
            base = (self.base_gammas if base_gammas is None else base_gammas)[point.scale]
            setting = replace(setting, gamma=_rounded(base * 2.0**point.octave))
        if self.free_epsilon:
            epsilon = _rounded(self.spread * _EPSILON_SHARES[point.epsilon])
            setting = replace(setting, penalty=replace(setting.penalty, epsilon=epsilon))
        if setting.penalty.C is None:
            return setting
        return setting.with_C(_rounded(point.C * (self.spread if point.scale == "none" else 1.0)))

    def _fold_losses(self, fold: Fold, trial: Trial, *, plain: bool = False) -> Array:
        truth, answers = self.problem.y[fold.held], trial.answers
        if not self.graded:
            losses = (answers - truth) ** 2 if self.problem.task == "regress" else answers != truth
        elif plain:
            losses = decide("sign", answers, 2) != truth
        else:
            spread = answers[truth == np.bincount(truth).argmax()].std() or 1.0
            losses = (1 + np.tanh((2 * truth - 1) * answers[:, 0] / spread)) / 2
        return np.asarray(losses * self.weights[fold.held])

    def _losses(self, point: _Point, n_folds: int | None = None) -> Array:
        return np.concatenate(
            [self._fold_losses(*pair) for pair in zip(self.folds[:n_folds], self.trials[point], strict=False)]
        )

    def _loss(self, point: _Point) -> float:
        return float(self._losses(point).mean())

    def _cycles(self, point: _Point) -> float:
        """Of its int8 header on the default chip, as far as cross-validation can foretell them."""
        trials, n_dimensions = self.trials[point], self.options.pca or self.problem.X.shape[1]
        if self.given.kernel != "rbf":
            return self._vectors(point)
        precise = np.mean([trial.alpha_length for trial in trials]) / self.spread > _LONGEST_NARROW_ALPHAS
        outline = Outline("int8", "rbf", "sign", n_dimensions, n_dimensions, 1, 2, novelty=False, clips=False)
        outline = replace(outline, n_vectors=self._vectors(point) // len(trials), precise=bool(precise))
        return likely_cycles(outline.for_goal("speed", 2), DEFAULT_CHIP)

    def _vectors(self, point: _Point) -> int:
        return sum(trial.n_vectors for trial in self.trials[point])


class _BaseGammas(dict[Scale, float]):
    """For each scaling, a gamma that suits the distances between rows, whatever outliers do to the variance."""

    def __init__(self, problem: Problem, options: Options, given: Setting) -> None:
        self.problem, self.options, self.given = problem, options, given

    def __missing__(self, scale: Scale) -> float:
        transform = replace(self.given, scale=scale).fit_transform(self.problem, self.options)
        Z = transform.apply(self.problem.X[:: len(self.problem.y) // 300 + 1])
        self[scale] = 2 * resolve_gamma("median", Z, np.ones(len(Z)))
        return self[scale]


def _trails(losses: Array, best: Array, standard_errors: float) -> bool:
    """Whether `losses` are worse than `best`, on the same rows, by more than chance would explain."""
    difference = losses - best
    return bool(difference.mean() > standard_errors * difference.std() / math.sqrt(len(difference)))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
