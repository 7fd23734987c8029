"""Every choice that shapes a header's code. The tables, the cost and the templates all follow from it."""

from dataclasses import dataclass, replace

from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.fixed import TABLE_BITS
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.integers import narrowest_type
from svmkit.model import Model
from svmkit.model.decision import count_scores, rule_for
from svmkit.types import Precision, Rule

AVR_ARRAY_BYTES = 32767  # the compiler's limit on one object
_LONGEST_UNROLLED, _UNROLLED_TURNS = 64, 16  # a longer dot product is written out this many turns at a time
_SUMS_IN_REGISTERS = 3  # for so few scores, adding a zero is quicker than skipping it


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
    detects: bool = False
    fills: bool = False  # the training mean, which stands in for NaN, is not the centre, so it needs a table
    rescales: bool = False  # a linear fixed-point model, which follows a reading beyond its steps by coarsening them
    projects: bool = False
    n_vectors: int = 0
    n_coefficients: int = 0  # that are not 0
    n_outliers: int = 0
    sparse: bool = False  # the coefficients are stored without their zeros
    lazy: bool = False
    wide: bool = False
    long_sums: bool = False
    direct: bool = False  # a linear float model that takes the readings as they are
    differences: bool = False  # a float RBF that adds squared differences, and so has no offsets
    hides_intercept: bool = False
    table_bits: int = 0
    unrolling: int = 1  # turns of the dot product's loop that the compiler is asked to write out

    @classmethod
    def of(cls, plan: Plan) -> "Outline":
        outline = _bare(plan.model, plan.precision)
        if isinstance(plan, FixedPlan):
            outline = replace(outline, wide=plan.wide, long_sums=plan.sums.bits == 64, rescales=plan.rescales)
            outline = replace(outline, fills=bool(plan.inputs.fills.any()))
            if plan.kernel is not None:
                outline = replace(outline, n_outliers=plan.kernel.n_outliers, table_bits=plan.kernel.table_bits)
        elif plan.kernel is None:
            # GCC writes a tiny sum out in full. It then turns x + -c into x - c, and links a routine to subtract.
            hides = outline.n_scores == 1 and outline.n_features <= 4 and bool(plan.intercepts[0] < 0)
            outline = replace(outline, direct=plan.centres is None, fills=plan.centres is None, hides_intercept=hides)
        else:
            outline = replace(outline, differences=plan.kernel.offsets is None, fills=not outline.novelty)
        if plan.kernel is None:
            return outline
        terms, speed, d = plan.kernel.terms, plan.target.goal == "speed", outline.dimensions
        outline = outline._with_vectors(
            plan.model, plan.model.kernel.name, len(terms.vectors), len(terms.alphas.values)
        )
        saves = outline._saves_by_listing(narrowest_type(terms.alphas.values).itemsize)
        return replace(
            outline,
            lazy=terms.lazy,
            sparse=terms.lazy or (saves and not (speed and outline.sums_in_registers)),
            unrolling=1 if outline.wide or not speed else d if d <= _LONGEST_UNROLLED else _UNROLLED_TURNS,
        )

    @classmethod
    def of_small_rbf(cls, model: Model, precision: Precision, n_vectors: int, n_kept: int) -> "Outline":
        """For an RBF model that is yet to be fitted to `model`'s inputs, with `n_kept` coefficients a vector."""
        rule = rule_for(model.n_classes, per_class=True)
        outline = replace(_bare(model, precision), rule=rule, n_scores=count_scores(rule, model.n_classes))
        outline = replace(outline, table_bits=TABLE_BITS["size"], fills=not (outline.fixed or outline.novelty))
        outline = outline._with_vectors(model, "rbf", n_vectors, n_vectors * n_kept)
        return replace(outline, sparse=outline._saves_by_listing(outline.number_bytes))

    def _with_vectors(self, model: Model, kind: str, n_vectors: int, n_coefficients: int) -> "Outline":
        projects = model.transform.projection is not None
        return replace(self, kind=kind, projects=projects, n_vectors=n_vectors, n_coefficients=n_coefficients)

    def _saves_by_listing(self, size: int) -> bool:
        listed = self.n_vectors * self.score_index_bytes + self.n_coefficients * (size + self.score_index_bytes)
        return listed < self.n_vectors * self.n_scores * size

    @property
    def fixed(self) -> bool:
        return self.precision != "float"

    @property
    def number_bytes(self) -> int:
        """Of a weight, a scale or a coefficient, at most."""
        return 2 if self.fixed and not self.wide else 4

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
        return not self.wide and self.dimensions >= 4

    @property
    def aligned_codes(self) -> bool:
        """Every vector starts on a word."""
        return self.precision == "int16" and self.dimensions % 2 == 0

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
    return Outline(
        *(precision, "linear", model.rule, model.n_features, model.transform.n_outputs, model.n_scores),
        n_classes=model.n_classes,
        novelty=model.task == "novelty",
        detects=model.detector is not None,
        clips=model.transform.clip_low is not None,
    )


def _bytes_to_count(count: int) -> int:
    return 1 if count < 2**8 else 2 if count < 2**16 else 4
