"""Which column is the label, which are features, and which are set aside."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from svmkit.data.infer.categorical import looks_categorical, value_counts
from svmkit.data.infer.columns import (
    Kind,
    holds_readings,
    is_row_id,
    is_timestamp,
    is_whole,
    kind_of,
    side_settings,
    takes_turns,
    ticks,
)
from svmkit.data.infer.labels import FILE_LABELS, are_class_codes, label_numbers
from svmkit.data.options import ReadOptions
from svmkit.data.parse import names
from svmkit.data.parse.table import Table
from svmkit.errors import SvmkitError
from svmkit.model.features import default_names
from svmkit.text import shown


@dataclass(frozen=True)
class Roles:
    features: Sequence[int]
    label: int | None = None
    by_file: bool = False  # the files' names are the labels
    weight: int | None = None
    group: int | None = None
    aside: dict[int, str] = field(default_factory=dict)  # why each column that was left out unasked was left out
    categorical: dict[int, bool] = field(default_factory=dict)  # such features, and whether the user named each


def training_roles(table: Table, options: ReadOptions) -> Roles:
    markers = options.missing or ()
    weight, group = find_column(table, options.weight, "--weight"), find_column(table, options.group, "--group")
    by_file = names_files(table, options.label)
    label = None if by_file else find_column(table, options.label, "--label")
    ignored = find_columns(table, options.ignore, "--ignore")
    named = find_columns(table, options.categorical, "--categorical")
    if label is not None and label in {*ignored, weight, group}:
        raise SvmkitError(f"{table.title(label)} is the label, so it cannot be ignored, a weight or a group as well")
    if table.first_index is not None and label is None:
        label = table.width - 1
    taken = {*ignored, label, weight, group}
    kinds = {column: kind_of(table, column, markers) for column in range(table.width) if column not in taken}
    kinds = {column: kind for column, kind in kinds.items() if not table.is_blank(column)}
    wants_label = options.task != "novelty" or options.label is not None or options.normal is not None
    if label is None and not by_file:
        label = named_label(table, {c: kind for c, kind in kinds.items() if c not in named}, wants_label)
    kept = {label, *named, *find_columns(table, options.keep, "--keep")}
    aside = {} if table.first_index is not None else _set_aside(table, kinds, kept, options)
    free = {column: kind for column, kind in kinds.items() if column not in aside}
    if label is None and not by_file and wants_label:
        label = _likely_label(table, {c: kind for c, kind in free.items() if c not in named} or free, options)
        by_file = label is None
    features = [column for column in free if column != label]
    if not features:  # in a calibration table, a column that counts up is the one feature
        features = [column for column, why in aside.items() if kinds[column] == "numbers" and why != "empty"][-1:]
        features = [column for column in features if not (table.header and names.is_id(table.header[column]))]
        aside = {column: why for column, why in aside.items() if column not in features}
    categorical = _categorical(table, features, kinds, named, options, labelled=label is not None or by_file)
    _check_features(table, features, kinds | dict.fromkeys(categorical, "numbers"))
    table.check_decoded([*features, *([label] if label is not None and wants_label else [])])
    if table.first_index is None and len(features) > 1:
        _check_for_clocks(table, [column for column in features if column not in kept])
    if label is not None and not wants_label:
        aside[label] = "label"
    return Roles(features, label, by_file, weight, group, aside, categorical)


def named_columns(table: Table, options: ReadOptions) -> dict[str, int]:
    """The columns that the options give another use than a feature's, by the text that names each."""
    label = None if names_files(table, options.label) else options.label
    given = {"--label": label, "--weight": options.weight, "--group": options.group}
    ignored = {str(column + 1): column for column in find_columns(table, options.ignore, "--ignore")}
    return ignored | {text: table.find(text, option) for option, text in given.items() if text is not None}


def feature_names_of(table: Table, columns: Sequence[int]) -> tuple[str, ...]:
    """A distinct name for each column."""
    if table.first_index is not None:
        return tuple(f"x{column + table.first_index}" for column in columns)
    if table.header is None:
        return default_names(len(columns))
    distinct = distinct_header(table.header)
    return tuple(distinct[column] for column in columns)


def distinct_header(header: Sequence[str]) -> tuple[str, ...]:
    distinct: dict[str, None] = {}
    for position, name in enumerate(header, 1):
        name = name or f"column{position}"
        while name in distinct:
            name = f"{name}_{position}"
        distinct[name] = None
    return tuple(distinct)


def find_column(table: Table, text: str | None, option: str) -> int | None:
    return None if text is None else table.find(text, option)


def find_columns(table: Table, texts: Sequence[str] | None, option: str) -> list[int]:
    """A text that is not itself a column's name may be several, with commas between them."""
    split = ([text] if table.header and text in table.header else text.split(",") for text in texts or ())
    return [table.find(text.strip(), option) for several in split for text in several]


def names_files(table: Table, label: str | None) -> bool:
    return label in FILE_LABELS and names.position(label, table.header or ()) is None


def _set_aside(table: Table, kinds: dict[int, Kind], kept: set[int | None], options: ReadOptions) -> dict[int, str]:
    aside: dict[int, str] = {}
    settings, recording = side_settings(table), options.window is not None or options.events is not None
    for column, kind in kinds.items():
        if column in kept:
            continue
        if kind in ("dates", "empty"):
            aside[column] = kind
        elif column in settings:
            aside[column] = "settings"
        elif is_row_id(table, column, kind) and (table.header or not holds_readings(table, column)):
            aside[column] = "row id"
        elif is_timestamp(table, column, recording=recording) and not _may_be_target(table, column, options):
            aside[column] = "timestamp"
    return aside


