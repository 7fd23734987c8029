"""Building the serial responder as a board's whole program, and uploading it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from svmkit.codegen.header import fingerprint
from svmkit.codegen.header import render as render_header
from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.agreement import checked_plan
from svmkit.device.image import intel_hex, read_elf
from svmkit.device.link import connect
from svmkit.device.memory import check_fits, stack_bound
from svmkit.device.packages import package_files, template_values
from svmkit.device.sources import render
from svmkit.device.tools import TimedOut, TooLarge, complaint, find_compiler, find_tool, run_tool
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.targets import CORES, Board
from svmkit.types import Precision, Progress, no_progress

_NAME = "model"
HANDSHAKE_SECONDS = 15.0
BITS_PER_BYTE = 100  # written and read back, with framing and waits, and a wide margin


@dataclass(frozen=True)
class Firmware:
    board: Board
    precision: Precision
    fingerprint: int
    hex: str
    flash: int
    ram: int  # an upper bound: variables, and the deepest chain of calls


def build_firmware(model: Model, board: Board, precision: Precision | None = None) -> Firmware:
    """In the precision asked for or remembered, else the highest that fits. Raises `TooLarge` if none does."""
    precision = precision or model.precision
    *higher, lowest = [precision] if precision else get_args(Precision)
    for each in higher:
        with suppress(TooLarge):
            return _build(checked_plan(model, each)[0], board)
    return _build(checked_plan(model, lowest)[0], board)


def _build(plan: Plan, board: Board) -> Firmware:
    check_fits(plan, board.title, board.flash, board.ram)
    header = render_header(plan, _NAME)
    compiler = find_compiler(CORES[board.cpu])
    files = {Path(place).name: text for place, text in package_files("cmake", header, plan, _NAME).items()}
    files |= {
        source: render(f"firmware/{source}", board=board, **template_values(plan, _NAME))
        for source in filter(None, (board.main, board.linker_script))
    }
    with TemporaryDirectory(prefix="svmkit-") as place:
        folder = Path(place)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        objects = [compiler.compile(folder, source, "-Os") for source in (board.main, f"{_NAME}_serial.c")]
        layout = ("-T", board.linker_script, *compiler.bare_link) if board.linker_script else ()
        compiler.run(folder, *map(str, objects), *layout, "-Wl,--gc-sections", "-o", "firmware.elf")
        image = read_elf(folder / "firmware.elf")
        ram = image.static_ram + stack_bound(*objects)
    for memory, needed, present in (("flash", len(image.flash), board.flash), ("RAM", ram, board.ram)):
        if needed > present:
            raise TooLarge(board.title, f"with the serial code it needs {needed:,} bytes of {memory}, of {present:,}")
    return Firmware(board, plan.precision, fingerprint(plan.model), intel_hex(image.flash), len(image.flash), ram)


def upload(firmware: Firmware, port: str, progress: Progress = no_progress) -> None:
    """Write the firmware through the board's bootloader, and return once it has passed its self-test there."""
    progress("uploading", 0.0)
    _run_avrdude(firmware, port)
    progress("waiting for the self-test", 0.8)
    with connect(port) as link:
        link.greet(firmware.fingerprint)


def _run_avrdude(firmware: Firmware, port: str) -> None:
    board, avrdude = firmware.board, find_tool("avrdude")
    with connect(port):
        pass  # a wrong or busy port is better explained here than by avrdude
    command = [avrdude, "-q", "-p", board.cpu, "-c", str(board.protocol), "-P", port, "-b", str(board.upload_baud)]
    with TemporaryDirectory(prefix="svmkit-") as folder:
        path = Path(folder, "firmware.hex")
        path.write_text(firmware.hex)
        seconds = HANDSHAKE_SECONDS + firmware.flash * BITS_PER_BYTE / board.upload_baud
        try:
            done = run_tool([*command, "-D", "-U", f"flash:w:{path}:i"], Path.cwd(), seconds)
        except TimedOut:
            reason = "the board did not answer in time"
        else:
            if done.returncode == 0:
                return
            # avrdude reports, and carries on from, a port that has no reset line.
            reason = complaint("\n".join(line for line in done.stdout.splitlines() if "TIOCMGET" not in line))
    raise SvmkitError(
        f"the upload to {port} failed ({reason}): check the cable, the port and --board (many Nano clones are nano-old)"
    )
