"""What a model holds, which is all that its file does."""

from dataclasses import dataclass, field
from typing import Literal

from svmkit.alphas import Alphas
from svmkit.kernel import Kernel
from svmkit.model.adaptation import Adaptation
from svmkit.model.categories import Categories
from svmkit.model.decision import Calibration
from svmkit.model.features import Features
from svmkit.model.schema import Layout
from svmkit.model.transform import Transform
from svmkit.signals.alarm import Alarm
from svmkit.signals.events import Detector
from svmkit.signals.window import Window
from svmkit.types import Array, Cpu, Goal, Precision, Rule, Task


@dataclass(frozen=True)
class Record:
    """How the model came to be. The solver's figures are None for a model that it did not produce."""

    origin: Literal["trained", "shrunk", "imported"]
    n_rows: int = 0
    formulation: str | None = None  # c-svc, nu-svc, epsilon-svr, nu-svr or one-class
    C: float | None = None
    nu: float | None = None
    epsilon: float | None = None
    tol: float | None = None
    class_weights: tuple[float, ...] = ()  # empty if all are 1
    iterations: tuple[int, ...] = ()  # per sub-problem
    gap: float | None = None  # the worst violation of the optimality conditions that is left
    objective: float | None = None  # the dual, in LIBSVM's sign, summed over sub-problems
    converged: bool = True


@dataclass(frozen=True, eq=False)
class Parts:
    task: Task
    rule: Rule
    features: Features
    transform: Transform
    kernel: Kernel
    vectors: Array  # vectors x transformed features
    alphas: Alphas
    intercepts: Array
    classes: Array  # the labels in the type that training gave them; empty for regression
    class_names: tuple[str, ...]  # the labels as the training file spelled them
    record: Record
    layout: Layout = field(default_factory=Layout)
    positive: str | None = None  # as in `Schema`
    source_rows: Array | None = None  # each vector's training row, from 0; None for freely placed vectors
    vector_labels: Array | None = None  # each vector's class index, or its target
    check_rows: Array | None = None  # a few raw rows, for self-tests and for checking an export
    window: Window | None = None  # set if the features are computed from windows of raw samples
    check_windows: Array | None = None  # a few of those windows
    calibration: Calibration | None = None
    detector: Detector | None = None  # set if it finds events in a stream
    alarm: Alarm | None = None
    adaptation: Adaptation | None = None
    reject: float | None = None  # set if one class is `unknown`: the share of known rows that should get it
    precision: Precision | None = None  # what a shrunk model was sized for
    cpu: Cpu | None = None
    mhz: float | None = None
    goal: Goal | None = None  # where a budget calls for another than the usual one

    @property
    def n_features(self) -> int:
        return len(self.features.names)

    @property
    def categories(self) -> Categories | None:
        return self.layout.categories

    @property
    def input_names(self) -> tuple[str, ...]:
        """What a caller gives in one row, where a categorical input stands for several features."""
        return self.features.names if self.categories is None else self.categories.names

    @property
    def n_vectors(self) -> int:
        return len(self.vectors)

    @property
    def n_scores(self) -> int:
        return len(self.intercepts)

    @property
    def n_classes(self) -> int:
        return len(self.class_names)

    @property
    def unknown(self) -> int | None:
        """The index of that class: the last, or the last before a stream's background."""
        return None if self.reject is None else self.n_classes - 1 - (self.detector is not None)