def _categorical(
    table: Table, features: list[int], kinds: dict[int, Kind], named: list[int], options: ReadOptions, *, labelled: bool
) -> dict[int, bool]:
    """With no label in sight, a column of text may be the label, so it is a feature only when it is named."""
    tabular = options.window is None and options.events is None and table.first_index is None
    for column in features:
        if kinds[column] == "text" and not tabular and takes_turns(table, column):
            raise SvmkitError(
                f"the lines of {table.name} seem to come from several sensors in turn ({table.title(column)}): "
                "print each sample on one line, or put a colon after each sensor's name"
            )
    if named and not (tabular and set(named) <= set(features)):
        raise SvmkitError("--categorical is for a table's features: not for its label, a recording or a sparse file")
    texts = [column for column in features if kinds[column] == "text" and tabular and labelled]
    few = [column for column in texts if looks_categorical(value_counts(table, column, options.missing or ()))]
    return {column: False for column in few if not holds_readings(table, column)} | dict.fromkeys(named, True)


def _may_be_target(table: Table, column: int, options: ReadOptions) -> bool:
    """A target may rise all through a recording, as wear does."""
    named = bool(table.header and names.mentions_time(table.header[column]))
    last = options.task == "regress" and options.label is None and column == table.used_width - 1
    return last and not named and not is_timestamp(table, column)


def _check_for_clocks(table: Table, features: Sequence[int]) -> None:
    for column in features:
        if ticks(table, column):
            raise SvmkitError(
                f"{table.title(column)} of {table.name} rises in even steps: give --keep {table.option(column)} if it "
                f"is a reading, or --ignore {table.option(column)} if it is a clock or a counter"
            )


def named_label(table: Table, kinds: dict[int, Kind], must_choose: bool) -> int | None:
    if table.header is None:
        return None
    keys = {column: names.key(table.header[column]) for column, kind in kinds.items() if kind != "empty"}
    # A lone y is a label, but beside z it is an axis, and beside x and a column of text it is a coordinate.
    lone_y = must_choose and "z" not in keys.values() and "text" not in kinds.values()
    if lone_y and "x" in keys.values():
        lone_y = len(table.parts) == 1 and keys[max(keys)] == "y"
    for group in (*names.LABEL_NAMES, {"y"} if lone_y else set()):
        found = [column for column, key in keys.items() if key in group]
        if len(found) > 1:
            raise _ambiguous(table, found)
        if found:
            return found[0]
    return None


def _likely_label(table: Table, free: dict[int, Kind], options: ReadOptions) -> int | None:
    """The label of a table whose header does not name one. None means the files' names."""
    markers = options.missing or ()
    texts = [column for column, kind in free.items() if kind == "text"]
    if options.task == "regress" and len(texts) < len(free):
        return max(column for column in free if column not in texts)
    repeating = [column for column in texts if len(table.word_counts(column)) <= max(table.n_rows / 2, 10)]
    if len(repeating) > 1:
        raise _ambiguous(table, repeating)
    if repeating:
        last = label_numbers(table, max(free), markers)
        if max(free) not in texts and is_whole(last) and are_class_codes(last):
            raise _ambiguous(table, [repeating[0], max(free)])
        return repeating[0]
    _check_features(table, list(free), free)
    ends = {column: label_numbers(table, column, markers) for column in (min(free), max(free))}
    likely = [column for column, values in ends.items() if is_whole(values) and are_class_codes(values)]
    if len(likely) == 2 and likely[0] > 0 and len(ends[likely[0]]) > len(ends[likely[1]]):
        del likely[0]  # it is an end only because an id was set aside, and it looks less like classes
    if len(table.parts) > 1 and not likely:
        return None
    if len(table.parts) > 1 and len(likely) == 1 and not _is_constant_in_each_file(table, likely[0]):
        raise SvmkitError(
            f"the classes may be {table.title(likely[0])} or the files' names: "
            f"give --label {table.option(likely[0])}, --label file or --label folder"
        )
    if len(likely) > 1:
        raise _ambiguous(table, likely)
    if likely or (options.task == "classify" and is_whole(ends[max(free)])):
        return likely[0] if likely else max(free)
    raise SvmkitError(
        f"no column of {table.name} is plainly the label: name it, as in --label {table.option(max(free))} for "
        f"{table.title(max(free))}, or give a file per class or a file of labels, or use --task novelty"
    )


def _is_constant_in_each_file(table: Table, column: int) -> bool:
    return not np.diff(table.numbers[:, column])[np.diff(table.part_of_row) == 0].any()


def _ambiguous(table: Table, columns: Sequence[int]) -> SvmkitError:
    choices = " or ".join(table.title(column) for column in columns[:8])
    options = " or ".join(f"--label {table.option(column)}" for column in columns[:8])
    return SvmkitError(f"the label of {table.name} may be {choices}: give {options}")


def _check_features(table: Table, features: Sequence[int], kinds: dict[int, Kind]) -> None:
    if not features:
        raise SvmkitError(f"{table.name} has no column left to use as a feature: check its separator and --ignore")
    texts = [column for column in features if kinds[column] == "text"]
    table.check_decoded(texts)
    for column in texts:
        if holds_readings(table, column):
            place, word = table.first_of(column, filter(None, table.word_counts(column)))
            raise SvmkitError(
                f"{place}: {shown(word)} and the cells below it seem to be readings with text around them: "
                "save each number alone in its cell"
            )
    if texts:
        place, word = table.first_of(texts[0], filter(None, table.word_counts(texts[0])))
        ignores = " ".join(f"--ignore {table.option(column)}" for column in texts[:8])
        raise SvmkitError(
            f"{place} holds text such as {shown(word)}, and features must be numbers: convert it, "
            f"give --categorical {table.option(texts[0])} if it is one of a few kinds, or leave it out with {ignores}"
        )
