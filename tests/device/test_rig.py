"""The rig's own figures, on C whose answers, sizes and costs are known some other way."""

import shutil
import subprocess

import numpy as np
import pytest
import unicorn
from hypothesis import given
from hypothesis import strategies as st

from svmkit import SvmkitError
from svmkit.device import emulation, rig, tools
from svmkit.device.calls import Call
from svmkit.device.image import intel_hex
from svmkit.device.memory import stack_bound
from svmkit.targets import CORES
from tests.support import require_tools

HEADER = """
#include <stdint.h>
#ifdef __AVR__
#include <avr/pgmspace.h>
#else
#define PROGMEM
#define pgm_read_byte(address) (*(address))
#endif
static inline float total(const float *x) {
    volatile float copy[50];
    float sum = 0.0f;
    for (int i = 0; i < 50; i++) copy[i] = x[i];
    for (int i = 0; i < 50; i++) sum += copy[i] < 0.0f ? -copy[i] : copy[i];
    return sum;
}
static inline void halve(const int32_t *x, int32_t *out) { for (int i = 0; i < 50; i++) out[i] = x[i] / 2; }
static const uint8_t table[TABLE] PROGMEM = {7, 8, 9};
static inline int look_up(const int32_t *x) { return -pgm_read_byte(&table[x[0]]); }
"""
TOTAL = Call("total", "float", 50, "float")
HALVE = Call("halve", "int32_t", 50, "int32_t", 50)
LOOK_UP = Call("look_up", "int32_t", 50, "int")
ROWS = np.random.default_rng(0).integers(-100_000, 100_000, (70, 50))
TOOLS = {
    "host": ["cc"],
    "arm": ["arm-none-eabi-gcc"],
    "riscv": ["riscv64-unknown-elf-gcc"],
    "avr": ["avr-gcc", "simavr"],
}


def run(call, rows, cpu, table=3, header=HEADER, **options):
    require_tools(*TOOLS[CORES[cpu].family])
    return rig.run(header.replace("TABLE", str(table)), call, rows, cpu, **options)


@pytest.mark.parametrize("cpu", CORES)
def test_rows_go_in_and_results_come_out_in_order(cpu):
    assert np.array_equal(run(HALVE, ROWS, cpu, count=0).values, np.trunc(ROWS / 2))
    totals = run(TOTAL, ROWS, cpu, count=1)
    assert np.array_equal(totals.values, abs(ROWS).sum(axis=1))
    if cpu != "host":
        assert 200 <= totals.stack == totals.ram <= 260


@pytest.mark.parametrize("cpu", ["cortex-m0plus", "rv32imc", "atmega328p"])
def test_flash_is_the_function_and_its_table_alone(cpu):
    done = run(LOOK_UP, np.full((1, 50), 2), cpu, table=5000)
    assert done.values.tolist() == [-9]
    assert 5000 < done.flash < 5040
    assert rig.flash_bytes(HEADER.replace("TABLE", "5000"), LOOK_UP, cpu) == done.flash


@pytest.mark.parametrize("cpu", [cpu for cpu, core in CORES.items() if core.timings])
def test_counting_blocks_equals_counting_each_instruction(cpu, monkeypatch):
    steps, trace = [], emulation.Emulator.trace

    def step_by_step(emulator, row):
        hook = emulator._cpu.hook_add(unicorn.UC_HOOK_CODE, lambda *_: steps.append(1))
        emulator._cpu.ctl_flush_tb()
        emulator.call(row)
        emulator._cpu.hook_del(hook)
        return trace(emulator, row)

    monkeypatch.setattr(emulation.Emulator, "trace", step_by_step)
    # A step hook misses conditional instructions that are skipped, and these rows skip none.
    assert run(HALVE, -abs(ROWS[:1]), cpu).cost == len(steps) > 300


@pytest.mark.parametrize(("cycles", "counted"), [(100, True), (65_530, True), (1_000_000, True), (68_000_000, False)])
def test_avr_cycles_are_those_of_a_known_delay(cycles, counted):
    header = f"static inline int wait(void) {{ __builtin_avr_delay_cycles({cycles}); return 0; }}"
    cost = run(Call("wait", "float", 0, "int"), np.empty((1, 0)), "atmega328p", header=header).cost
    assert cycles < cost < cycles + 30 if counted else cost is None  # the call, the return and storing the result


