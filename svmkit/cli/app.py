"""The `svmkit` command."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from svmkit import __version__
from svmkit.cli.console import notice
from svmkit.errors import SvmkitError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

for name in (
    "train",
    "tune",
    "predict",
    "eval",
    "info",
    "explain",
    "plot",
    "shrink",
    "export",
    "verify",
    "flash",
    "import",
):
    module = f"svmkit.cli.{name}_" if name == "import" else f"svmkit.cli.{name}"
    if find_spec(module):
        app.command(name)(import_module(module).command)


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
    try:
        app()
    except SvmkitError as error:
        notice(f"error: {error}")
        sys.exit(1)
    except BrokenPipeError:
        os._exit(1)
