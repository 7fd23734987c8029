"""Compile one function of a header for a core, run rows through it, and measure it.

Each function is linked alone, with the tables and library routines that it needs and nothing else, so the sizes and
counts are what firmware that calls only that function pays.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from svmkit.device.calls import Call, Work
from svmkit.device.image import Image, read_elf
from svmkit.device.memory import stack_bound
from svmkit.device.simulation import Simulator
from svmkit.device.sources import render
from svmkit.device.tools import Compiler, TooLarge, complaint, find_compiler, in_batches, run_tool
from svmkit.errors import SvmkitError
from svmkit.targets import find_core
from svmkit.types import Array, Cpu, Progress, no_progress

COUNTED_ROWS = 128
_COUNTED_INSTRUCTIONS = 5_000_000  # counting is far slower than running, so slow functions get fewer rows
_BATCH_ROWS = 64
_LONGEST_IN_FLOATS = 2048  # readings; an AVR holds its windows in flash, so audio goes there as 16-bit counts
_HOST_SECONDS = 3600


@dataclass(frozen=True, eq=False)
class Run:
    """The host gives values alone."""

    values: Array  # one a row, or rows x outputs
    compiler: str
    flash: int | None = None
    stack: int | None = None
    ram: int | None = None  # the stack and any variables, without the caller's input and output
    work: tuple[Work, ...] = ()  # for each row that was counted

    @property
    def cost(self) -> float | None:
        """Mean instructions a call; cycles on AVR."""
        return self.mean("instructions") or self.mean("cycles")

    def mean(self, figure: str) -> float | None:
        values = [getattr(own, figure) for own in self.work]
        return float(np.mean(values)) if values and None not in values else None

    def worst(self, figure: str) -> int | None:
        return None if self.mean(figure) is None else int(max(getattr(own, figure) for own in self.work))


def run(
    header: str,
    call: Call,
    rows: Array,
    cpu: Cpu = "host",
    *,
    flags: Sequence[str] = ("-Os",),
    count: int = COUNTED_ROWS,
    progress: Progress = no_progress,
) -> Run:
    """Run every row, and count the cost of up to `count` of them, drawn from all over `rows`."""
    rows = call.encode(rows)
    if call.stream and call.takes == "float" and find_core(cpu).family == "avr" and call.n_inputs > _LONGEST_IN_FLOATS:
        counts = np.clip(np.nan_to_num(rows), -(2**15), 2**15 - 1).astype("<i2")
        if np.array_equal(counts, rows):
            call, rows = replace(call, takes="int16_t"), counts
    sample = np.random.default_rng(0).permutation(len(rows))[:count]
    with _compiled(header, call, cpu, flags) as build:
        if cpu == "host":
            return _run_on_host(build, rows)
        runner = _run_on_avr if build.compiler.core.family == "avr" else _run_in_unicorn
        image = build.link_alone()
        results, stack, work = runner(build, image, rows, sample, progress)
    ram = stack + image.static_ram
    return Run(call.decode(results), build.compiler.name, len(image.flash), stack, ram, tuple(work))


def flash_bytes(header: str, call: Call, cpu: Cpu, *, flags: Sequence[str] = ("-Os",)) -> int:
    """The function as linked for a microcontroller, with its tables and library routines."""
    with _compiled(header, call, cpu, flags) as build:
        return len(build.link_alone().flash)


@dataclass(frozen=True)
class _Build:
    """A folder that holds call.o, in which `rig_call` is the function."""

    compiler: Compiler
    call: Call
    flags: Sequence[str]
    folder: Path

    def write(self, name: str) -> str:
        (self.folder / name).write_text(render(f"rig/{name}", call=self.call, core=self.compiler.core))
        return name

    def link(self, output: str, *arguments: str) -> Path:
        self.compiler.run(self.folder, "call.o", *arguments, *self.flags, "-o", output)
        return self.folder / output

    def link_alone(self) -> Image:
        avr = self.compiler.core.family == "avr"
        layout = () if avr else ("-T", self.write("function.ld"))
        roots = "-e,rig_answer,-u,rig_push,-u,rig_reset" if avr and self.call.stream else "-e,rig_call"
        return read_elf(self.link("alone.elf", *layout, f"-Wl,--gc-sections,{roots}", *self.compiler.bare_link))


@contextmanager
def _compiled(header: str, call: Call, cpu: Cpu, flags: Sequence[str]) -> Iterator[_Build]:
    compiler = find_compiler(find_core(cpu))
    with TemporaryDirectory(prefix="svmkit-") as folder:
        build = _Build(compiler, call, flags, Path(folder))
        (build.folder / "header.h").write_text(header, encoding="utf-8")
        build.write("call.h")
        compiler.compile(build.folder, build.write("call.c"), *flags)
        yield build


def _run_on_host(build: _Build, rows: Array) -> Run:
    program = build.link("rig.exe", build.write("host.c"))
    (build.folder / "rows").write_bytes(rows.tobytes())
    done = run_tool([str(program), str(len(rows))], build.folder, _HOST_SECONDS)
    if done.returncode or done.stdout:
        raise SvmkitError(f"{build.call.function} failed on the host: {complaint(done.stdout)}")
    return Run(build.call.decode((build.folder / "results").read_bytes()), build.compiler.name)


def _run_in_unicorn(
    build: _Build, image: Image, rows: Array, sample: Array, progress: Progress
) -> tuple[bytes, int, list[Work]]:
    from svmkit.device.emulation import Emulator
    from svmkit.device.timing import Clock

    def emulate(batch: Array) -> tuple[bytes, int]:
        emulator = Emulator(core, image, build.call)
        return b"".join(emulator.call(row.tobytes()) for row in batch), emulator.stack_used()

    core = build.compiler.core
    results, stacks = zip(*in_batches(emulate, rows, _BATCH_ROWS, core, progress), strict=True)
    emulator, clock, work, counted = Emulator(core, image, build.call), Clock(core, image.flash), [], 0
    for row in rows[sample]:
        starts, sizes = emulator.trace(row.tobytes())
        instructions, cycles = clock.count(starts, sizes)
        work.append(_work(build.call, image, starts, instructions, cycles))
        if (counted := counted + instructions.sum()) >= _COUNTED_INSTRUCTIONS:
            break
    return b"".join(results), max(stacks), work


def _work(call: Call, image: Image, starts: Array, instructions: Array, cycles: Array) -> Work:
    if call.stream is None:
        return Work(int(cycles.sum()), int(instructions.sum()))
    # Each call that the rig's loop makes is a stretch of the trace that lies outside that loop.
    loop = image.functions["rig_call"]
    edges = np.flatnonzero(np.diff((starts < loop.start) | (starts >= loop.stop))) + 1
    entries, cycles, instructions = starts[edges], np.add.reduceat(cycles, edges), np.add.reduceat(instructions, edges)
    pushes = cycles[entries == image.functions["rig_push"].start]
    last = np.flatnonzero(entries == image.functions["rig_answer"].start)[-1]
    return Work(int(cycles[last]), int(instructions[last]), float(pushes[-call.stream.hop :].mean()), int(pushes.max()))


def _run_on_avr(
    build: _Build, image: Image, rows: Array, sample: Array, progress: Progress
) -> tuple[bytes, int, list[Work]]:
    core = build.compiler.core
    if len(image.flash) > core.flash:
        raise TooLarge(core.name, f"it needs {len(image.flash):,} bytes of flash, of {core.flash:,}")
    firmware = read_elf(build.link("rig.elf", build.write("avr.c"), "-std=gnu11", "-Wl,--gc-sections"))
    ram = firmware.static_ram + stack_bound(build.folder / "call.o")
    if ram > core.ram:
        raise TooLarge(core.name, f"with one input it needs about {ram:,} bytes of RAM, of {core.ram:,}")
    simulator = Simulator(core, firmware, build.call, build.folder)
    done = simulator.run(rows, progress)
    work = simulator.count(rows[sample], done.rows[sample]) if len(sample) else []
    return done.rows["results"].tobytes(), done.stack, work
