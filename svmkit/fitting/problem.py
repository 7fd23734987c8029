"""What is to be learnt: a dataset with labels as class indices and unused rows left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from svmkit.arrays import FARTHEST, all_finite, as_numbers
from svmkit.data.dataset import Dataset
from svmkit.data.limits import MAX_CLASSES
from svmkit.errors import SvmkitError
from svmkit.fitting.options import Options
from svmkit.fitting.splits import Splitter
from svmkit.model.labels import NOVELTY_CLASSES, LabelIndex
from svmkit.model.transform import fit_transform
from svmkit.types import Array, Task
from svmkit.wild import wild_cells, with_medians


class Wild(NamedTuple):
    name: str
    value: float


@dataclass(frozen=True, eq=False)
class Problem:
    task: Task
    feature_names: tuple[str, ...]
    X: Array
    y: Array  # class indices, or targets; zeros for novelty
    weights: Array
    groups: Array | None
    origins: Array  # each row's position in what the user gave
    classes: Array
    class_weights: Array | None = None  # the user's own, per class
    positive: Any = None  # the label that means the first class, where every other label means the second
    wild: tuple[Wild, ...] = ()  # the values that were set aside
    indicators: Array | None = None  # per feature: whether it stands for a category's value

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def labels(self) -> Array | None:
        """`y` as a model would predict it."""
        return None if self.task == "novelty" else self.classes[self.y] if self.task == "classify" else self.y

    def splitter(self, seed: int) -> Splitter:
        return Splitter.of(self.task, self.X, self.y, self.groups, seed)

    def take(self, rows: Array) -> "Problem":
        groups = None if self.groups is None else self.groups[rows]
        return replace(
            self, X=self.X[rows], y=self.y[rows], weights=self.weights[rows], groups=groups, origins=self.origins[rows]
        )

    @property
    def class_totals(self) -> Array:
        return np.bincount(self.y, self.weights, self.n_classes)

    def class_factors(self, options: Options) -> Array:
        """Each class's weight, with `balanced` worked out on these rows."""
        if options.class_weight == "balanced":
            totals = self.class_totals
            return np.asarray(totals.sum() / (self.n_classes * np.where(totals > 0, totals, np.inf)))
        return np.ones(self.n_classes) if self.class_weights is None else self.class_weights


def make_problem(data: Dataset, options: Options) -> Problem:
    X, y, task = data.X, data.y, data.task
    options.check_for(task)
    if y is None and (task != "novelty" or options.normal is not None):
        raise SvmkitError("there are no labels: name their column with --label, or use --task novelty without --normal")
    if not all_finite(X) and (huge := np.abs(X) > FARTHEST).any():
        row, column = np.argwhere(huge)[0]
        raise SvmkitError(
            f"row {row + 1}, feature {column + 1} is {X[row, column]:g}: leave the row out, or use NaN for a gap"
        )
    weights, everything = np.ones(len(X)) if data.weights is None else data.weights, np.arange(len(X))
    problem = Problem(task, data.feature_names, X, 0 * everything, weights, data.groups, everything, np.array([]))
    if (categories := data.layout.categories) is not None:
        if options.adapt or options.alarm not in (None, "none"):
            raise SvmkitError("--adapt and --alarm take readings only: leave out the categorical columns with --ignore")
        problem = replace(problem, indicators=categories.indicators)
    if task == "regress":
        problem = replace(problem, y=as_numbers(y, "the target"))
        if not all_finite(problem.y):
            raise SvmkitError("the target holds NaN or infinity: leave those rows out")
    elif task == "novelty":
        problem = replace(problem, classes=np.array(NOVELTY_CLASSES))
        if options.normal is not None and y is not None:
            labels, indices = distinct_labels(y)
            normal = _index(labels, data).require(options.normal, "--normal")
            problem = replace(problem, weights=weights * (indices == normal), positive=labels[normal])
    elif y is not None:
        problem = _with_classes(problem, data, y, options)
    if not problem.weights.any():
        raise SvmkitError("every row that is left has weight 0: check the weights")
    if not problem.weights.all():
        problem = problem.take(np.flatnonzero(problem.weights))
    raw = problem
    if options.tames:
        problem = _tamed(problem)
    if options.drop_outliers is not None:
        problem = _without_outliers(problem, raw.X[np.isin(raw.origins, problem.origins)], options.drop_outliers)
    return _with_present_classes(problem) if task == "classify" else problem


def too_many_classes(count: int) -> SvmkitError:
    return SvmkitError(
        f"there are {count:,} distinct labels, too many for classes: check --label, or use --task regress"
    )


