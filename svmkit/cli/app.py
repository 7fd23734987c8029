"""The `svmkit` command."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from svmkit import __version__
from svmkit.cli import eval, explain, export, flash, import_, info, plot, predict, shrink, train, tune, verify
from svmkit.cli.console import notice
from svmkit.errors import SvmkitError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for module in (train, tune, predict, eval, info, explain, plot, shrink, export, verify, flash, import_):
    app.command(module.__name__.rpartition(".")[2].rstrip("_"))(module.command)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"svmkit {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Train support vector machines and export them as C for microcontrollers."""


def main() -> None:
    # Importing Numba makes some 200,000 objects that live to the end; looking them over takes a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="svmkit", standalone_mode=False))
    except typer.TyperException as error:
        notice(f"error: {error.format_message().rstrip('.')}; see --help")
        sys.exit(2)
    except SvmkitError as error:
        notice(f"error: {error}")
        sys.exit(1)
    except MemoryError:
        notice("error: out of memory: use fewer rows or features, or a smaller --cache-mb")
        sys.exit(1)
