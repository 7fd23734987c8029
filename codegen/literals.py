"""Numbers as C source."""

import numpy as np

from svmkit.types import Array

_LINE = 116
_SUFFIXES = {"uint32": "u", "int64": "LL"}


def float_literal(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return f"{np.float32(value)!s}f"


def float_bits(value: float) -> str:
    return f"0x{int(np.float32(value).view(np.uint32)):08X}u"


def initializer(values: Array) -> str:
    """Indented lines of entries. A row of more than a few entries starts a line of its own."""
    flat = values.ravel()
    if flat.dtype.kind == "f":
        cells = [f"{text}f," for text in flat.astype(str).tolist()]
    else:
        suffix = _SUFFIXES.get(flat.dtype.name, "")
        cells = [f"{value}{suffix}," for value in flat.tolist()]
    fit = _LINE // (max(map(len, cells)) + 1)
    row = values[0].size
    group = row if row > 2 else len(cells)
    lines = (
        " ".join(cells[start : min(start + fit, first + group)])
        for first in range(0, len(cells), group)
        for start in range(first, first + group, fit)
    )
    return "    " + "\n    ".join(lines)
