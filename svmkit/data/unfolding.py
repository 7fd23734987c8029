"""Files in which each line holds a whole window, turned into a row for each sample."""

import re
from dataclasses import replace

import numpy as np

from svmkit.data.infer.columns import kind_of, numbers_of
from svmkit.data.infer.roles import named_columns
from svmkit.data.options import ReadOptions
from svmkit.data.parse import names
from svmkit.data.parse.table import Part, Table, Words
from svmkit.errors import SvmkitError
from svmkit.signals.window import Window

_USUAL_AXES = 12  # up to this many readings on a line are plainly one sample
_FEW_AXES = 64  # and more than this, if they are a window's length exactly, are plainly one window


def unfolded(table: Table, options: ReadOptions, window: Window | None = None) -> tuple[Table, ReadOptions]:
    """The table as it is, if a line is a sample. `window` is a model's. The options follow the columns that move."""
    length = window.length if window else int(text) if (text := str(options.window)).isdecimal() else None
    if table.first_index is not None or (options.axes is None and (not length or table.used_width < length)):
        return table, options
    named = named_columns(table, options)
    others = [column for column in range(table.used_width) if _is_no_reading(table, column, named, options)]
    readings = sorted(set(range(table.used_width)) - set(others))
    axes = _axes(table, len(readings), length, options, window)
    if axes is None:
        return table, options
    samples = len(readings) // axes
    places = np.array(readings).reshape(samples, axes)
    stems = [re.sub(r"\d", "", table.header[column]) for column in readings] if table.header else [""]
    if len(set(stems[:samples])) == 1 < len(set(stems)):  # x0, x1 and so on, and then y0
        places = places.reshape(axes, samples).T
    values = numbers_of(table, places.ravel().tolist(), options.missing or ()).reshape(-1, axes)
    titles = window.axes if window else [f"x{k + 1}" for k in range(axes)]

    def stretched(part: Part) -> Part:
        return replace(
            part, lines=part.lines.repeat(samples), cell=lambda line, column: part.cell(line, others[column - axes])
        )

    def moved(text: str | None) -> str | None:
        return str(axes + others.index(named[text]) + 1) if text in named else text

    words = {
        axes + place: Words(table.words[column].codes.repeat(samples), table.words[column].texts)
        for place, column in enumerate(others)
        if column in table.words
    }
    header = table.header and (*titles, *(table.header[column] for column in others))
    numbers = np.hstack([values, table.numbers[:, others].repeat(samples, 0)])
    long = Table(header, numbers, words, tuple(map(stretched, table.parts)), table.skipped, lines_apart=0)
    ignore = [moved(text) or "" for text in named if text not in (options.label, options.weight, options.group)]
    label, weight, group = map(moved, (options.label, options.weight, options.group))
    keep = [str(axis + 1) for axis in range(axes)]
    return long, replace(options, label=label, weight=weight, group=group, ignore=ignore, keep=keep)


def _is_no_reading(table: Table, column: int, named: dict[str, int], options: ReadOptions) -> bool:
    title = table.header[column] if table.header else ""
    described = bool(title) and (names.is_label(title) or names.is_id(title) or names.is_timestamp(title))
    return described or column in named.values() or kind_of(table, column, options.missing or ()) != "numbers"


def _axes(table: Table, count: int, length: int | None, options: ReadOptions, window: Window | None) -> int | None:
    """The readings in one sample, or None if that is the whole line."""
    if window is not None:
        by_name = set(window.axes) <= set(table.header or ())
        whole = count > len(window.axes) + 2 and count % (window.length * len(window.axes)) == 0
        return len(window.axes) if whole and not by_name else None
    if options.axes is None:
        assert length
        if table.header or count <= _USUAL_AXES or count % length:
            return None
        if count == length > _FEW_AXES:
            return 1
        raise SvmkitError(
            f"each line of {table.name} has {count:,} readings: "
            f"give --axes {count // length} if a line is one window, or --axes {count} if it is one sample"
        )
    if options.axes == count:
        return None
    if options.axes < 1 or not count or count % (options.axes * (length or 1)):
        raise SvmkitError(
            f"each line of {table.name} has {count:,} readings, which is not whole windows of --axes {options.axes}: "
            "check --window, and name any other column with --label or --ignore"
        )
    return options.axes
