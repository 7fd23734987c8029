"""CSV output that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from svmkit.data.parse.cells import is_number


def csv_blocks(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """The text of a table, some thousands of rows at a time."""
    rows = iter(rows)
    block: list[Sequence[object]] = [header]
    while block:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(safe_cell, row) for row in block)
        yield text.getvalue()
        block = list(islice(rows, 4096))


def safe_cell(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text such as `=1+1`. A number such as `-4` is left alone."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and not is_number(cell):
        return "'" + cell
    return cell
