"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .svmk model file.")]
Data = Annotated[
    list[str], Argument(metavar="DATA...", help="Tables, logs, workbooks or folders; - is standard input.")
]
Label = Annotated[str | None, Option(metavar="COLUMN", help="The label column, by name or 1-based position.")]
Ignore = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="A column that is not a feature. Repeat for more."),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Missing = Annotated[
    list[str] | None,
    Option(metavar="TEXT", help="Another marker for a missing cell, such as -999."),
]
Group = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Keep rows that share this column's value on one side of every split."),
]
Seed = Annotated[int, Option(min=0, help="Seed for every random choice.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
