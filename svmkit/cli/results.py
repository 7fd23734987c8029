"""Printing a model, and the figures of `svmkit.report.metrics.evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from svmkit.cli.console import say, say_table
from svmkit.report import wording
from svmkit.text import counted

if TYPE_CHECKING:
    from svmkit.model import Model


def say_results(result: dict[str, Any], source: str) -> None:
    """`source` ends the phrase "On 45 rows of ..."."""
    figures = ", ".join(f"{name} {value}" for name, value in wording.headline(result))
    say(f"{wording.heading(result, source)}:", *(f"  {line}" for line in (figures, *wording.alarm_lines(result))))
    for table in wording.tables(result):
        if table.rows:
            say("")
            say_table(*table)
    if cautions := wording.cautions(result):
        say("", *cautions)


def say_model(model: "Model", output: Path) -> None:
    from svmkit.report.summary import facts

    say(f"Wrote {output} ({counted(output.stat().st_size, 'byte')}):")
    say(*(f"  {name:<9} {text}" for name, text in facts(model)), "")
