"""Files in, a `Dataset` out: for training, or for a model that exists."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from svmkit.arrays import all_finite
from svmkit.data.dataset import Dataset
from svmkit.data.infer.categorical import categories_of, check_not_the_label, features_of
from svmkit.data.infer.clock import Clock
from svmkit.data.infer.columns import numbers_of
from svmkit.data.infer.labels import Labels, column_labels, file_labels, infer_task, labelled_with
from svmkit.data.infer.matching import schema_roles, sparse_indices
from svmkit.data.infer.roles import Roles, feature_names_of, training_roles
from svmkit.data.merging import read_table
from svmkit.data.notes import changes_line, describe
from svmkit.data.options import ReadOptions
from svmkit.data.parse.audio import is_audio
from svmkit.data.parse.sources import Source, Sources, read_sources
from svmkit.data.parse.table import Table
from svmkit.data.recordings import Recordings, cut, rate_warning
from svmkit.data.sounds import sound_takes, sounds_for_training, sounds_matching
from svmkit.data.takes import Takes, event_names
from svmkit.data.unfolding import unfolded
from svmkit.errors import SvmkitError, check_keywords
from svmkit.model import Model
from svmkit.model.labels import LabelIndex
from svmkit.model.schema import Layout, Schema
from svmkit.signals.recipes import candidates
from svmkit.signals.window import Window, in_samples
from svmkit.text import shown
from svmkit.types import Array

Files = Iterator[tuple[Source, bytes]]

_PAUSE = 8  # samples that part two recordings, until the window's own length is known


def read(sources: Sources, model: Model | None = None, **options: Any) -> Any:
    """Read files, folders or patterns: rows to train on, or with `model`, rows of its features and any labels.

    `options` are the fields of `ReadOptions`. The result is a `Dataset`, or for events `Takes`.
    """
    check_keywords("read", options, ReadOptions.__dataclass_fields__)
    reading = ReadOptions(**options)
    if reading.events is not None if model is None else model.detector is not None:
        return read_takes(sources, reading, model.schema if model else None, need_label=None)
    return (
        read_training(sources, reading) if model is None else read_for_model(sources, model, reading, need_label=None)
    )


@np.errstate(over="ignore")  # in the steps between readings near 1e308, which say nothing about a column
def read_training(sources: Sources, options: ReadOptions | None = None) -> Dataset:
    """Read files, folders or patterns, and decide the label, the features and the task."""
    options = options or ReadOptions()
    if options.normal is not None and options.task is None:
        options = replace(options, task="novelty")
    files, audio = _opened(sources, options)
    if audio:
        return sounds_for_training(files, options)
    if options.window is None and (options.features or (options.hop, options.rate, options.axes) != (None,) * 3):
        raise SvmkitError("--hop, --rate, --axes and --features are for recordings: give --window too")
    data, table, roles, labelled = _training_rows(files, options)
    data, rows, skipped = _usable(data, table, roles, labelled, keep_all=False)
    if options.window is None:
        return replace(data, notes=describe(data, table, roles, skipped))
    rate = options.rate
    if rate is None and str(options.window).lower().endswith("s"):
        rate = _recordings(data, table, roles, rows, _PAUSE).usual_rate(2)
    length = in_samples(options.window, rate, "--window")
    recordings = _recordings(data, table, roles, rows, length)
    rate = recordings.usual_rate(length) if rate is None else rate
    hop = None if options.hop is None else in_samples(options.hop, rate, "--hop")
    window = Window.of(data.X, data.feature_names, length, hop, options.features, rate)
    window, *_ = windows = candidates(window, novelty=data.task == "novelty")
    data, left_out = cut(recordings, window, training=True, for_splitting=True)
    data = replace(data, candidates=windows)
    guessed = recordings.clock.guessed if recordings.clock and options.rate is None else None
    notes = describe(data, table, roles, skipped + left_out, guessed)
    return replace(data, notes=notes + rate_warning(recordings, window.rate, window.length))


def read_for_model(sources: Sources, model: Model, options: ReadOptions | None = None, **how: Any) -> Dataset:
    """Read rows of a model's features, as `read_matching` does with the same keywords."""
    return read_matching(sources, model.schema, options, **how)


