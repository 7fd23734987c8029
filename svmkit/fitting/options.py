"""What can be asked of training. The command line's options are these, under the same names."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

from svmkit.budget import Budget
from svmkit.errors import SvmkitError
from svmkit.model.consistency import MAX_DEGREE
from svmkit.signals.alarm import Alarm
from svmkit.types import Array, Cpu, KernelName, Scale, Task

GAMMA_RULES = ("scale", "auto", "variance", "median", "quartile")


@dataclass(frozen=True, kw_only=True)
class Options:
    task: Task | None = None
    kernel: KernelName | Literal["precomputed"] | Callable[[Array, Array], Array] = "rbf"
    C: float | None = None
    gamma: float | str | None = None
    degree: int = 3
    coef0: float = 0.0
    nu: float | None = None
    epsilon: float | None = None

    scale: Scale | None = None
    clip: float | None = None
    pca: int | None = None
    whiten: bool = False
    drop_outliers: float | None = None
    keep_wild: bool = False

    multiclass: Literal["ovo", "ovr"] = "ovo"
    class_weight: Literal["balanced", "none"] | Mapping[Any, float] | None = None
    classes: Sequence[Any] | None = None
    positive: Any = None
    normal: Any = None
    probability: bool = False
    reject: float | None = None
    false_alarm: float | None = None
    adapt: bool = False
    alarm: str | None = None
    false_events: float | None = None

    flash: int | str | None = None
    ram: int | str | None = None
    time: str | None = None
    cpu: Cpu | None = None
    mhz: float | None = None

    tol: float = 1e-3
    max_iter: int | None = None
    max_time: float | None = None
    threads: int | None = None
    cache_mb: float = 1024.0
    seed: int = 0

    def __post_init__(self) -> None:
        self._choice("task", None, *get_args(Task))
        self._choice("scale", None, *get_args(Scale))
        self._choice("multiclass", "ovo", "ovr")
        if not callable(self.kernel):
            self._choice("kernel", *get_args(KernelName), "precomputed")
        if isinstance(self.gamma, str):
            self._choice("gamma", *GAMMA_RULES, also="a number, ")
        elif self.gamma is not None:
            self._number("gamma", "0 or more", lambda x: 0 <= x < math.inf)
        if not isinstance(self.class_weight, Mapping):
            self._choice("class_weight", None, "balanced", "none", also="a weight for each class, or ")
        for name in ("C", "max_time"):
            self._number(name, "above 0", lambda x: x > 0)
        for name in ("false_events", "tol", "cache_mb", "clip", "drop_outliers"):
            self._number(name, "above 0", lambda x: 0 < x < math.inf)
        for name in ("pca", "threads"):
            self._number(name, "a whole number, 1 or more", lambda x: x >= 1 and isinstance(x, Integral))
        for name in ("max_iter", "seed"):
            self._number(name, "a whole number, 0 or more", lambda x: 0 <= x < 2**63 and x == int(x))
        self._number("degree", f"a whole number up to {MAX_DEGREE}", lambda x: 0 <= x <= MAX_DEGREE and x == int(x))
        self._number("coef0", "finite", math.isfinite)
        self._number("epsilon", "0 or more", lambda x: 0 <= x < math.inf)
        self._number("nu", "above 0 and at most 1", lambda x: 0 < x <= 1)
        for name in ("false_alarm", "reject"):
            self._number(name, "a rate between 0 and 1, such as 0.01", lambda x: 0 < x < 1)
        Alarm.of(self.alarm, None)
        shaping = [
            *filter(self.has, ("C", "gamma", "nu", "scale", "clip", "pca")),
            *["kernel"] * (self.kernel != "rbf"),
        ]
        if self.adapt and shaping:
            raise SvmkitError(f"--adapt gives a round boundary, which {flag(shaping[0])} cannot shape: leave one out")
        if self.kernel == "precomputed" and (self.reject or self.alarm):
            raise SvmkitError("--reject and --alarm need a row's features, which a precomputed kernel lacks")
        if self.whiten and self.pca is None:
            raise SvmkitError("--whiten has no effect without --pca: give both, or neither")
        shrinks = self.budget.is_limited
        if self.nu is not None and self.epsilon is not None:
            raise SvmkitError("--nu finds epsilon by itself: give --nu or --epsilon, not both")
        if self.kernel == "precomputed" and (
            self.scale not in (None, "none") or self.clip or self.pca or self.drop_outliers or shrinks
        ):
            raise SvmkitError(
                "a precomputed kernel has no features to scale, clip, project, filter or shrink: leave those out"
            )

    @property
    def budget(self) -> Budget:
        return Budget.of(self.cpu, self.flash, self.ram, self.time, self.mhz)

    @property
    def tames(self) -> bool:
        """Unscaled rows go to the solver just as they are, as they would to LIBSVM."""
        return not self.keep_wild and self.scale != "none"

    def check_for(self, task: Task) -> None:
        """Refuse what this task would silently ignore."""
        only_for = {
            "classify": ("class_weight", "classes", "positive", "probability", "reject"),
            "regress": ("epsilon",),
            "novelty": ("normal", "false_alarm", "adapt", "alarm"),
        }
        for other, names in only_for.items():
            for name in names:
                if other != task and self.has(name):
                    raise SvmkitError(f"{flag(name)} is for --task {other}, but the task is {task}: change one of them")

    def has(self, name: str) -> bool:
        return getattr(self, name) is not None and (name in ("positive", "normal") or getattr(self, name) is not False)

    def _choice(self, name: str, *choices: str | None, also: str = "") -> None:
        if getattr(self, name) not in choices:
            listed = ", ".join(filter(None, choices))
            raise SvmkitError(f"{flag(name)} must be {also}{listed}; not {getattr(self, name)!r}")

    def _number(self, name: str, rule: str, allowed: Callable[[Any], bool]) -> None:
        value = getattr(self, name)
        if value is not None and not (isinstance(value, Real) and allowed(value)):
            raise SvmkitError(f"{flag(name)} must be {rule}, not {value!r}")


def flag(name: str) -> str:
    return "-C" if name == "C" else "--" + name.replace("_", "-")


def as_flags(options: Mapping[str, Any]) -> str:
    """Options as they would be typed."""
    return " ".join(
        f"{flag(name)} {value if isinstance(value, str) else f'{value:.12g}'}" for name, value in options.items()
    )
