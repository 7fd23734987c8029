"""Which columns of a table hold a trained model's inputs, and its label."""

from collections.abc import Sequence

from svmkit.data.infer.columns import kind_of
from svmkit.data.infer.roles import Roles, distinct_header, find_column, find_columns, named_label, names_files
from svmkit.data.options import ReadOptions
from svmkit.data.parse import names
from svmkit.data.parse.table import Table
from svmkit.errors import SvmkitError
from svmkit.model.schema import Layout, Schema
from svmkit.text import counted, listed, shown


def schema_roles(table: Table, schema: Schema, options: ReadOptions, need_label: bool) -> Roles:
    """The columns that hold a schema's inputs, and the label if that is there and is asked for."""
    layout, wanted = schema.layout, schema.inputs
    by_file = names_files(table, options.label)
    label = None if by_file else find_column(table, options.label, "--label")
    weight, group = find_column(table, options.weight, "--weight"), find_column(table, options.group, "--group")
    taken = {*find_columns(table, options.ignore, "--ignore"), label, weight, group}
    if table.first_index is not None:
        features = _sparse_features(table, wanted)
        usual: int | None = table.width - 1
    elif table.header and (layout.named or set(wanted) <= set(table.header)):
        features = _features_by_name(table, wanted)
        usual = names.position(layout.label_name, table.header) if layout.label_name else None
    else:
        features, usual = _features_by_position(table, layout, len(wanted), taken, options.missing or ())
    if need_label and label is None and not by_file:
        rest = {c: kind_of(table, c, ()) for c in range(table.used_width) if c not in {*features, *taken}}
        label = usual if usual is not None else named_label(table, rest, True)
        texts = [column for column, kind in rest.items() if kind == "text"]
        if label is None and len(texts) == 1 and set(table.word_counts(texts[0])) & set(schema.class_names):
            label = texts[0]
    return Roles(features, label, by_file, weight, group)


def sparse_indices(wanted: Sequence[str]) -> list[int]:
    """The index in a sparse file of each of a model's features."""
    if all(name[:1] == "x" and name[1:].isdecimal() and len(name) < 9 for name in wanted):
        return [int(name[1:]) for name in wanted]
    return list(range(1, len(wanted) + 1))


def _sparse_features(table: Table, wanted: Sequence[str]) -> list[int]:
    indices = sparse_indices(wanted)
    if table.first_index == 0 and 0 not in indices:  # this file counts from 0, as scikit-learn writes by default
        return [index - 1 for index in indices]
    return [index - (table.first_index or 0) for index in indices]


def _features_by_name(table: Table, wanted: Sequence[str]) -> list[int]:
    header = distinct_header(table.header or ())
    exact = {name: column for column, name in enumerate(header)}
    features = []
    for name in wanted:
        # A loose match must not take a column that is another feature's own, as `x` is beside `X`.
        column = exact[name] if name in exact else names.position(name, header)
        if column is None or (name not in exact and header[column] in wanted):
            table.check_decoded(range(table.width))
            raise SvmkitError(
                f"{table.name} has no column {shown(name)}, which the model needs: "
                f"its columns are {listed(map(shown, header), 12)}"
            )
        features.append(column)
    return features


def _features_by_position(
    table: Table, layout: Layout, count: int, taken: set[int | None], markers: Sequence[str]
) -> tuple[list[int], int | None]:
    """The features and the label, in a file laid out as in training, or so but with no label, or as features alone."""
    usual = [position - 1 for position in layout.feature_positions]
    label = layout.label_position - 1 if layout.label_position else None
    for width in sorted({table.used_width, table.width}):
        left = [column for column in range(width) if column not in taken]
        if usual and width == layout.n_columns and not taken & set(usual):
            return usual, label
        if len(left) == count:
            return left, None
        if usual and label is not None and len(left) == layout.n_columns - 1:
            return [left[column - (column > label)] for column in usual], None
    left = [column for column in range(table.used_width) if column not in taken]
    if len(left) == count + 1:
        kinds = {column: kind_of(table, column, markers) for column in left}
        extra = [column for column in left if kinds[column] == "text"]
        named = named_label(table, kinds, True)
        label = named if named is not None else extra[0] if extra else None
        if label is None and not usual:
            label = left[-1]
        if label is not None:
            return [column for column in left if column != label], label
    raise SvmkitError(
        f"{table.name} has {counted(len(left), 'column')}, but the model takes {counted(count, 'feature')}"
        ": give the columns that it was trained on, and leave out others with --ignore"
    )