def test_an_m0plus_refuses_instructions_that_it_lacks():
    header = "static inline int divide(const int *x) { return x[0] / x[1]; }"
    with pytest.raises(SvmkitError, match="crashed on the emulated cortex-m0plus"):
        run(Call("divide", "int", 50, "int"), ROWS, "cortex-m0plus", header=header, flags=["-mcpu=cortex-m4"])


def test_a_nearly_full_avr_still_runs_every_row():
    rows = np.repeat(np.arange(20) % 3, 50).reshape(20, 50)
    assert np.array_equal(run(LOOK_UP, rows, "atmega328p", table=31_700).values, -7 - rows[:, 0])


@pytest.mark.parametrize(("table", "floats"), [(32_760, 50), (40_000, 50), (3, 480)])
def test_too_much_for_an_avr_is_refused(table, floats):
    header, call = HEADER.replace("copy[50]", f"copy[{floats}]"), LOOK_UP if table > 3 else TOTAL
    with pytest.raises(tools.TooLarge, match="does not fit the atmega328p"):
        run(call, np.zeros((1, 50)), "atmega328p", table, header)


def test_a_sanitizer_finding_is_an_error():
    with pytest.raises(SvmkitError, match="out of bounds"):
        run(LOOK_UP, np.full((1, 50), 3), "host", flags=["-fsanitize=undefined"])


@pytest.mark.parametrize("cpu", ["host", "cortex-m0plus", "cortex-m4f", "rv32imc"])
def test_zig_serves_when_there_is_no_gcc(cpu, monkeypatch):
    pytest.importorskip("ziglang")
    monkeypatch.setattr(tools.shutil, "which", lambda name: None)
    done = rig.run(HEADER.replace("TABLE", "3"), TOTAL, ROWS, cpu, count=1)
    assert done.compiler == "zig cc"
    assert np.array_equal(done.values, abs(ROWS).sum(axis=1))
    assert cpu == "host" or done.flash < 2000


@pytest.mark.parametrize(
    ("cpu", "missing", "advice"),
    [
        ("cortex-m4f", "arm-none-eabi-gcc", r"apt install gcc-arm-none-eabi.*\[cc\]"),
        ("atmega328p", "avr-gcc", "apt install gcc-avr avr-libc"),
        ("atmega328p", "simavr", "apt install simavr"),
    ],
)
def test_a_missing_tool_says_what_to_install(cpu, missing, advice, monkeypatch):
    require_tools("avr-gcc")
    which = shutil.which
    monkeypatch.setattr(tools.shutil, "which", lambda name: None if name == missing else which(name))
    monkeypatch.setattr(tools, "find_spec", lambda name: None)
    with pytest.raises(SvmkitError, match=advice):
        rig.run(HEADER.replace("TABLE", "3"), TOTAL, ROWS, cpu)


@given(size=st.sampled_from([1, 15, 16, 17, 65_535, 65_537]) | st.integers(1, 300))
def test_objcopy_reads_our_intel_hex(size, tmp_path):
    require_tools("avr-objcopy")
    content = np.random.default_rng(size).bytes(size)
    (tmp_path / "a.hex").write_text(intel_hex(content))
    subprocess.run(["avr-objcopy", "-Iihex", "-Obinary", "a.hex", "a.bin"], cwd=tmp_path, check=True)
    assert (tmp_path / "a.bin").read_bytes() == content


@pytest.mark.parametrize(("cpu", "zig"), [("atmega328p", False), ("cortex-m0plus", False), ("cortex-m0plus", True)])
def test_the_stack_bound_follows_the_deepest_chain_of_calls(cpu, zig, tmp_path, monkeypatch):
    require_tools(*TOOLS[CORES[cpu].family])
    if zig:
        pytest.importorskip("ziglang")
        monkeypatch.setattr(tools.shutil, "which", lambda name: None)
    source = """
    #define FRAME(name, size, calls) \\
        static __attribute__((noinline)) int name(int i) { volatile char b[size]; b[i] = 1; b[0] = calls; return b[i]; }
    FRAME(leaf, 300, 0) FRAME(left, 200, leaf(i)) FRAME(right, 400, 0)
    int top(int i) { return left(i) + right(i); }
    """
    (tmp_path / "chain.c").write_text(source)
    assert 500 < stack_bound(tools.find_compiler(CORES[cpu]).compile(tmp_path, "chain.c", "-Os")) < 620
