"""Weka's ARFF as comma-separated text, so that its rows are read like any others."""

import io
import re

from svmkit.data.parse.lines import Lines
from svmkit.errors import SvmkitError
from svmkit.text import shown

_QUOTED = re.compile(r"(^|,) *'((?:[^'\\\n]|\\.)*)'", re.MULTILINE)


def is_arff(head: list[str]) -> bool:
    return next((line for line in map(str.strip, head) if line and line[0] != "%"), "").lower().startswith("@relation")


def arff_lines(name: str, lines: Lines) -> Lines:
    """The names stand in place of `@data`, and the rows keep their lines."""
    from scipy.io.arff import loadarff

    header, *rows = re.split(r"(?im)^[ \t]*@data[ \t]*$", lines.text, maxsplit=1)
    if not rows or re.search(r"(?m)^\{", rows[0]) or re.search(r"(?im)\srelational[ \t]*$", header):
        raise SvmkitError(f"{name} is ARFF without plain rows after @data: save it as CSV")
    declared = re.sub(r"(?im)\sstring[ \t]*$", " numeric", header)  # SciPy knows no strings, and only names are needed
    try:
        names = loadarff(io.StringIO(declared + "@data\n"))[1].names()
    except Exception as error:  # SciPy raises half a dozen kinds for a bad header
        raise SvmkitError(f"cannot read the ARFF header of {name} ({shown(str(error))}): correct it") from None
    titles = ",".join(_in_quotes(title.strip("'\"")) for title in names)
    body = _QUOTED.sub(lambda cell: cell[1] + _in_quotes(re.sub(r"\\(.)", r"\1", cell[2])), rows[0])
    return Lines("\n" * header.count("\n") + titles + body)


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
