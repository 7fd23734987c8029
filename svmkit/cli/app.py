"""The `svmkit` command."""

import atexit
import gc
import signal
import sys
from collections import Counter
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from svmkit import __version__
from svmkit.cli import eval, explain, export, flash, import_, info, plot, predict, record, shrink, train, tune, verify
from svmkit.cli.console import escape_what_cannot_be_shown, notice
from svmkit.cli.options import with_groups_spread
from svmkit.errors import SvmkitError

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer would keep the last of an option's values, and drop the others without a word."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and isinstance(option, TyperOption) and not (option.multiple or option.is_flag):
                ctx.fail(f"{option.opts[0]} takes one value, and was given {count}")
        return super().parse_args(ctx, args)


for module in (record, train, tune, predict, eval, info, explain, plot, shrink, export, verify, flash, import_):
    app.command(module.__name__.rpartition(".")[2].rstrip("_"), cls=_Command)(with_groups_spread(module.command))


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
    """Train support vector machines and export them as C for microcontrollers.

    \b
    svmkit train data.csv --holdout 0.3 -o model.svmk
    svmkit export model.svmk --precision int8 -o model.h
    svmkit verify model.svmk data.csv --cpu cortex-m0plus
    """


def _usage_mistake(error: typer.TyperException) -> str:
    """Typer's message without its validator's jargon, and the help to read."""
    message = error.format_message().replace("Value error, ", "").replace("Input should be a valid", "give a plain")
    message = message.partition(", unable to parse")[0].rstrip(".")
    context = getattr(error, "ctx", None)
    see = " See" if message.endswith("?") else "; see"
    return f"{message}{see} {context.command_path if context else 'svmkit'} --help"


def main() -> None:
    # Importing Numba makes some 200,000 objects that live to the end; looking them over takes a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    escape_what_cannot_be_shown()
    # As for Ctrl-C, the stack unwinds, which removes temporary files. `nohup` has set SIGHUP to be ignored.
    for stop in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="svmkit", standalone_mode=False))
    except typer.TyperException as error:
        notice(f"error: {_usage_mistake(error)}")
        sys.exit(2)
    except SvmkitError as error:
        notice(f"error: {error}")
        sys.exit(1)
    except OSError as error:
        notice(f"error: {error.filename or 'input or output failed'}: {error.strerror or error}")
        if error.filename is None:
            with suppress(OSError):
                sys.stdout.close()  # or Python would try the same write again as it exits
        sys.exit(1)
    except MemoryError:
        notice("error: out of memory: use fewer rows or features, or a smaller --cache-mb")
        sys.exit(1)
