"""Cross-validation of every setting in a grid of the user's own."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from svmkit import scoring
from svmkit.data.dataset import Dataset
from svmkit.errors import SvmkitError, needs_extra
from svmkit.fitting.machines import rule_of
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem, make_problem
from svmkit.fitting.search import C_VALUES, OCTAVES
from svmkit.fitting.settings import Setting, given_setting, limits_for
from svmkit.fitting.validation import Fold, Sweep, Trial, make_folds, run_sweeps, sweeps_for
from svmkit.scoring import has_rare_class
from svmkit.solver.threads import single_threaded_blas
from svmkit.types import Array, KernelName, Progress, no_progress

GRID_NAMES = ("kernel", "degree", "scale", "gamma", "C", "nu", "epsilon")
MAX_FITS = 1_000_000
_CONNECT_SECONDS = 10

Metric = Callable[[Array, Array, Array], float]
METRICS: dict[str, dict[str, Metric]] = {
    "classify": {
        "accuracy": scoring.accuracy,
        "balanced_accuracy": scoring.balanced_accuracy,
        "f1": scoring.macro_f1,
        "auc": lambda truth, scores, weights: scoring.auc(truth == 0, scores[:, 0], weights),
    },
    "regress": {"rmse": scoring.rmse, "mae": scoring.mae, "r2": scoring.r2},
}
LOWER_IS_BETTER = ("rmse", "mae")


@dataclass(frozen=True)
class Tuned:
    """One setting's result."""

    options: dict[str, Any]  # what to give `train`
    metric: str
    fold_scores: tuple[float, ...]
    score: float  # their mean
    spread: float  # their standard deviation
    n_vectors: float  # the mean over the folds
    converged: bool


def default_grid(dimensions: int) -> dict[str, list[float]]:
    return {"C": list(C_VALUES), "gamma": [float(f"{2.0**octave / dimensions:.2g}") for octave in OCTAVES]}


def cross_validate(
    data: Dataset,
    grid: Mapping[str, Sequence[Any]],
    fixed: Options,
    metric: str | None,
    folds: int,
    repeats: int,
    scheduler: str | None,
    progress: Progress,
) -> list[Tuned]:
    problem = make_problem(data, fixed)
    added = {}
    if problem.task == "classify" and has_rare_class(problem.class_totals):
        metric = metric or "balanced_accuracy"
        if fixed.class_weight is None and metric == "balanced_accuracy":
            fixed, added = replace(fixed, class_weight="balanced"), {"class_weight": "balanced"}
    metric = _checked_metric(problem, fixed, metric)
    if folds < 2 or repeats < 1:
        raise SvmkitError("--folds must be at least 2, and --repeats at least 1")
    if unknown := grid.keys() - GRID_NAMES:
        raise SvmkitError(f"a grid cannot vary {min(unknown)!r}: use {', '.join(GRID_NAMES)}")
    if unknown := set(grid.get("kernel", ())) - set(get_args(KernelName)):
        raise SvmkitError(f"--kernel must be {', '.join(get_args(KernelName))}; not {unknown.pop()!r}")
    if not 0 < math.prod(map(len, grid.values())) * folds * repeats <= MAX_FITS:
        raise SvmkitError(f"the grid, folds and repeats must make between 1 and {MAX_FITS:,} fits: change one of them")
    choices = (replace(fixed, **dict(zip(grid, values, strict=True))) for values in itertools.product(*grid.values()))
    settings = list(dict.fromkeys(_setting(problem, choice) for choice in choices))
    splitter = problem.splitter(fixed.seed)
    splits = [fold for repeat in range(repeats) for fold in make_folds(problem, splitter, folds, repeat)]
    if not splits:
        raise SvmkitError("there are too few distinct rows or groups to cross-validate: use svmkit train")
    sweeps = [replace(sweep, keep_scores=metric == "auc") for sweep in sweeps_for(splits, settings)]

    def report(fraction: float) -> None:
        progress("cross-validating", fraction)

    if scheduler is None:
        with single_threaded_blas():
            results = run_sweeps(sweeps, fixed, limits_for(fixed, progress), report)
    else:
        results = _run_on_cluster(scheduler, sweeps, fixed, report)
    found: dict[Setting, list[tuple[float, Trial]]] = {setting: [] for setting in settings}
    for sweep, trials in zip(sweeps, results, strict=True):
        truth, row_weights = problem.y[sweep.fold.held], problem.weights[sweep.fold.held]
        for setting, trial in zip(sweep.settings, trials, strict=False):
            found[setting].append((METRICS[problem.task][metric](truth, trial.answers, row_weights), trial))
    if any(len(scored) < len(splits) for scored in found.values()):
        raise SvmkitError("time ran out before the grid was done: raise --max-time, or use a smaller grid")
    tuned = [_summary(setting.as_options() | added, metric, scored) for setting, scored in found.items()]
    sign = 1 if metric in LOWER_IS_BETTER else -1
    return sorted(tuned, key=lambda result: (round(sign * result.score, 12), result.n_vectors))


