"""`svmkit record`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from svmkit.cli.console import notice, say
from svmkit.cli.options import value
from svmkit.errors import SvmkitError
from svmkit.files import writing
from svmkit.text import counted

if TYPE_CHECKING:
    from svmkit.device.recording import Recorded, Recorder

_LONGEST = 24 * 3600  # seconds


def command(
    *,
    port: Annotated[str, value("PORT", "The board's serial port, such as /dev/ttyACM0 or COM3.", "--port")],
    label: Annotated[str, value("CLASS", "What the takes show. It starts each file's name.", "--label")],
    output: Annotated[Path, value("FOLDER", "Where the takes go. No file is ever replaced.", "-o", "--output")],
    seconds: Annotated[float, value("S", "The length of each take.")] = 2.0,
    takes: Annotated[int, Option(min=1, metavar="N", help="How many to record.")] = 1,
    countdown: Annotated[int, Option(min=0, max=60, metavar="S", help="Seconds to count before each take.")] = 3,
    baud: Annotated[int, Option(min=1, metavar="N", help="The speed that the board's program sets.")] = 115200,
) -> None:
    """Record labelled takes from a board, for svmkit train.

    The board prints a line of numbers for each sample. Ctrl-C stops, and keeps what has been recorded.

    \b
    svmkit record --port /dev/ttyACM0 --label wave --takes 20 -o gestures/
    svmkit record --port /dev/ttyACM0 --label rest --seconds 120 -o gestures/
    """
    from svmkit.cli.outputs import check_writable
    from svmkit.device.port import open_port
    from svmkit.device.recording import Recorded, Recorder, check_label

    check_label(label)
    if not 0 < seconds <= _LONGEST:
        raise SvmkitError(f"--seconds must be above 0 and at most {_LONGEST:,}, not {seconds:g}")
    if output.exists() and not output.is_dir():
        raise SvmkitError(f"{output} is a file: give -o a folder")
    with open_port(port, baud) as opened:
        with writing(output):
            output.mkdir(parents=True, exist_ok=True)
        check_writable("-o", output / f"{label}.csv")
        recorder = Recorder(opened, port)
        recorder.wait_for_readings()
        for number in range(1, takes + 1):
            for left in range(countdown, 0, -1):
                notice(f"{label}, take {number} of {takes}, in {left}")
                recorder.listen(1)
            notice(f"{label}: go")
            take = Recorded()
            try:
                recorder.listen(seconds, take)
            finally:
                _keep(recorder, take, output, label, whole=take.seconds >= seconds)
            if not take.rows:
                raise SvmkitError(f"no whole sample came in {seconds:g} s: check the board, or give more --seconds")


def _keep(recorder: "Recorder", take: "Recorded", folder: Path, label: str, *, whole: bool) -> None:
    from svmkit.device.recording import save

    if not take.rows:
        return
    path = save(folder, label, recorder.table(take))
    rate = f" at {recorder.rate:g} Hz" if recorder.rate else ""
    size = f"{counted(len(take.rows), 'sample')} of {counted(recorder.width, 'reading')}"
    say(f"Wrote {path}: {size}{rate}, {counted(take.n_bad, 'bad line')}.")
    if not whole:
        notice(f"That take was cut short after {take.seconds:.1f} s: delete it if it lacks the {label}.")
