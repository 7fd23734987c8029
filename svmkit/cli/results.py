"""Printing the figures of `svmkit.report.metrics.evaluate`."""

from typing import Any

from svmkit.cli.console import say, say_table
from svmkit.report import wording


def say_results(result: dict[str, Any], source: str) -> None:
    """`source` ends the phrase "On 45 rows of ..."."""
    figures = ", ".join(f"{name} {value}" for name, value in wording.headline(result))
    say(f"{wording.heading(result, source)}:", f"  {figures}")
    if "classes" in result:
        for table in wording.class_table(result), wording.confusion_table(result):
            if table.rows:
                say("")
                say_table(*table)
    if cautions := wording.cautions(result):
        say("", *cautions)
