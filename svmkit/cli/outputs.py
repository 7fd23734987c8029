"""Refusing, before any work, an output that cannot be written or that would destroy something."""

import os
from collections.abc import Mapping
from pathlib import Path

from svmkit.cli.output_kinds import MODEL, Kind
from svmkit.errors import SvmkitError
from svmkit.files import draft_beside

_MODEL = ".svmk"
_NOT_MODELS = (".h", ".hpp", ".c", ".cpp", ".ino", ".hex", ".csv", ".tsv", ".xlsx", ".html", ".zip")


def check_outputs(
    outputs: Mapping[str, tuple[Path | None, Kind | None]], *inputs: Path | str | None, force: bool
) -> None:
    """`outputs` has each option's file and what is to go in it. A folder has no kind."""
    taken: dict[Path, str] = {}
    for option, (path, kind) in outputs.items():
        if path is None:
            continue
        if (other := taken.setdefault(path.resolve(), option)) != option:
            raise SvmkitError(f"{other} and {option} both name {path}: choose two files")
        if str(path) == "-":
            raise SvmkitError(f"{option} cannot write to standard output: give a file's name")
        _check_not_an_input(path, inputs)
        _check_ending(option, path, kind is MODEL)
        if kind is None:
            continue
        check_writable(option, path)
        if not force and path.is_file() and path.stat().st_size and not kind.is_ours(path):
            raise SvmkitError(
                f"{path} is not {kind.title} that svmkit wrote, and would be lost: give {option} another file, "
                "or add --force"
            )


def _check_not_an_input(path: Path, inputs: tuple[Path | str | None, ...]) -> None:
    if not path.exists():
        return
    from svmkit.data.parse.sources import expand

    files = [file for source in inputs if source and source != "-" for file in expand(str(source))]
    if any(map(path.samefile, files)) or (
        "-" in inputs and path.is_file() and os.path.samestat(path.stat(), os.fstat(0))
    ):
        raise SvmkitError(f"{path} is also an input: choose another output file")


def _check_ending(option: str, path: Path, is_model: bool) -> None:
    """The wrong ending shows that the user expects something else, and may be about to lose a file."""
    ending = path.suffix.lower()
    if is_model and ending in _NOT_MODELS:
        raise SvmkitError(
            f"{option} writes a model, not a {ending} file: name it {path.stem}{_MODEL} (svmkit export makes C from it)"
        )
    if ending == _MODEL and not is_model:
        raise SvmkitError(f"{option} does not write a model here, so it cannot be {path}: give it another ending")


def check_writable(option: str, path: Path) -> None:
    if path.is_dir():
        raise SvmkitError(f"cannot write {path}: it is a folder; give {option} the name of a file")
    if not path.parent.is_dir():
        raise SvmkitError(f"cannot write {path}: there is no folder {path.parent}; create it first")
    if path.exists() and not path.is_file():
        return  # a device or a pipe is written in place
    draft = draft_beside(path.resolve())
    try:
        draft.touch(exist_ok=False)
        draft.unlink()
    except OSError as error:
        raise SvmkitError(f"cannot write {path}: {error.strerror}; give {option} a file in another folder") from None
