"""The bytes of code and stack in `_predict`, as a sum over the parts that a header has."""

from dataclasses import dataclass

from svmkit.codegen.measured import PART_BYTES, SAFETY_BYTES
from svmkit.types import Cpu, Precision, Rule

CPUS: tuple[Cpu, ...] = ("cortex-m0plus", "cortex-m4f", "rv32imc", "atmega328p", "atmega2560")
_FRAMES = (80, 64, 64, 56, 64)  # saved registers and temporaries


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

    def array_bytes(self, cpu: Cpu) -> int:
        """The prepared row, the sums and the votes, all on the stack."""
        fixed = self.precision != "float"
        if self.kind == "linear":
            point = 0 if self.direct else self.n_features * (2 if fixed and not self.wide else 4)
        else:
            short_lanes = fixed and not self.wide and cpu not in ("host", "cortex-m0plus", "rv32imc")
            point = self.dimensions * ((2 if short_lanes else 4) + 8 * (fixed and self.projects))
        return point + self.n_scores * (8 if self.long_sums else 4) + self.n_classes * (self.rule == "vote")

    @property
    def parts(self) -> dict[str, float]:
        """How many of each part the code has."""
        unrolled = self.unrolling if self.unrolling > 1 else 0
        large = self.array_bytes("atmega328p") > 40  # AVR reaches only 64 bytes of a frame with one instruction
        return {
            "base": 1,
            "int16": self.precision == "int16",
            "poly": self.kind == "poly",
            "sigmoid": self.kind == "sigmoid",
            "value": self.rule == "value",
            "vote": self.rule == "vote",
            "argmax": self.rule == "argmax",
            "many scores": self.n_scores > 3,
            "four dimensions": self.dimensions >= 4,
            "large frame": large,
            "large frame, projects": large and self.projects,
            "large frame, many scores": large and self.n_scores > 3,
            "large frame, long sums": large and self.long_sums,
            "large frame, poly": large and self.kind == "poly",
            "large sums": self.n_scores * (8 if self.long_sums else 4) > 48,
            "three sums": self.n_scores == 3 and not self.sparse,
            "three sums, poly": self.n_scores == 3 and not self.sparse and self.kind == "poly",
            "two features": self.n_features <= 2,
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
    return _FRAMES[_column(cpu)] + 40 * shape.wide + shape.array_bytes(cpu)


def _column(cpu: Cpu) -> int:
    return CPUS.index(cpu) if cpu != "host" else 0
