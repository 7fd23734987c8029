"""Boards on ptys: an Arduino with its real bootloader in simavr, a micro:bit in QEMU, and the responder on the host."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import require, require_tools

tty = pytest.importorskip("tty", reason="needs ptys")

ARDUINO = Path("/usr/share/arduino/hardware")
# Per board: the chip, the bootloader and its address.
BOOTLOADERS = {
    # Debian's build of Optiboot is 20 bytes too long for its place at 0x7E00, so it gets a larger boot section.
    "uno": ("atmega328p", "optiboot/optiboot_atmega328.hex", 0x7C00),
    "nano-old": ("atmega328p", "atmega/ATmegaBOOT_168_atmega328.hex", 0x7800),
    "mega": ("atmega2560", "stk500v2/stk500boot_v2_mega2560.hex", 0x3E000),
}


@contextmanager
def process(command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as running:
        try:
            yield running
        finally:
            running.kill()


@contextmanager
def pty():
    """The board's end, and the name of the port."""
    master, slave = os.openpty()
    tty.setraw(slave)
    name = os.ttyname(slave)
    os.close(slave)
    os.set_blocking(master, False)
    with os.fdopen(master, "r+b", buffering=0) as stream:
        yield stream, name


@contextmanager
def on_pty(command):
    """The port of a program whose standard input is the board's end. The port vanishes when the program ends."""
    with pty() as (master, port), process(command, stdin=master, stdout=subprocess.DEVNULL):
        master.close()
        yield port


def binary(hex_file, folder, *options):
    subprocess.run(["avr-objcopy", "-Iihex", "-Obinary", *options, hex_file, folder / "part.bin"], check=True)
    return (folder / "part.bin").read_bytes()


@contextmanager
def arduino(board, folder, sketch=None):
    """The port of a board that holds its bootloader and, if given, a sketch's .hex."""
    require_tools("cc", "avr-objcopy")
    require(Path("/usr/include/simavr").exists() and ARDUINO.exists(), "libsimavr-dev and arduino-core-avr")
    chip, bootloader, address = BOOTLOADERS[board]
    flash = (binary(sketch, folder) if sketch else b"").ljust(address, b"\xff")
    without_version = ["-R.sec2"] if board == "uno" else []  # in that build it lands on top of the code
    flash += binary(ARDUINO / "arduino/avr/bootloaders" / bootloader, folder, *without_version)
    (folder / "flash.bin").write_bytes(flash)
    source = Path(__file__).with_name("arduino_board.c")
    subprocess.run(["cc", "-O1", source, "-lsimavr", "-o", folder / "board"], check=True)
    with on_pty([folder / "board", chip, folder / "flash.bin", address]) as port:
        yield port


@contextmanager
def microbit(hex_file):
    require_tools("qemu-system-arm")
    machine = ["qemu-system-arm", "-M", "microbit", "-display", "none", "-monitor", "none", "-serial", "pty"]
    with process([*machine, "-device", f"loader,file={hex_file}"], stdout=subprocess.PIPE, text=True) as qemu:
        yield re.search(r"/dev/\S+", qemu.stdout.readline())[0]


def build_sketch(sketch, libraries, folder):
    """Compile for the Uno with Debian's arduino-builder, and return the .hex."""
    require_tools("arduino-builder")
    folder.mkdir(exist_ok=True)
    command = ["arduino-builder", "-compile", "-fqbn", "arduino:avr:uno", "-warnings", "all"]
    command += ["-hardware", "/usr/share/arduino-builder", "-hardware", ARDUINO, "-tools", "/usr/bin"]
    command += ["-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"]
    command += ["-libraries", libraries, "-build-path", folder, sketch]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert not [line for line in done.stderr.splitlines() if "warning" in line and str(libraries) in line]
    return folder / f"{sketch.name}.hex"
