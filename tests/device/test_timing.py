"""Cycles for instructions whose timings were worked out by hand from each core's manual."""

import numpy as np
import pytest

from svmkit.device import rig
from svmkit.device.calls import Call
from tests.support import require_tools

# The core, the instructions, and their cycles. Register 0 holds the address of some words.
CASES = [
    ("cortex-m0plus", "movs r1, #3; muls r1, r1, r1; ldr r2, [r0]; str r2, [r0]", 1 + 1 + 2 + 2),
    ("cortex-m0plus", "push {r1, r2, r3}; pop {r1, r2, r3}", 4 + 4),
    ("cortex-m0plus", "movs r1, #3; 1: subs r1, #1; bne 1b", 1 + 3 + 2 + 2 + 1),
    ("cortex-m3", "ldr r1, [r0]; ldr r2, [r0, #4]; str r1, [r0]", 2 + 1 + 1),
    ("cortex-m3", "str r0, [r0]; ldr r1, [r0]; ldr r2, [r1]", 1 + 2 + 2),
    ("cortex-m3", "mla r1, r2, r3, r1; smull r1, r2, r3, r3; udiv r1, r0, r0; ldrd r2, r3, [r0]", 2 + 5 + 12 + 3),
    ("cortex-m3", "movs r1, #3; 1: subs r1, #1; bne 1b", 1 + 3 + 3 + 3 + 1),
    ("cortex-m4f", "smlad r1, r2, r3, r1; smull r1, r2, r3, r3; ldm r0, {r1, r2, r3}", 1 + 1 + 4),
    ("cortex-m4f", "vldr s0, [r0]; vldr s1, [r0, #4]; vdiv.f32 s2, s0, s1; vfma.f32 s0, s1, s1", 2 + 1 + 14 + 3),
    ("cortex-m33", "vadd.f32 s0, s1, s1; vmul.f32 s2, s0, s1; vadd.f32 s0, s1, s1", 1 + 2 + 1),
    ("rv32imc", "lw a1, 0(a0); addi a2, a2, 1; lw a3, 4(a0); add a1, a1, a3; sw a1, 0(a0)", 1 + 1 + 2 + 1 + 1),
    ("rv32imc", "mul a1, a0, a0; add a1, a1, a0; divu a2, a0, a0; lw a1, 0(a0); sw a1, 4(a0)", 2 + 1 + 19 + 1 + 1),
    ("rv32imc", "li a1, 3; 1: addi a1, a1, -1; bnez a1, 1b", 1 + 3 + 2 + 2 + 1),
]


@pytest.mark.parametrize(("cpu", "instructions", "cycles"), CASES)
def test_cycles_are_those_of_the_manual(cpu, instructions, cycles):
    require_tools("arm-none-eabi-gcc", "riscv64-unknown-elf-gcc")

    def count(text):
        start, end = ("", "ret") if cpu == "rv32imc" else (".syntax unified; ", "bx lr")
        header = (
            f'static __attribute__((naked, noinline)) int f(const int *x) {{ __asm__("{start}{text}; nop; {end}"); }}'
        )
        return rig.run(header, Call("f", "int", 4, "int"), np.ones((1, 4)), cpu).worst("cycles")

    assert count(f"nop; {instructions}") - count("nop") == cycles
