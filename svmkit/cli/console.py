"""Everything that reaches the terminal. Users' text stays text: no markup, and no control characters."""

import io
import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

from svmkit.types import COMPILING, Progress

_QUIET_SECONDS = 0.7  # work that ends sooner shows no progress bar


def escape_what_cannot_be_shown() -> None:
    """A character that standard output's encoding lacks is written as its escape, as on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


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


def say_csv(blocks: Iterable[str]) -> None:
    """A terminal would obey control characters in a label, but a pipe needs it as it is, in UTF-8 like a file."""
    terminal = sys.stdout is not None and sys.stdout.isatty()
    if not terminal and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    for block in blocks:
        typer.echo("\n".join(map(printable, block.split("\n"))) if terminal else block, nl=False, color=True)


def say_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The first column is set left and the others right."""
    from rich.cells import cell_len

    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        say("  ".join([row[0] + gaps[0], *(gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))]).rstrip())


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
