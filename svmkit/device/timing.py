"""The cycles that a trace of instructions takes, by each core's published timings, with memory that never waits.

The sources are Arm's Technical Reference Manuals for the Cortex-M0+, M3 and M4, and the Hazard3 manual for RISC-V.
Where a manual gives a range that depends on the operands, this takes its top.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from svmkit.errors import needs_extra
from svmkit.targets import Core
from svmkit.types import Array

with needs_extra("device", "counting cycles"):
    import capstone

_LISTS = re.compile(r"v?(push|pop|ldm|stm)")  # a cycle, and one more for each word
_TRANSFERS = re.compile(r"v?(ldr|str)(?!d)")
_OPERAND = re.compile(r"\b[a-z]\w+")


@dataclass(frozen=True)
class Timings:
    """An instruction takes one cycle, unless its mnemonic matches a pattern here."""

    refill: int  # more cycles for a branch that is taken
    cycles: Mapping[str, int] = field(default_factory=dict)
    late: str = "$"  # these take another cycle if the next instruction needs their result
    overlaps: bool = False  # a load or store that follows a load saves a cycle, unless it needs that for its address
    fetches_words: bool = False  # a jump to a 32-bit instruction that straddles two words takes another cycle


_ARMV7M = {"(ldr|str)d": 3, "str[bh]?(\\.w)? .*\\[\\w+(, #.*)?\\]$": 1, "ldr|str": 2, "[su]div": 12, "tb[bh]": 2}
_FPU = {"v(ldr|str) d": 3, "v(ldr|str)": 2, "v(div|sqrt)": 14, "v(n?ml|fn?m)[as]": 3, "vmov \\w+, \\w+, ": 2}
TIMINGS = {
    "m0plus": Timings(1, {"ldr|str": 2, "bl ": 2}),
    "m3": Timings(2, _ARMV7M | {"ml[as]": 2, "[su]mull": 5, "[su]mlal": 7}, overlaps=True),
    "m4": Timings(2, _ARMV7M | _FPU, late="v(add|sub|n?mul|n?ml|fn?m|cvt)", overlaps=True),
    "hazard3": Timings(1, {"div|rem": 19}, late=r"(c\.)?l[bhw]|mul", fetches_words=True),
}


class Clock:
    """For one program on one core."""

    def __init__(self, core: Core, flash: bytes) -> None:
        self._timings, self._flash = TIMINGS[core.timings], flash
        arm = capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS | capstone.CS_MODE_V8
        riscv = capstone.CS_ARCH_RISCV, capstone.CS_MODE_RISCV32 | capstone.CS_MODE_RISCVC
        self._decoder = capstone.Cs(*(arm if core.family == "arm" else riscv))
        self._blocks: dict[int, tuple[int, int, int]] = {}

    def count(self, starts: Array, sizes: Array) -> tuple[Array, Array]:
        """The instructions and the cycles of each straight run of instructions in a trace."""
        keys, which = np.unique(starts.astype(np.int64) << 16 | sizes, return_inverse=True)
        for key in set(keys.tolist()) - self._blocks.keys():
            self._blocks[key] = self._block(*divmod(key, 2**16))
        instructions, cycles, entry = np.array([self._blocks[key] for key in keys.tolist()])[which].T
        jumps = starts + sizes != np.r_[starts[1:], -1]
        return instructions, cycles + jumps * (self._timings.refill + np.r_[entry[1:], 0])

    def _block(self, start: int, size: int) -> tuple[int, int, int]:
        """Its instructions, its cycles, and what a jump to it adds."""
        timings, total, before = self._timings, 0, ""
        listing = list(self._decoder.disasm_lite(self._flash[start : start + size], start))
        assert sum(width for _, width, _, _ in listing) == size, f"an unknown instruction after {start:#x}"
        for _, _, mnemonic, operands in listing:
            text, result = f"{mnemonic} {operands}", _OPERAND.findall(before.partition(" ")[2])[:1]
            cycles = next((own for pattern, own in timings.cycles.items() if re.match(pattern, text)), 1)
            if _LISTS.match(text):
                listed = _OPERAND.findall(operands.partition("{")[2])
                cycles = 1 + sum(2 if register[0] == "d" else 1 for register in listed)
            elif timings.overlaps and cycles == 2 and _TRANSFERS.match(text) and re.match("v?ldr(?!d)", before):
                cycles -= result[0] not in _OPERAND.findall(operands.partition("[")[2])
            if before and re.match(timings.late, before):
                cycles += result[0] in _sources(mnemonic, operands)
            total, before = total + cycles, text
        return len(listing), total, int(timings.fetches_words and start % 4 != 0 and listing[0][1] == 4)


def _sources(mnemonic: str, operands: str) -> list[str]:
    """The registers that an instruction needs at its start. A store's value is not among them."""
    registers = _OPERAND.findall(operands)
    reads_its_first = re.match(r"b|c\.(b|j|add|sub|and|or|xor|s[lr])|jr|vcmp|v(n?ml|fn?m)", mnemonic)
    return registers if reads_its_first else registers[1:]