@np.errstate(over="ignore")
def read_matching(
    sources: Sources,
    schema: Schema,
    options: ReadOptions | None = None,
    *,
    need_label: bool | None = False,
    for_splitting: bool = False,
) -> Dataset:
    """Read rows that have a schema's features.

    With `need_label=False` every row is kept and `y` is None. With True, the rows that have a label are kept, and
    `y` can be compared with its `classes` and `positive`. None means True if there is a label to be found.
    Recordings give a row for each window; `for_splitting` drops those that overlap two groups.
    """
    options = options or ReadOptions()
    window = schema.window
    if window is None and options.hop is not None:
        raise SvmkitError("--hop is for a model that was trained with --window, and this one was not: leave it out")
    if window is not None and options.hop is not None:
        window = window.with_hop(in_samples(options.hop, window.rate, "--hop"))
    files, audio = _opened(sources, options)
    if audio:
        return sounds_matching(files, replace(schema, window=window), options, need_label, for_splitting)
    data, table, roles, labelled = _matching_rows(files, schema, options, need_label)
    data, rows, skipped = _usable(data, table, roles, labelled, keep_all=True)
    if window is None:
        return replace(data, notes=describe(data, table, roles, skipped))
    recordings = _recordings(data, table, roles, rows, window.length)
    data, left_out = cut(recordings, window, training=False, for_splitting=for_splitting)
    data = replace(data, n_left_out=recordings.spanning(window))
    return replace(
        data,
        notes=describe(data, table, roles, skipped + left_out) + rate_warning(recordings, window.rate, window.length),
    )


@np.errstate(over="ignore")
def read_takes(
    sources: Sources, options: ReadOptions, schema: Schema | None = None, *, need_label: bool | None = True
) -> Takes:
    """Whole recordings with their events: those that `options` names, or those of a model's `schema`."""
    if schema is None and (options.task not in (None, "classify") or options.weight or options.normal):
        raise SvmkitError("--events finds classes in a stream, so it takes no other --task, --normal or --weight")
    if schema is not None and options.hop is not None:
        raise SvmkitError("a model of events keeps the hop that its threshold was chosen for: leave --hop out")
    files, audio = _opened(sources, options)
    if audio:
        return sound_takes(files, options, schema, need_label)
    if schema is None:
        data, table, roles, labelled = _training_rows(files, replace(options, task="classify"))
        names = event_names(options.events or (), list(data.spellings.values()))
    else:
        data, table, roles, labelled = _matching_rows(files, schema, options, need_label)
        names = schema.event_names
    # A row with no label is background, and one with a missing reading spoils its windows as it would on a board.
    samples, rows, _ = _usable(replace(data, y=None), table, roles, np.ones(table.n_rows, bool), keep_all=True)
    recordings = _recordings(samples, table, roles, rows, _PAUSE)
    window = schema and schema.window
    rate = window.rate if window else options.rate or recordings.usual_rate(2)
    takes = recordings.takes(data, labelled, LabelIndex(names))
    if options.window is not None:
        length = in_samples(options.window, rate, "--window")
        takes = tuple(part for take in takes for part in take.repeats(length))
    result = Takes(takes, names, data.feature_names, rate, False, data.layout, options, data.y is not None)
    warning = rate_warning(recordings, rate, 2)
    return result.described(table.name, *changes_line(table, roles, Counter()), *warning)


def _training_rows(files: Files, options: ReadOptions) -> tuple[Dataset, Table, Roles, Array]:
    """Every row, the table, what its columns are, and which rows have a label."""
    markers = tuple(options.missing or ())
    table, options = unfolded(read_table(files, options, markers), options)
    roles = training_roles(table, options)
    label = None if roles.label in roles.aside else roles.label
    task = options.task or ("classify" if label is None else infer_task(table, label, markers))
    names = feature_names_of(table, roles.features)
    categories = categories_of(table, roles.features, names, roles.categorical, markers)
    layout = Layout(
        named=table.header is not None,
        label_name=table.header[roles.label] or None if table.header and roles.label is not None else None,
        label_position=None if roles.label is None else roles.label + 1,
        feature_positions=tuple(column + 1 for column in roles.features),
        n_columns=max(table.used_width, (roles.label or 0) + 1),
        missing=markers,
        categories=categories,
    )
    X = features_of(table, roles.features, markers, categories)
    data = Dataset(X, None, categories.feature_names if categories else names, task, layout)
    labelled = np.ones(table.n_rows, bool)
    if label is not None or roles.by_file:
        labels = None
        if label is None:
            labels = file_labels(table, options.label)
        elif task != "regress":
            labels = column_labels(table, label, markers)
        data, labelled = _with_labels(data, table, label, labels, markers)
        for column, named in roles.categorical.items():
            if labels is not None and not named:
                check_not_the_label(table, column, markers, labels.codes)
    return data, table, roles, labelled


