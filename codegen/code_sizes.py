"""The bytes of code and stack that each part of a header adds."""

from dataclasses import dataclass

from svmkit.types import Cpu, Precision, Rule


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


def code_bytes(shape: Shape, cpu: Cpu) -> int:
    return (1400 if cpu.startswith("at") else 650) + 3000 * (shape.precision == "float" and cpu != "cortex-m4f")


def most_code_bytes(shape: Shape, cpu: Cpu) -> int:
    return code_bytes(shape, cpu) + 150 + 800 * shape.wide


def stack_bytes(shape: Shape, cpu: Cpu) -> int:
    return 100 + 4 * (shape.dimensions + shape.n_scores)
