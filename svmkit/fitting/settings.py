"""One full choice of the settings that a search can vary, and the rules for gamma."""

import math
import time
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from svmkit.fitting.machines import Penalty, target_spread
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem
from svmkit.kernel import Kernel, squared_distances
from svmkit.model.transform import Transform, fit_transform, mean_and_deviation
from svmkit.solver.runner import Limits
from svmkit.types import Array, KernelName, Progress, Scale

NOVELTY_NU = 0.05
_LONG_TAIL = 2.0  # an exponential distribution gives 1.2, and a log-normal one 2
EPSILON_SHARE = 0.1  # of the target's deviation


@dataclass(frozen=True)
class Setting:
    kernel: KernelName | None  # None for the user's own
    degree: int
    scale: Scale
    gamma: float | str  # a number, or the name of a rule
    penalty: Penalty

    def with_C(self, C: float | None) -> "Setting":
        return replace(self, penalty=replace(self.penalty, C=C))

    def as_options(self) -> dict[str, Any]:
        """What to give `train` for this setting."""
        options = {
            "kernel": self.kernel,
            "degree": self.degree if self.kernel == "poly" else None,
            "scale": self.scale,
            "gamma": None if self.kernel in ("linear", None) else self.gamma,
            **asdict(self.penalty),
        }
        return {name: value for name, value in options.items() if value is not None}

    def fit_transform(self, problem: Problem, options: Options) -> Transform:
        return fit_transform(
            problem.X,
            self.scale,
            weights=problem.weights,
            clip=options.clip,
            pca=options.pca,
            whiten=options.whiten,
            indicators=problem.indicators,
        )

    def make_kernel(self, Z: Array, weights: Array, options: Options) -> Kernel:
        if self.kernel is None:
            assert callable(options.kernel)
            return Kernel("custom", function=options.kernel)
        gamma = 1.0 if self.kernel == "linear" else resolve_gamma(self.gamma, Z, weights)
        return Kernel(self.kernel, gamma, self.degree, float(options.coef0))


def given_setting(problem: Problem, options: Options) -> Setting:
    """What the user asked for, with defaults for the rest."""
    novelty, regress = problem.task == "novelty", problem.task == "regress"
    nu = options.nu or (NOVELTY_NU if novelty else None)
    C = float(options.C or 1.0) if nu is None or regress else None
    epsilon = options.epsilon
    if regress and nu is None and epsilon is None:
        epsilon = EPSILON_SHARE * (1.0 if options.scale == "none" else target_spread(problem)[1])
    return Setting(
        kernel=None if callable(options.kernel) or options.kernel == "precomputed" else options.kernel,
        degree=int(options.degree),
        scale=options.scale or ("robust" if novelty and robust_gains(problem).max() > _LONG_TAIL else "standard"),
        gamma=options.gamma if options.gamma is not None else "quartile" if novelty else "scale",
        penalty=Penalty(C, nu and float(nu), epsilon and float(epsilon)),
    )


def robust_gains(problem: Problem) -> Array:
    """Per feature, how many times a long tail has shrunk the bulk of its values under standard scaling."""
    return np.asarray(fit_transform(problem.X, "robust").factor / fit_transform(problem.X, "standard").factor)


def resolve_gamma(gamma: float | str, Z: Array, weights: Array) -> float:
    """
    auto      1 / features
    scale     1 / (features x the variance of all values)
    variance  1 / (2 x the mean of the features' variances)
    median    1 / the median squared distance between distinct rows
    quartile  1 / the lower quartile of those, which is larger where the rows form clusters
    """
    if not isinstance(gamma, str):
        return float(gamma)
    if gamma == "auto":
        return float(1 / Z.shape[1])
    if gamma in ("median", "quartile"):
        sample = Z[(np.arange(min(len(Z), 300)) * max(len(Z) / 300, 1)).astype(int)]
        distances = squared_distances(sample, sample)[np.triu_indices(len(sample), 1)]
        distinct = distances[distances > 1e-12 * np.quantile(distances, 0.9)] if len(distances) else distances
        spread = np.quantile(distinct, 0.5 if gamma == "median" else 0.25) if len(distinct) else 0.0
    else:
        mean, deviation = mean_and_deviation(Z, weights / weights.sum())
        variance = np.mean(deviation**2)
        spread = 2 * variance if gamma == "variance" else Z.shape[1] * (variance + mean.var())
    return float(1 / spread) if spread > 0 else 1.0


def limits_for(options: Options, progress: Progress, share: float = 1.0) -> Limits:
    deadline = time.monotonic() + share * (options.max_time or math.inf)
    max_iter = None if options.max_iter is None else int(options.max_iter)
    return Limits(options.tol, max_iter, deadline, options.threads, options.cache_mb, progress)
