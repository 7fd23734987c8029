"""The bytes of code and stack in `_predict`, as a sum over the parts that a header has."""

from dataclasses import dataclass

from svmkit.codegen.measured import PART_BYTES, SAFETY_BYTES
from svmkit.types import Cpu, Precision, Rule

CPUS: tuple[Cpu, ...] = ("cortex-m0plus", "cortex-m4f", "rv32imc", "atmega328p", "atmega2560")
_FRAMES = dict(zip(CPUS, (80, 64, 64, 56, 64), strict=True))  # saved registers and temporaries


@dataclass(frozen=True)
class Shape:
    precision: Precision
    kind: str
    rule: Rule
    n_features: int
    dimensions: int
    n_scores: int
    n_classes: int
    wide: bool = False
    long_sums: bool = False
    sparse: bool = False
    lazy: bool = False
    outliers: bool = False
    projects: bool = False
    fills: bool = False
    clips: bool = False
    novelty: bool = False
    direct: bool = False  # a linear model that takes the readings as they are
    unrolling: int = 1
    pages: int = 0  # further arrays that large tables take on AVR

    @property
    def family(self) -> str:
        """Headers of one family share most of their code."""
        if self.kind == "linear":
            return "linear float" if self.precision == "float" else "linear fixed"
        if self.precision == "float":
            return "kernel float"
        return "kernel wide" if self.wide else "rbf unrolled" if self.unrolling > 1 else "rbf looped"

    @property
    def parts(self) -> dict[str, float]:
        """How many of each part the code has."""
        unrolled = self.unrolling if self.unrolling > 1 else 0
        return {
            "base": 1,
            "int16": self.precision == "int16",
            "poly": self.kind == "poly",
            "sigmoid": self.kind == "sigmoid",
            "value": self.rule == "value",
            "vote": self.rule == "vote",
            "argmax": self.rule == "argmax",
            "many scores": self.n_scores > 3,
            "one dimension": self.dimensions == 1,
            "four dimensions": self.dimensions >= 4,
            "large frame": self.dimensions + self.n_scores > 28,
            "unrolled": unrolled,
            "unrolled int16": unrolled * (self.precision == "int16"),
            "left over": self.dimensions % unrolled if unrolled else 0,
            "tail": self.dimensions % 4,
            **{name: getattr(self, name) for name in _OPTIONS},
        }


_OPTIONS = ("wide", "long_sums", "sparse", "lazy", "outliers", "projects", "fills", "clips", "novelty", "direct")
_PAGE_BYTES = 60


def code_bytes(shape: Shape, cpu: Cpu) -> int:
    """The host counts as the default core."""
    column, costs = _column(cpu), PART_BYTES[shape.family]
    paging = _PAGE_BYTES * shape.pages * cpu.startswith("atmega")
    return round(sum(count * costs[part][column] for part, count in shape.parts.items() if part in costs)) + paging


def most_code_bytes(shape: Shape, cpu: Cpu) -> int:
    return code_bytes(shape, cpu) + SAFETY_BYTES[shape.family][_column(cpu)] + _PAGE_BYTES * shape.pages


def stack_bytes(shape: Shape, cpu: Cpu) -> int:
    fixed, cpu = shape.precision != "float", CPUS[_column(cpu)]
    if shape.kind == "linear":
        point = 0 if shape.direct else shape.n_features * (2 if fixed and not shape.wide else 4)
    else:
        short_lanes = fixed and not shape.wide and cpu not in ("cortex-m0plus", "rv32imc")
        point = shape.dimensions * ((2 if short_lanes else 4) + 8 * (fixed and shape.projects))
    sums = shape.n_scores * (8 if shape.long_sums else 4) + shape.n_classes * (shape.rule == "vote")
    return _FRAMES[cpu] + 40 * shape.wide + point + sums


def _column(cpu: Cpu) -> int:
    return CPUS.index(cpu) if cpu != "host" else 0
