"""The flash and RAM that `_predict` takes when GCC links it at -Os, worked out with no compiler."""

from dataclasses import dataclass

from svmkit.codegen.code_sizes import CPUS as CPUS
from svmkit.codegen.code_sizes import Shape, code_bytes, most_code_bytes, stack_bytes
from svmkit.codegen.fixed import FixedPlan
from svmkit.codegen.integers import exp2_table
from svmkit.codegen.plan import Plan, make_plan
from svmkit.codegen.tables import coefficient_bytes, prediction_tables
from svmkit.codegen.terms import is_compact
from svmkit.codegen.window import window_flash
from svmkit.model import Model
from svmkit.types import Cpu, Precision, Rule

_CHIPS: dict[Cpu, tuple[int, int]] = {"atmega328p": (32768, 2048), "atmega2560": (262144, 8192)}  # flash and RAM
_LONGEST_UNROLLED = 64


@dataclass(frozen=True)
class Size:
    flash: int  # code, tables and library routines
    ram: int  # all of it stack
    tables: int
    fits: bool  # False only for a chip, such as an ATmega, that is too small


def unrolling(plan: Plan) -> int:
    """How many turns of the dot product's loop the header asks the compiler to write out."""
    if plan.kernel is None or is_compact(plan.model) or (isinstance(plan, FixedPlan) and plan.wide):
        return 1
    dimensions = plan.model.transform.n_outputs
    return dimensions if dimensions <= _LONGEST_UNROLLED else 16


def estimate(plan: Plan, cpu: Cpu) -> Size:
    shape, tables = shape_of(plan)
    flash, ram = tables + code_bytes(shape, cpu), stack_bytes(shape, cpu)
    most_flash, most_ram = _CHIPS.get(cpu, (flash, ram))
    return Size(flash, ram, tables, flash <= most_flash and ram <= most_ram)


def flash_bound(plan: Plan, cpu: Cpu) -> int:
    """No less than the flash that this plan takes."""
    shape, tables = shape_of(plan)
    return tables + most_code_bytes(shape, cpu) + window_flash(plan.model.window, cpu)


def budget_bound(
    model: Model,
    precision: Precision,
    cpu: Cpu,
    *,
    n_vectors: int,
    n_scores: int,
    n_coefficients: int | None = None,
) -> int:
    """`flash_bound` for any shrunk model of these sizes that has `model`'s task, kernel, features and transform."""
    kind, transform = model.kernel.name, model.transform
    if kind == "linear":
        return flash_bound(make_plan(model, precision), cpu)
    fixed = precision != "float"
    wide, projects = fixed and kind != "rbf", transform.projection is not None
    n_features, dimensions = model.n_features, transform.n_outputs
    size = 4 if wide or not fixed else 2
    full, sparse = coefficient_bytes(n_vectors, n_scores, n_coefficients or n_vectors * n_scores, size)
    element = {"float": 4, "int16": 2, "int8": 1}[precision]
    fills, clips = bool(model.features.had_gaps.any()), transform.clip_low is not None
    tables = (
        n_vectors * (dimensions * element + (8 if wide else 4))
        + min(full, sparse)
        + n_scores * (8 if wide and kind == "poly" else 4)
        + n_features * (4 + fixed + 4 * fills + 8 * clips)
        + n_features * (dimensions if projects else 1) * (2 if fixed and not wide else 4)
        + fixed * (8 * dimensions if wide else (2 + element) * dimensions + 2 * len(exp2_table(5)))
    )
    rule: Rule = "value" if model.rule == "value" else "sign" if n_scores == 1 else "argmax"
    shape = Shape(
        precision, kind, rule, n_features, dimensions, n_scores, model.n_classes, wide=wide,
        long_sums=wide and kind == "poly", sparse=sparse < full, projects=projects, fills=fills, clips=clips,
        novelty=model.task == "novelty",
    )  # fmt: skip
    return tables + most_code_bytes(shape, cpu) + window_flash(model.window, cpu)


def shape_of(plan: Plan) -> tuple[Shape, int]:
    """What decides the size of the code, and the bytes in the tables."""
    model, tables = plan.model, {table.name: table for table in prediction_tables(plan)}
    shape = Shape(
        plan.precision,
        "linear" if plan.kernel is None else model.kernel.name,
        model.rule,
        model.n_features,
        model.transform.n_outputs,
        model.n_scores,
        model.n_classes,
        wide=isinstance(plan, FixedPlan) and plan.wide,
        long_sums=isinstance(plan, FixedPlan) and plan.sums.bits == 64,
        sparse="count" in tables,
        lazy="classes" in tables,
        outliers="outlier" in tables,
        projects=plan.kernel is not None and plan.kernel.scales.ndim == 2,
        fills="fill" in tables,
        clips="clip_low" in tables,
        novelty=model.task == "novelty",
        direct="centre" not in tables,
        unrolling=unrolling(plan),
        pages=sum(len(table.pages()) - 1 for table in tables.values()),
    )
    return shape, sum(table.values.nbytes for table in tables.values())
