"""Which small RBF models fit a budget. Sizes come from the code generator's upper bound, so no compiler is needed."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace

from svmkit.codegen.sizes import budget_bound
from svmkit.errors import SvmkitError
from svmkit.fitting.shrinking.examples import count_outputs
from svmkit.kernel import Kernel
from svmkit.model import Model
from svmkit.types import Cpu, Precision

_MOST_VECTORS = 1500  # more would not be trained well within the work that a fit is allowed
_COEFFICIENTS_KEPT = 4  # per vector, where there are many classes
_WORTH_PRUNING = 1.15  # times the vectors that fit unpruned
_UNITS = {"": 1, "k": 2**10, "m": 2**20}


@dataclass(frozen=True)
class Shape:
    precision: Precision
    n_vectors: int
    n_kept: int  # coefficients per vector


def parse_size(size: int | str) -> int:
    """Bytes, from a number or from text such as 4k, 1.5kB or 4096."""
    found = re.fullmatch(r"(\d{1,12}(?:\.\d{1,6})?) ?([km]?)i?b?", str(size).strip().lower())
    if found is None:
        raise SvmkitError(f"--flash {size!s:.40} is not a size: give bytes or kilobytes, such as 4096 or 4k")
    return int(float(found[1]) * _UNITS[found[2]])


def flash_of(model: Model, shape: Shape, cpu: Cpu) -> int:
    """An upper bound for any model of this shape that is shrunk from `model`."""
    return budget_bound(
        replace(model, kernel=Kernel("rbf")),
        shape.precision,
        cpu,
        n_vectors=shape.n_vectors,
        n_scores=count_outputs(model),
        n_coefficients=shape.n_vectors * shape.n_kept,
    )


def largest_shape(model: Model, budget: int, cpu: Cpu, precision: Precision) -> Shape:
    """It has no vectors if not even one fits."""
    n_scores = count_outputs(model)
    # A linear model's vectors say nothing of how many it takes to imitate it.
    counts = range(1, 1 + (_MOST_VECTORS if model.kernel.name == "linear" else min(model.n_vectors, _MOST_VECTORS)))

    def fill(n_kept: int) -> Shape:
        n_vectors = bisect_right(counts, budget, key=lambda n: flash_of(model, Shape(precision, n, n_kept), cpu))
        return Shape(precision, n_vectors, n_kept)

    dense, pruned = fill(n_scores), fill(min(_COEFFICIENTS_KEPT, n_scores))
    return pruned if pruned.n_vectors > _WORTH_PRUNING * dense.n_vectors else dense


def smallest_flash(model: Model, cpu: Cpu, precision: Precision) -> int:
    """What a single vector takes."""
    n_scores = count_outputs(model)
    return min(flash_of(model, Shape(precision, 1, n), cpu) for n in (n_scores, min(_COEFFICIENTS_KEPT, n_scores)))
