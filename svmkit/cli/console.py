"""Everything that reaches the terminal. Users' text stays text: no markup, and no control characters."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import typer

from svmkit.errors import SvmkitError
from svmkit.types import COMPILING, Progress

_QUIET_SECONDS = 0.7  # work that ends sooner shows no progress bar


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def say(*lines: str) -> None:
    """Results, on standard output."""
    for line in lines:
        typer.echo(printable(line))


def notice(*lines: str) -> None:
    """What is not the result, on standard error."""
    for line in lines:
        typer.echo(printable(line), err=True)


def say_json(value: dict[str, Any]) -> None:
    typer.echo(json.dumps(value, indent=2, allow_nan=False))


def say_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The first column is set left and the others right."""
    from rich.cells import cell_len

    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        say("  ".join([row[0] + gaps[0], *(gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))]).rstrip())


def check_output(output: Path | None, *inputs: Path | str | None) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    if output is None:
        return
    if not output.parent.is_dir():
        raise SvmkitError(f"cannot write {output}: there is no folder {output.parent}")
    if not output.exists():
        return
    from svmkit.data.sources import expand

    if any(output.samefile(path) for source in inputs if source and source != "-" for path in expand(str(source))):
        raise SvmkitError(f"{output} is also an input: choose another output file")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A callback that shows slow work on standard error: a bar on a terminal, else a line for each stage."""
    started = time.monotonic()
    shown: list[Any] = []

    def report(stage: str, fraction: float) -> None:
        if time.monotonic() - started < _QUIET_SECONDS and stage != COMPILING:
            return
        if not sys.stderr.isatty():
            if stage not in shown:
                shown.append(stage)
                notice(f"{stage}...")
            return
        if not shown:
            from rich import console, progress

            columns = progress.TextColumn("{task.description}", markup=False), progress.BarColumn()
            bar = progress.Progress(
                *columns, progress.TimeElapsedColumn(), console=console.Console(stderr=True), transient=True
            )
            shown.extend([stack.enter_context(bar), bar.add_task(stage, total=1.0)])
        shown[0].update(shown[1], description=printable(stage), completed=fraction)

    with ExitStack() as stack:
        yield report
