"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from svmkit.errors import SvmkitError

# Written into files so that a later command can tell svmkit's output from the user's own work.
MODEL_MAGIC = b"SVMK\r\n\x1a\n"
IMAGE_MARK = "Drawn by svmkit"
LIBSVM_MARK = " \t"  # these files allow no comment, but LIBSVM skips blanks, and never writes these


def draft_beside(target: Path) -> Path:
    """A new name in the same folder, from which a rename cannot be left half done."""
    return target.with_name(f".svmkit-{secrets.token_hex(6)}.tmp")


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SvmkitError(f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a file that takes `path`'s place only if the block ends without an error."""
    with writing(path):
        if Path(path).exists() and not Path(path).is_file():
            # A device or pipe such as /dev/stdout must be written to, never replaced.
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        draft = draft_beside(target)
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_file(path: str | os.PathLike[str], content: bytes | str) -> None:
    with replacing(path) as stream:
        stream.write(content.encode() if isinstance(content, str) else content)
