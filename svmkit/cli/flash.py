"""`svmkit flash`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from svmkit.cli import options
from svmkit.cli import output_kinds as kinds
from svmkit.cli.console import progress_bar, say
from svmkit.cli.options import value
from svmkit.cli.outputs import check_outputs
from svmkit.errors import SvmkitError
from svmkit.targets import BOARDS
from svmkit.types import Precision


def command(
    model_file: options.ModelFile,
    board_name: Annotated[str, Option("--board", metavar="|".join(BOARDS), help="The board to build for.")],
    port: Annotated[
        str | None, value("PORT", "The board's serial port, such as /dev/ttyACM0 or COM3.", "--port")
    ] = None,
    output: Annotated[
        Path | None, value("FILE", "Write the firmware as a .hex, and do not upload.", "--output", "-o")
    ] = None,
    precision: Annotated[
        Precision | None, Option(help="Default: the one that the model remembers, else the highest that fits.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Put a model on a board, to answer over the serial port.

    This replaces the board's sketch.

    \b
    svmkit flash model.svmk --board uno --port /dev/ttyACM0
    """
    from svmkit.device.firmware import build_firmware, upload
    from svmkit.files import write_file
    from svmkit.model import load

    if (board := BOARDS.get(board_name)) is None:
        raise SvmkitError(
            f"there is no board {board_name!r}: choose from {', '.join(BOARDS)}, or use export --target arduino"
        )
    if board.protocol is None:
        if port is not None:
            raise SvmkitError(f"the {board.title} is flashed by copying a file to its drive: give -o FILE, not --port")
        output = output or Path(model_file.name).with_suffix(".hex")
    if (port is None) == (output is None):
        raise SvmkitError("give either --port PORT to upload, or -o FILE to build without uploading")
    check_outputs({"-o": (output, kinds.FIRMWARE)}, model_file, force=force)

    firmware = build_firmware(load(model_file), board, precision)
    say(
        f"Built in {firmware.precision} for the {board.title}: {firmware.flash:,} of {board.flash:,} bytes of flash, "
        f"at most {firmware.ram:,} of {board.ram:,} bytes of RAM."
    )
    if output is not None:
        write_file(output, firmware.hex)
        say(f"Wrote {output}." + ("" if board.protocol else " Copy it to the board's drive."))
    elif port is not None:
        with progress_bar() as progress:
            upload(firmware, port, progress)
        say(f"The board on {port} holds the model, and its self-test passed. Check it with svmkit verify --port.")