def _matching_rows(
    files: Files, schema: Schema, options: ReadOptions, need_label: bool | None
) -> tuple[Dataset, Table, Roles, Array]:
    markers = (*schema.layout.missing, *(options.missing or ()))
    table = read_table(files, options, markers, sparse_indices(schema.inputs))
    table, options = unfolded(table, replace(options, window=None, axes=None), schema.window)
    roles = schema_roles(table, schema, options, need_label is not False)
    categories = schema.layout.categories
    X = features_of(table, roles.features, markers, categories)
    data = Dataset(X, None, categories.feature_names if categories else schema.inputs, schema.task, schema.layout)
    labelled = np.ones(table.n_rows, bool)
    if need_label is not False:
        known = [*schema.class_names, *([schema.positive] if schema.positive else [])]
        labels = None
        if roles.label is None:
            labels = file_labels(table, options.label, known)
            named = any(found is not None for found in labels.among(LabelIndex(known)))
            if not (roles.by_file or named or (need_label and schema.task == "novelty" and len(table.parts) > 1)):
                labels = None
        elif schema.task != "regress":
            labels = column_labels(table, roles.label, markers)
        if labels is not None or roles.label is not None:
            data, labelled = _with_labels(data, table, roles.label, labels, markers, schema)
        if need_label is None and not labelled.any():
            data, labelled = replace(data, y=None), ~labelled
        if need_label and data.y is None:
            name = f" such as {shown(schema.layout.label_name)}" if schema.layout.label_name else ""
            raise SvmkitError(f"{table.name} has no label column{name}: name it with --label, or use svmkit predict")
    return data, table, roles, labelled


def _opened(sources: Sources, options: ReadOptions) -> tuple[Files, bool]:
    """The files, and whether the first is audio."""
    files = read_sources(sources, options.encoding)
    first = list(islice(files, 1))
    # Popping lets go of the first file's bytes once the reader has.
    return chain((first.pop() for _ in range(len(first))), files), any(is_audio(*file) for file in first)


def _recordings(samples: Dataset, table: Table, roles: Roles, rows: Array, length: int) -> Recordings:
    clock = Clock.find(table, {*roles.features, roles.label, roles.weight, roles.group})
    return Recordings.of(samples, table, rows, clock, length)


def _with_labels(
    data: Dataset,
    table: Table,
    column: int | None,
    labels: Labels | None,
    markers: Sequence[str],
    schema: Schema | None = None,
) -> tuple[Dataset, Array]:
    """The data with its `y`, and which rows have one. With no `labels`, the column holds targets."""
    if labels is None:
        assert column is not None
        targets = numbers_of(table, [column], markers)[:, 0]
        return replace(data, y=targets), np.isfinite(targets)
    return labelled_with(data, labels, schema), labels.codes >= 0


def _usable(
    data: Dataset, table: Table, roles: Roles, labelled: Array, *, keep_all: bool
) -> tuple[Dataset, Array, Counter[str]]:
    """The rows that can be used, with weights and groups; their places in the table; and what was skipped."""
    data = replace(data, weights=_weights(table, roles.weight, labelled), groups=_groups(table, roles.group))
    skipped = Counter({"row without a label": int((~labelled).sum())})
    usable = labelled
    if not keep_all and not all_finite(data.X):
        usable = labelled & ~np.isinf(data.X).any(axis=1)
        skipped["row with inf or ovf"] = int(labelled.sum() - usable.sum())
    if not usable.any():
        raise SvmkitError(f"no row of {table.name} has both a label and finite readings: check --label and --missing")
    return data if usable.all() else data.take(usable), np.flatnonzero(usable), skipped


def _weights(table: Table, column: int | None, needed: Array) -> Array | None:
    if column is None:
        return None
    weights = numbers_of(table, [column], ())[:, 0]
    bad = needed & ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        raise SvmkitError(f"{table.place(int(bad.argmax()), column)}: a weight must be a number, 0 or more")
    return weights


def _groups(table: Table, column: int | None) -> Array | None:
    if column is None:
        return None
    if "" in table.word_counts(column):
        raise SvmkitError(f"{table.first_of(column, [''])[0]} is empty: give every row a group")
    numbers = table.numbers[:, column]
    codes = np.unique(np.where(np.isfinite(numbers), numbers, 0), return_inverse=True)[1]
    if column in table.words:
        named = table.words[column].mapped({word: code for code, word in enumerate(table.word_counts(column))}, -1)
        codes = np.where(named < 0, codes, codes.max() + 1 + named)
    return codes
