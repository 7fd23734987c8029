"""Every choice that shapes a header's code. The tables, the cost and the templates all follow from it."""

from dataclasses import dataclass, replace

import numpy as np

from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.fixed import table_bits_for
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.integers import narrowest_type
from svmkit.model import Model
from svmkit.model.decision import count_scores, rule_for
from svmkit.model.features import Features
from svmkit.types import Goal, Precision, Rule, Task

AVR_ARRAY_BYTES = 32767  # the compiler's limit on one object
_LONGEST_UNROLLED, _UNROLLED_TURNS = 64, 32  # a longer dot product is written out this many turns at a time
_UNROUNDED_TERMS = 2**31 // (127 * 65535)  # so many products of a byte and a kernel value add up with no shift
_SUMS_IN_REGISTERS = 3  # for so few scores, adding a zero is quicker than skipping it


@dataclass(frozen=True)
class Shape:
    """The sizes of a small RBF model, or with no vectors, of a linear one."""

    precision: Precision
    n_vectors: int = 0
    n_kept: int = 0  # coefficients per vector
    goal: Goal = "size"
    dimensions: int = 0  # of a projection that it learns, if any
    mixing_bits: int = 0


@dataclass(frozen=True)
class Outline:
    precision: Precision
    kind: str  # the kernel's name, or `linear` for any model that needs no kernel
    rule: Rule
    n_features: int
    dimensions: int
    n_scores: int
    n_classes: int
    novelty: bool
    clips: bool
    n_inputs: int = 0  # if some are categorical, and so fewer than the features
    n_categorical: int = 0
    detects: bool = False
    alarm_span: int = 0  # the verdicts that its alarm remembers, if it has one
    adapts: bool = False
    rejects: bool = False
    range_bytes: int = 0  # at most, of the limits that a model which rejects checks every row against
    fills: bool = False  # the training mean, which stands in for NaN, is not the centre, so it needs a table
    rescales: bool = False  # a linear fixed-point model, which follows a reading beyond its steps by coarsening them
    projects: bool = False
    mixing_bits: int = 0  # of each weight in a projection of small whole numbers
    shared: bool = False  # its features have one step and one centre
    degree: int = 0  # of a polynomial
    n_vectors: int = 0
    n_coefficients: int = 0  # that are not 0
    n_outliers: int = 0
    sparse: bool = False  # the coefficients are stored without their zeros
    lazy: bool = False
    wide: bool = False
    precise: bool = False
    in_bytes: bool = False  # the coefficients
    rounds: bool = False  # each term is shifted before it is added
    long_sums: bool = False
    direct: bool = False  # a linear float model that takes the readings as they are
    differences: bool = False  # a float RBF that adds squared differences, and so has no offsets
    hides_intercept: bool = False
    table_bits: int = 0
    goal: Goal = "size"
    unrolling: int = 1  # turns of the dot product's loop that the compiler is asked to write out

    @classmethod
    def of(cls, plan: Plan) -> "Outline":
        outline = _bare(plan.model, plan.precision)
        if isinstance(plan, FixedPlan):
            outline = replace(
                outline, wide=plan.wide, precise=plan.precise, long_sums=plan.sums.bits == 64, rescales=plan.rescales
            )
            shared = not np.ptp([plan.inputs.fine, plan.inputs.centres], axis=1).any()
            outline = replace(outline, fills=bool(plan.inputs.fills.any()), rounds=plan.sums.term_shift > 0)
            factors = plan.weights if plan.kernel is None else plan.kernel.terms.alphas.values
            outline = replace(outline, shared=shared, in_bytes=narrowest_type(np.asarray(factors)).itemsize == 1)
            if (kernel := plan.kernel) is not None:
                outline = replace(outline, n_outliers=kernel.n_outliers, table_bits=kernel.table_bits)
                outline = replace(outline, mixing_bits=kernel.mixing.bits if kernel.mixing else 0)
        elif plan.kernel is None:
            # GCC writes a tiny sum out in full. It then turns x + -c into x - c, and links a routine to subtract.
            hides = outline.n_scores == 1 and outline.n_features <= 4 and bool(plan.intercepts[0] < 0)
            outline = replace(outline, direct=plan.centres is None, fills=plan.centres is None, hides_intercept=hides)
        else:
            outline = replace(outline, differences=plan.kernel.offsets is None, fills=not outline.novelty)
        if plan.kernel is None:
            return outline
        terms = plan.kernel.terms
        outline = replace(outline, kind=plan.model.kernel.name, projects=plan.model.transform.projection is not None)
        outline = replace(outline, n_vectors=len(terms.vectors), n_coefficients=len(terms.alphas.values))
        outline = replace(outline, degree=plan.model.kernel.degree * (outline.kind == "poly"))
        return outline.for_goal(plan.target.goal, narrowest_type(terms.alphas.values).itemsize, lazy=terms.lazy)

    @classmethod
    def of_vectors(cls, model: Model, precision: Precision, n_vectors: int, n_coefficients: int) -> "Outline":
        """For a fixed-point kernel model, from its sizes alone."""
        kind, wide = model.kernel.name, model.kernel.name != "rbf"
        outline = replace(_bare(model, precision), kind=kind, wide=wide, precise=wide, long_sums=wide, rounds=True)
        outline = replace(outline, projects=model.transform.projection is not None, table_bits=6)
        return replace(outline, n_vectors=n_vectors, n_coefficients=n_coefficients)

    @classmethod
    def of_task(cls, task: Task, n_features: int, n_classes: int, *, detects: bool = False) -> "Outline":
        """For a small model, which has a score for each class, before anything else is known of it."""
        rule = rule_for(n_classes, per_class=True)
        sizes = n_features, n_features, count_scores(rule, n_classes), n_classes
        return cls("float", "linear", rule, *sizes, novelty=task == "novelty", clips=False, detects=detects)

    def with_extras_of(self, model: Model, features: Features) -> "Outline":
        """With what the model has around its scores. `features` are those that the header will check rows against."""
        outline = replace(self, detects=model.detector is not None, adapts=model.adaptation is not None)
        if (categories := model.categories) is not None:
            outline = replace(outline, n_inputs=len(categories.names), n_categorical=int((categories.counts > 0).sum()))
        outline = replace(outline, alarm_span=model.alarm.among if model.alarm else 0)
        return outline if model.reject is None else outline.rejecting(features, windowed=model.window is not None)

    def rejecting(self, features: Features, *, windowed: bool) -> "Outline":
        """A limit that all the features share needs no table, unless they are a window's, in formats of their own."""
        n_tables = sum(windowed or bool(np.ptp(limits)) for limits in features.limits())
        return replace(self, rejects=True, range_bytes=self.n_features * (4 * n_tables + bool(features.had_gaps.any())))

    def in_shape(self, shape: Shape) -> "Outline":
        """An outline `of_task`, for the model that shrinking would fit in this shape."""
        fixed = shape.precision != "float"
        outline = replace(self, precision=shape.precision, fills=not (fixed or self.novelty), rounds=fixed)
        if not shape.n_vectors:
            outline = replace(outline, dimensions=self.n_features, projects=False, shared=False)
            return replace(outline, rescales=fixed and not self.clips, direct=not (fixed or self.clips or self.rejects))
        if shape.precision == "int8" and self.rule != "value" and not self.novelty:
            outline = replace(outline, in_bytes=True, rounds=shape.n_vectors > _UNROUNDED_TERMS)
        if shape.dimensions:
            outline = replace(outline, dimensions=shape.dimensions, mixing_bits=shape.mixing_bits)
        outline = replace(
            outline,
            kind="rbf",
            projects=self.projects or shape.dimensions > 0,
            clips=self.clips or shape.dimensions > 0,
            shared=self.shared and shape.dimensions > 0,
            n_vectors=shape.n_vectors,
            n_coefficients=shape.n_vectors * shape.n_kept,
            table_bits=table_bits_for(shape.goal, outline.in_bytes) * fixed,
        )
        return outline.for_goal(shape.goal, outline.coefficient_bytes)

    def for_goal(self, goal: Goal, coefficient_bytes: int, *, lazy: bool = False) -> "Outline":
        d, fast = self.dimensions, goal != "size"
        sparse = lazy or (self._saves_by_listing(coefficient_bytes) and not (fast and self.sums_in_registers))
        if goal == "time" and (d > _LONGEST_UNROLLED or (self.projects and not self.mixing_bits)):
            goal = "size"  # written out, such code varies too much for a tight bound
        unrolling = 1 if goal == "size" else d if d <= _LONGEST_UNROLLED else _UNROLLED_TURNS
        if self.wide and self.half_sum_bits == 64:
            unrolling = 1  # written out, each 64-bit sum would take its own place on a Cortex-M0+'s stack
        return replace(self, lazy=lazy, sparse=sparse, unrolling=unrolling, goal=goal)

    def _saves_by_listing(self, size: int) -> bool:
        listed = self.n_vectors * self.score_index_bytes + self.n_coefficients * (size + self.score_index_bytes)
        return listed < self.n_vectors * self.n_scores * size

    @property
    def fixed(self) -> bool:
        return self.precision != "float"

    @property
    def watches(self) -> bool:
        return self.adapts or self.alarm_span > 0

    @property
    def overrules(self) -> bool:
        """Some rows get their answer whatever their sums come to."""
        return self.novelty or self.rejects

    @property
    def baseline_bytes(self) -> int:
        """A centre and a spread for each feature and for the oddness, a count and a check, in whole words."""
        return (6 * (self.n_features + 1) + 9) // 4 * 4 * self.adapts

    @property
    def watch_bytes(self) -> int:
        """What a baseline and an alarm add to a state, at most."""
        return self.baseline_bytes + (-(-self.alarm_span // 8) + 2) * (self.alarm_span > 0) + 6 * self.watches

    @property
    def number_bytes(self) -> int:
        """Of a scale or a gain, at most."""
        return 2 if self.fixed and not self.wide else 4

    @property
    def coefficient_bytes(self) -> int:
        return 1 if self.in_bytes else 2 if self.fixed and not self.precise else 4

    @property
    def row_length(self) -> int:
        """The codes of a vector. Where speed counts, 16-bit ones are padded so that each vector starts on a word."""
        pads = self.precision == "int16" and self.unrolling > 1 and self.pairs_products and self.dimensions > 8
        return self.dimensions + self.dimensions % 2 * pads

    @property
    def score_index_bytes(self) -> int:
        return _bytes_to_count(self.n_scores)

    @property
    def sums_in_registers(self) -> bool:
        return self.n_scores <= _SUMS_IN_REGISTERS

    @property
    def loss_type(self) -> str:
        return f"uint{8 * _bytes_to_count(self.n_classes)}_t"

    @property
    def class_mask_type(self) -> str:
        return "uint32_t" if self.n_classes > 16 else "unsigned int"

    @property
    def dimension_counter_type(self) -> str:
        return f"uint{8 * _bytes_to_count(self.dimensions)}_t"

    @property
    def pairs_products(self) -> bool:
        """Arm's DSP instructions take four dimensions a turn."""
        return self.fixed and not self.precise and self.dimensions >= 4

    @property
    def aligned_codes(self) -> bool:
        """Every vector starts on a word."""
        return self.precision == "int16" and self.row_length % 2 == 0

    @property
    def half_sum_bits(self) -> int:
        """For a sum of 16-bit half weights times codes: 16 + 8 bits a product, and 8 more for 256 of them."""
        return 32 if self.precision == "int8" and self.dimensions <= 256 else 64

    @property
    def byte_dot_turns(self) -> int:
        """Products of a signed 16-bit half weight and a byte that are sure to add up within 32 bits."""
        return min(self.dimensions, 255)

    @property
    def rereads_weights(self) -> bool:
        """More unrolled weights than a Cortex-M0+ has registers for."""
        return self.unrolling > 6


def _bare(model: Model, precision: Precision) -> Outline:
    outline = Outline(
        *(precision, "linear", model.rule, model.n_features, model.transform.n_outputs, model.n_scores),
        n_classes=model.n_classes,
        novelty=model.task == "novelty",
        clips=model.transform.clip_low is not None,
    )
    return outline.with_extras_of(model, model.features)


def _bytes_to_count(count: int) -> int:
    return 1 if count < 2**8 else 2 if count < 2**16 else 4