def distinct_labels(y: Array) -> tuple[Array, Array]:
    """The labels in order, numbers by value even where they are text, and each row's position among them."""
    try:
        # Sorting a sample and looking every row up is several times faster than sorting every row.
        labels = np.unique(y[:: len(y) // 256 + 1])
        indices = np.searchsorted(labels, y)
        if (unseen := labels[np.minimum(indices, len(labels) - 1)] != y).any():
            labels = np.union1d(labels, y[unseen])
            indices = np.searchsorted(labels, y)
        if (labels != labels).any() or any(label is None for label in labels[:MAX_CLASSES]):
            raise TypeError
    except TypeError:
        raise SvmkitError(
            "y has missing labels, or labels of mixed types: leave those rows out, or convert y"
        ) from None
    if labels.dtype.kind in "UOT" and len(labels) <= MAX_CLASSES:
        try:
            order = np.argsort([float(label) for label in labels], kind="stable")
        except (TypeError, ValueError):
            return labels, indices
        return labels[order], np.argsort(order)[indices]
    return labels, indices


def _index(labels: Array, data: Dataset) -> LabelIndex:
    return LabelIndex(labels, [data.spellings.get(label, label) for label in labels.tolist()] if data.spellings else ())


def rows_labelled(data: Dataset, wanted: Sequence[Any], option: str) -> Array:
    """Per row: it is of one of the classes that an option names."""
    assert data.y is not None
    labels, indices = distinct_labels(data.y)
    index = _index(labels, data)
    return np.isin(indices, [index.require(label, option) for label in wanted])


def _with_classes(problem: Problem, data: Dataset, y: Array, options: Options) -> Problem:
    labels, indices = distinct_labels(y)
    weights, positive = problem.weights, None
    if options.classes is not None:
        kept = [_index(labels, data).require(label, "--classes") for label in options.classes]
        if len(set(kept)) < max(len(kept), 2):
            raise SvmkitError("--classes must name two or more classes, each once")
        new_index = np.full(len(labels), -1)
        new_index[kept] = np.arange(len(kept))
        weights = weights * (new_index[indices] >= 0)
        labels, indices = labels[kept], np.maximum(new_index[indices], 0)
    if options.positive is not None:
        first = _index(labels, data).require(options.positive, "--positive")
        positive, indices = labels[first], (indices != first).astype(np.intp)
        if len(labels) == 2:
            labels = labels[[first, 1 - first]]
        else:
            rest = "other" if str(positive) == "rest" else "rest"
            labels = np.array([labels.tolist()[first], rest], None if labels.dtype.kind == "U" else object)
    if len(labels) > MAX_CLASSES:
        raise too_many_classes(len(labels))
    class_weights = None
    if isinstance(options.class_weight, Mapping):
        class_weights, index = np.ones(len(labels)), _index(labels, data)
        for label, weight in options.class_weight.items():
            class_weights[index.require(label, "--class-weight")] = as_numbers(weight, "--class-weight")
        if not (np.isfinite(class_weights).all() and class_weights.min() >= 0):
            raise SvmkitError("--class-weight takes finite weights that are not negative")
        weights = weights * (class_weights[indices] > 0)
    return replace(problem, y=indices, weights=weights, classes=labels, class_weights=class_weights, positive=positive)


def _with_present_classes(problem: Problem) -> Problem:
    """A class with no rows left is gone everywhere."""
    present = np.bincount(problem.y, minlength=problem.n_classes) > 0
    if present.sum() < 2:
        raise SvmkitError(
            f"there is only one class, {problem.classes[present][0]!s}: check --label, "
            "or use --task novelty to learn what is normal"
        )
    if present.all():
        return problem
    class_weights = None if problem.class_weights is None else problem.class_weights[present]
    y = (np.cumsum(present) - 1)[problem.y]
    return replace(problem, y=y, classes=problem.classes[present], class_weights=class_weights)


def _tamed(problem: Problem) -> Problem:
    """A wild reading takes its feature's median, and a row with a wild target is left out."""
    wild = []
    if problem.task == "regress" and len(bad := wild_cells(problem.y[:, None])[0]):
        wild += [Wild("the target", float(problem.y[row])) for row in bad]
        problem = problem.take(np.delete(np.arange(len(problem.y)), bad))
    X, cells = problem.X, wild_cells(problem.X, problem.y if problem.task == "classify" else None)
    wild += [Wild(problem.feature_names[c], float(X[r, c])) for r, c in zip(*cells, strict=True)]
    return replace(problem, X=with_medians(X, *cells), wild=tuple(wild))


def _without_outliers(problem: Problem, raw: Array, sigma: float) -> Problem:
    deviations = fit_transform(problem.X, "standard", weights=problem.weights, indicators=problem.indicators).apply(raw)
    kept = np.flatnonzero((np.abs(deviations) <= sigma).all(axis=1))
    if not len(kept):
        raise SvmkitError(f"--drop-outliers {sigma:g} would drop every row: use a larger value, such as 4")
    if problem.task == "classify" and len(lost := np.setdiff1d(problem.y, problem.y[kept])):
        raise SvmkitError(
            f"--drop-outliers {sigma:g} would drop every row of class {problem.classes[lost[0]]!s}: use a larger value"
        )
    return problem.take(kept)