def _checked_metric(problem: Problem, options: Options, metric: str | None) -> str:
    if problem.task not in METRICS or options.kernel == "precomputed":
        raise SvmkitError(
            "tuning needs features, and labels or targets to score against: for novelty, use --false-alarm"
        )
    metric = metric or next(iter(METRICS[problem.task]))
    if metric not in METRICS[problem.task]:
        raise SvmkitError(f"--metric {metric} does not suit this task: use {', '.join(METRICS[problem.task])}")
    if metric == "auc" and rule_of(problem, options) != "sign":
        raise SvmkitError("--metric auc needs two classes: choose one with --positive, or use balanced_accuracy")
    return metric


def _setting(problem: Problem, options: Options) -> Setting:
    """With what the kernel ignores made the same, so that it is fitted once."""
    options.check_for(problem.task)
    setting = given_setting(problem, options)
    setting = setting if setting.kernel == "poly" else replace(setting, degree=3)
    return replace(setting, gamma=1.0) if setting.kernel == "linear" else setting


def _summary(options: dict[str, Any], metric: str, scored: list[tuple[float, Trial]]) -> Tuned:
    scores = tuple(score for score, _ in scored if not math.isnan(score))
    if not scores:
        raise SvmkitError(f"no fold is large enough to give {metric}: use fewer --folds")
    vectors, converged = np.mean([trial.n_vectors for _, trial in scored]), all(trial.converged for _, trial in scored)
    return Tuned(options, metric, scores, float(np.mean(scores)), float(np.std(scores)), float(vectors), converged)


def _run_on_cluster(
    address: str, sweeps: list[Sweep], options: Options, report: Callable[[float], None]
) -> list[list[Trial]]:
    with needs_extra("dask", "--scheduler"):
        from distributed import Client, as_completed
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise SvmkitError(f"no Dask scheduler answers at {address}: start one, or leave out --scheduler") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise SvmkitError(
                f"the Dask scheduler at {address} has no workers: start some, with svmkit installed"
            ) from None
        # The rows cross the network once, not once for every sweep.
        [problem] = client.scatter([sweeps[0].fold.problem], hash=False)
        futures = [
            client.submit(
                _run_remotely, problem, sweep.fold.held, list(sweep.settings), sweep.keep_scores, options, pure=False
            )
            for sweep in sweeps
        ]
        for done, _ in enumerate(as_completed(futures, loop=client.loop), 1):
            report(done / len(futures))
        return list(client.gather(futures))


def _run_remotely(
    problem: Problem, held: Array, settings: list[Setting], keep_scores: bool, options: Options
) -> list[Trial]:
    return Sweep(Fold(problem, held), settings, keep_scores).run(options, limits_for(options, no_progress))
