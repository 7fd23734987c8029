"""Calling one function on an Arm or RISC-V core in Unicorn."""

import numpy as np

from svmkit.device.calls import Call
from svmkit.device.image import Image
from svmkit.errors import SvmkitError, needs_extra
from svmkit.targets import Core
from svmkit.types import Array

with needs_extra("device", "emulating Arm and RISC-V"):
    import unicorn
    from unicorn import arm_const as arm
    from unicorn import riscv_const as riscv
    from unicorn.unicorn import Uc, UcError

_RAM = 0x20000000  # as in rig/function.ld
_RETURN = 0x1FFF0000  # the function returns here, which ends the emulation
_PAGE = 4096
_PAINT = b"\xa5"


class Emulator:
    """RAM holds the variables, the stack, the input and the output, in that order."""

    def __init__(self, core: Core, image: Image, call: Call) -> None:
        self._core, self._image, self._call = core, image, call
        self._thumb = int(core.family == "arm")
        if self._thumb:
            # UC_MODE_MCLASS would override the model, and let an M0+ run divisions and floating point.
            self._cpu = Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self._cpu.ctl_set_cpu_model(getattr(arm, core.unicorn_model))
            registers = arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR
        else:
            self._cpu = Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self._cpu.ctl_set_cpu_model(getattr(riscv, core.unicorn_model))
            registers = riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_A1, riscv.UC_RISCV_REG_SP, riscv.UC_RISCV_REG_RA
        self._result = arm.UC_ARM_REG_S0 if core.has_fpu and call.gives == "float" else registers[0]

        self._stack = _RAM + _pages(image.static_ram)
        self._input = self._stack + _pages(2**20 + 64 * (call.n_inputs + call.n_outputs))
        self._output = self._input + _pages(4 * call.n_inputs)
        self._setup = list(zip(registers, (self._input, self._output, self._input, _RETURN | self._thumb), strict=True))
        code, data = unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        self._cpu.mem_map(0, _pages(len(image.flash)), code)
        self._cpu.mem_map(_RETURN, _PAGE, code)
        self._cpu.mem_map(_RAM, self._output + _pages(4 * call.n_outputs) - _RAM, data)
        self._cpu.mem_write(0, image.flash)
        self._cpu.mem_write(_RAM, image.variables)
        self._cpu.mem_write(self._stack, _PAINT * (self._input - self._stack))

    def call(self, row: bytes) -> bytes:
        self._cpu.mem_write(self._input, row)
        for register, value in self._setup:
            self._cpu.reg_write(register, value)
        try:
            self._cpu.emu_start(self._image.entry | self._thumb, _RETURN)
        except UcError as error:
            raise SvmkitError(f"{self._call.function} crashed on the emulated {self._core.name}: {error}") from None
        if self._call.n_outputs:
            return bytes(self._cpu.mem_read(self._output, 4 * self._call.n_outputs))
        return int(self._cpu.reg_read(self._result) & 0xFFFFFFFF).to_bytes(4, "little")

    def stack_used(self) -> int:
        """The deepest that any call so far has written, in whole words."""
        stack = self._cpu.mem_read(self._stack, self._input - self._stack)
        return -(-len(stack.lstrip(_PAINT)) // 4) * 4

    def trace(self, row: bytes) -> tuple[Array, Array]:
        """Where each straight run of instructions that a call goes through starts, and its size in bytes."""
        blocks: list[int] = []
        note = blocks.append

        def visit(cpu: object, address: int, size: int, _: object) -> None:
            note(address << 16 | size)

        hook = self._cpu.hook_add(unicorn.UC_HOOK_BLOCK, visit, begin=0, end=len(self._image.flash))
        self._cpu.ctl_remove_cache(0, len(self._image.flash))  # code translated earlier would not call the hook
        self.call(row)
        self._cpu.hook_del(hook)
        return np.divmod(np.array(blocks), 2**16)


def _pages(size: int) -> int:
    return (size // _PAGE + 1) * _PAGE
