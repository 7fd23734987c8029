"""Which small models fit a budget. Costs are the code generator's upper bounds, so no compiler is needed."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace

from svmkit.budget import Budget, Cost
from svmkit.codegen.cost import outline_cost
from svmkit.codegen.plan.outline import Outline, Shape
from svmkit.codegen.plan.rounding import whole_multiples
from svmkit.codegen.plan.stream import StreamPlan
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.model.features import Features
from svmkit.model.transform import Transform
from svmkit.signals.window import Window
from svmkit.targets import CORES
from svmkit.types import Goal, Precision

PRECISIONS: tuple[Precision, ...] = ("int16", "int8", "float")  # by preference, where each holds as many vectors

# Set by trial on parts of the training files of benchmarks/shrinking.py.
_MOST_VECTORS = 1500  # more would not be trained well within the work that a fit is allowed
_COEFFICIENTS_KEPT = 4  # per vector, where there are many classes
_WORTH_PRUNING = 1.15  # times the vectors that fit unpruned
_FEWEST_TO_PROJECT = 8  # features
_MOST_DIMENSIONS = 32
_MOST_BYTE_WEIGHTS = 300  # in a projection; more take four bits each


def plain_transform(model: Model) -> Transform:
    """What a small model starts from. It needs no limits but the user's, and learns any projection anew."""
    old = model.transform
    if old.projection is not None and old.method == "learned" and whole_multiples(old.projection) is not None:
        return Transform("learned", old.mean, old.offset, old.factor)
    if old.projection is None and model.clips_only_the_implausible:
        return replace(old, clip_low=None, clip_high=None)
    return old


def checked_features(features: Features) -> Features:
    """For a small model that rejects. Features in one unit share one range, which saves a table of limits."""
    return features.pooled() if features.in_one_unit else features


@dataclass(frozen=True)
class Capacity:
    """What is known of a small model before its shape is chosen."""

    outline: Outline
    window: Window | None
    most_vectors: int = _MOST_VECTORS

    @classmethod
    def of(cls, model: Model) -> "Capacity":
        transform = plain_transform(model)
        outline = Outline.of_task(model.task, model.n_features, model.n_classes)
        outline = replace(
            outline.with_extras_of(model, checked_features(model.features)),
            dimensions=transform.n_outputs,
            projects=transform.projection is not None,
            clips=transform.clip_low is not None,
            shared=model.features.in_one_unit,
        )
        # A linear model's vectors say nothing of how many it takes to imitate it.
        linear = model.kernel.name == "linear"
        return cls(outline, model.window, _MOST_VECTORS if linear else min(model.n_vectors, _MOST_VECTORS))

    def cost(self, shape: Shape, budget: Budget) -> Cost:
        """Whether its terms need rounding is known only once it is fitted."""
        outline = self.outline.in_shape(shape)
        forms = [outline]
        if outline.rounds:
            forms.append(replace(outline, rounds=False))
        costs = [vars(outline_cost(form, self.window, budget.cpu)).values() for form in forms]
        return Cost(*map(max, zip(*costs, strict=True)))

    def largest(self, budget: Budget, precision: Precision, dimensions: int = 0) -> Shape:
        """It has no vectors if not even one fits."""
        n_scores, bits = self.outline.n_scores, self._mixing_bits(dimensions)

        def fill(n_kept: int, goal: Goal) -> Shape:
            shape = Shape(precision, 0, n_kept, goal, dimensions, bits)
            n_vectors = bisect_right(
                range(1, self.most_vectors + 1),
                1.0,
                key=lambda count: budget.share(self.cost(replace(shape, n_vectors=count), budget)),
            )
            return replace(shape, n_vectors=n_vectors)

        dense, pruned = (
            max((fill(n_kept, goal) for goal in _goals(budget, precision)), key=lambda shape: shape.n_vectors)
            for n_kept in (n_scores, min(_COEFFICIENTS_KEPT, n_scores))
        )
        return pruned if pruned.n_vectors > _WORTH_PRUNING * dense.n_vectors else dense

    def projected(self, budget: Budget) -> Shape | None:
        """The widest projection that leaves room for enough vectors. More dimensions need many more of them."""
        most = min(self.outline.n_features, _MOST_DIMENSIONS) * self._may_project
        for dimensions in range(most - most % 2, 0, -2):
            enough = min(max(2.5 * dimensions, dimensions**2 / 4.5), self.most_vectors) if dimensions > 2 else 1
            if (shape := self.largest(budget, "int8", dimensions)).n_vectors >= enough:
                return shape
        return None

    def least_costs(self, budget: Budget) -> list[Cost]:
        """Of a linear model, and of a single vector in each form."""
        n_scores = self.outline.n_scores
        shapes = [Shape("int16"), Shape("float")] * (not self.outline.overrules)
        for n_kept in {n_scores, min(_COEFFICIENTS_KEPT, n_scores)}:
            shapes += [Shape(own, 1, n_kept, goal) for own in PRECISIONS for goal in _goals(budget, own)]
            shapes += [
                Shape("int8", 1, n_kept, goal, 2, self._mixing_bits(2))
                for goal in _goals(budget, "int8")
                if self._may_project
            ]
        return [self.cost(shape, budget) for shape in shapes]

    def check(self, budget: Budget, others: Iterable[Cost] = ()) -> None:
        """Refuse a budget that nothing fits, with the nearest one that something does."""
        least = min([*self.least_costs(budget), *others], key=budget.share)
        if budget.allows(least):
            return
        chip, remedies = CORES[budget.cpu], []
        if not chip.flash or (least.most_flash <= chip.flash and least.ram <= chip.ram):
            remedies.append(f"the smallest budget that works is {budget.wanted_by(least)}")
        if self.window is not None and least.ram > budget.ram:
            state = StreamPlan(self.window).state_bytes
            remedies.append(f"a stream's state takes {state:,} bytes, so give a longer --hop or a shorter --window")
        if not remedies or self.window is not None:
            remedies.append(f"use fewer {'--features or axes' if self.window else 'columns'}, or a larger --cpu")
        raise SvmkitError(f"no model of {self.outline.n_features} features fits {budget}: {'; or '.join(remedies)}")

    def _mixing_bits(self, dimensions: int) -> int:
        return 0 if not dimensions else 8 if self.outline.n_features * dimensions <= _MOST_BYTE_WEIGHTS else 4

    @property
    def _may_project(self) -> bool:
        """Never for novelty, which must notice a change in any direction."""
        outline = self.outline
        return outline.n_features >= _FEWEST_TO_PROJECT and not (outline.novelty or outline.projects or outline.clips)


def _goals(budget: Budget, precision: Precision) -> list[Goal]:
    return ["size", "time"] if budget.cycles < math.inf and precision != "float" else ["size"]
