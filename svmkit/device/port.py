"""Opening a serial port, with one clear line for each way that it fails."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from svmkit.errors import SvmkitError, needs_extra

_POLL_SECONDS, _WRITE_SECONDS = 0.1, 2.0


@contextmanager
def open_port(name: str, baud: int) -> Iterator[Any]:
    with needs_extra("device", "talking to a board"):
        import serial

    try:
        port = serial.Serial(name, baud, timeout=_POLL_SECONDS, write_timeout=_WRITE_SECONDS, exclusive=True)
    except (OSError, ValueError, OverflowError) as error:
        raise SvmkitError(_cannot_open(name, error)) from None
    try:
        with port:
            yield port
    except OSError:
        raise SvmkitError(
            f"the connection on {name} was lost: check the cable, and close other programs that use the port"
        ) from None


def _cannot_open(name: str, error: Exception) -> str:
    from serial.tools.list_ports import comports

    # On Windows pyserial passes the cause on as text alone. A port in use is a PermissionError there.
    code = errno.ENOENT if "FileNotFoundError" in str(error) else getattr(error, "errno", None)
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return f"{name} is busy: close the serial monitor or other program that has it open"
    if code == errno.EACCES:
        return f"no permission to open {name}: on Linux, join the dialout group and log in again"
    reason = os.strerror(code) if code else "it is not a serial port"
    ports = ", ".join(sorted(port.device for port in comports() if port.vid))
    return f"cannot open {name} ({reason}): " + (
        f"the USB serial ports here are {ports}" if ports else "plug the board in and give its port"
    )
