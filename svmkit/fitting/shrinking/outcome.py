"""What shrinking gave, and how that is put in words."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from svmkit.budget import Cost
from svmkit.model import Model
from svmkit.text import counted, number, percent
from svmkit.types import Cpu, Precision

# `agreement` is with the full model, and stands in where there are no labels. For values it is `rms_difference`.
Metric = Literal["accuracy", "balanced_accuracy", "rmse", "agreement", "rms_difference"]

_AGAINST_LABELS = "accuracy", "balanced_accuracy", "rmse"
_METRIC_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "rmse": "RMSE",
    "agreement": "agreement with the full model",
    "rms_difference": "RMS difference from the full model",
}


@dataclass(frozen=True)
class Figures:
    kernel: str
    n_vectors: int
    precision: Precision
    flash: int | None  # this, the RAM and the cycles are upper bounds; None for a model that cannot be exported
    score: float
    ram: int | None = None
    cycles: int | None = None
    dimensions: int | None = None  # of a projection

    @classmethod
    def of(cls, model: Model, precision: Precision, cost: Cost | None, score: float) -> "Figures":
        projects = model.transform.projection is not None and model.kernel.name != "linear"
        dimensions = model.transform.n_outputs if projects else None
        figures = cls(model.kernel.name, model.n_vectors, precision, None, score, dimensions=dimensions)
        return replace(figures, flash=cost.most_flash, ram=cost.ram, cycles=cost.cycles) if cost else figures


@dataclass(frozen=True)
class ClassLoss:
    label: str
    n_rows: int
    before: float  # its recall
    after: float


@dataclass(frozen=True)
class Shrunk:
    model: Model
    changed: bool  # False if the full model was kept
    cpu: Cpu
    metric: Metric
    rows: Literal["held-out", "test", "given"]  # what the scores were measured on
    n_rows: int
    trained_on_rows: bool  # the full model is known to have been trained on some of them
    by_twin: bool  # so a copy that was trained without them stood in for it
    before: Figures
    after: Figures  # its score is the header's
    curve: tuple[Figures, ...] = ()
    worst_class: ClassLoss | None = None

    def summary(self) -> dict[str, Any]:
        """Ready for JSON."""
        figures = {"before": asdict(self.before), "after": asdict(self.after), "curve": list(map(asdict, self.curve))}
        worst = {"worst_class": self.worst_class and asdict(self.worst_class)}
        return {name: value for name, value in vars(self).items() if name != "model"} | figures | worst

    def lines(self) -> list[str]:
        before, after = self.before, self.after
        if self.changed:
            lines = [f"Shrunk for {self.cpu}, from {_describe(before)}", f"  to {_describe(after)}"]
        else:
            lines = [f"Kept the model as it is, for {self.cpu}: {_describe(after)}"]
        change = f"{self.show(before.score)} before, {self.show(after.score)} after"
        scores = change if self.metric in _AGAINST_LABELS else self.show(after.score)
        lines += [f"On {self.source}:", f"  {self.metric_name} {scores}"]
        if worst := self.worst_class:
            recall = f"recall {percent(worst.before)} before, {percent(worst.after)} after"
            lines.append(f"  class {worst.label} loses most: {recall}, on {counted(worst.n_rows, 'row')}")
        elif self.metric == "balanced_accuracy":
            lines.append("  no class loses any of these rows")
        return lines + self.cautions()

    def cautions(self) -> list[str]:
        if self.by_twin:
            return ["The full model was trained on these rows, so its figure is from a copy trained without them."]
        return [
            "The full model was trained on these rows, which flatters it, and a small model a little too. "
            "For a fair comparison, give rows that it never saw with --test."
        ] * self.flattered

    @property
    def flattered(self) -> bool:
        return self.trained_on_rows and not self.by_twin and self.metric in _AGAINST_LABELS

    @property
    def metric_name(self) -> str:
        return _METRIC_NAMES[self.metric]

    @property
    def source(self) -> str:
        rows = counted(self.n_rows, "test row" if self.rows == "test" else "row")
        if self.model.task == "novelty":
            rows += " (half of them made up, around the boundary)"
        return rows + (" that the shrinking did not fit to" if self.rows == "held-out" else "")

    def show(self, score: float) -> str:
        return number(score) if self.model.task == "regress" else percent(score)


def _describe(figures: Figures) -> str:
    what = "a linear model" if figures.kernel == "linear" else counted(figures.n_vectors, f"{figures.kernel} vector")
    what += f" of {figures.dimensions} dimensions" * (figures.dimensions is not None)
    return what if figures.flash is None else f"{what} in {figures.precision}, at most {figures.flash:,} bytes"
