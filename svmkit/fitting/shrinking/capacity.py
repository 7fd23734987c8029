"""Which small RBF models fit a budget. Sizes come from the code generator's upper bound, so no compiler is needed."""

from bisect import bisect_right
from dataclasses import dataclass, replace

from svmkit.codegen.cost import outline_cost
from svmkit.codegen.plan.outline import Outline
from svmkit.fitting.shrinking.examples import count_outputs
from svmkit.model import Model
from svmkit.types import Cpu, Precision

# Set by trial on the tables of benchmarks/shrinking.py.
_MOST_VECTORS = 1500  # more would not be trained well within the work that a fit is allowed
_COEFFICIENTS_KEPT = 4  # per vector, where there are many classes
_WORTH_PRUNING = 1.15  # times the vectors that fit unpruned


@dataclass(frozen=True)
class Capacity:
    precision: Precision
    n_vectors: int
    n_kept: int  # coefficients per vector


def without_needless_clipping(model: Model) -> Model:
    """Neither small form needs the limits that a polynomial or sigmoid is given, and they cost flash."""
    if model.transform.projection is not None or not model.clips_only_the_implausible:
        return model
    return replace(model, transform=replace(model.transform, clip_low=None, clip_high=None))


def flash_of(model: Model, capacity: Capacity, cpu: Cpu) -> int:
    """An upper bound for any model of this capacity that is shrunk from `model`."""
    outline = Outline.of_small_rbf(
        without_needless_clipping(model), capacity.precision, capacity.n_vectors, capacity.n_kept
    )
    return outline_cost(outline, model.window, cpu).most_flash


def largest_capacity(model: Model, budget: int, cpu: Cpu, precision: Precision) -> Capacity:
    """It has no vectors if not even one fits."""
    n_scores = count_outputs(model)
    # A linear model's vectors say nothing of how many it takes to imitate it.
    counts = range(1, 1 + (_MOST_VECTORS if model.kernel.name == "linear" else min(model.n_vectors, _MOST_VECTORS)))

    def fill(n_kept: int) -> Capacity:
        n_vectors = bisect_right(counts, budget, key=lambda n: flash_of(model, Capacity(precision, n, n_kept), cpu))
        return Capacity(precision, n_vectors, n_kept)

    dense, pruned = fill(n_scores), fill(min(_COEFFICIENTS_KEPT, n_scores))
    return pruned if pruned.n_vectors > _WORTH_PRUNING * dense.n_vectors else dense


def smallest_flash(model: Model, cpu: Cpu, precision: Precision) -> int:
    """What a single vector takes."""
    n_scores = count_outputs(model)
    return min(flash_of(model, Capacity(precision, 1, n), cpu) for n in (n_scores, min(_COEFFICIENTS_KEPT, n_scores)))
