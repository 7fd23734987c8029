"""`svmkit explain`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from svmkit.cli import options
from svmkit.cli.console import notice, say, say_json, say_table
from svmkit.cli.options import value
from svmkit.errors import SvmkitError
from svmkit.text import counted, number

if TYPE_CHECKING:
    from svmkit.report.explanation import Explanation

_SHOWN_VALUES = 4


def command(
    *,
    model_file: options.ModelFile,
    data: options.Data,
    row: Annotated[int, value("N", "The data row or window, from 1. A header is not counted.")] = 1,
    top: Annotated[int, Option(min=1, metavar="N", help="How many vectors and features to list.")] = 5,
    against: Annotated[
        str | None, value("CLASS", "Explain the contest with this class, not with the runner-up.")
    ] = None,
    files: options.Files,
    hop: options.Hop = None,
    as_json: options.Json = False,
) -> None:
    """Show which vectors and features gave one row its answer."""
    from svmkit.data.reading import read_for_model
    from svmkit.model import load
    from svmkit.report.explanation import explain

    model = load(model_file)
    table = read_for_model(data, model, files.reading(hop=hop))
    if not 1 <= row <= len(table.X):
        raise SvmkitError(f"there is no row {row}: give --row a number from 1 to {len(table.X)}")
    found = explain(model, table.X[row - 1 : row], top=top, against=against)
    notice(*table.notes)
    if not found.in_range:
        notice("This row is far outside the training range, or lacks a reading. Check units and sensors.")
    if as_json:
        say_json({"row": row, **asdict(found)})
        return
    place = f"Row {row}" if table.origins is None else f"Window {row}, from {table.origins[row - 1]}"
    say(f"{place}: {_label(found.prediction)}")
    meaning = " Above zero speaks for {}, below zero for {}.".format(*found.favours) if found.favours else ""
    say(f"Its score is {found.score:+.6g}.{meaning}", "")
    _say_parts(found, model.features.names, linear=model.kernel.name == "linear")
    say("")
    effects = [
        [f.name, "missing" if f.value is None else number(f.value), number(f.mean), f"{f.effect:+.4g}"]
        for f in found.features
    ]
    say_table(["feature", "value", "training mean", "moves the score by"], effects)


def _say_parts(found: "Explanation", names: tuple[str, ...], *, linear: bool) -> None:
    free = any(vector.training_row is None for vector in found.vectors)
    if free and linear:  # its vectors are weights, which lie nowhere among the rows
        say(f"That is an intercept of {found.intercept:+.6g} plus a weighted sum of the scaled features.")
        return
    rows = [["intercept", "", "", "", f"{found.intercept:+.6g}"]]
    for v in found.vectors:
        title = f"vector {v.index + 1}" if free else f"training row {v.training_row}"
        rows.append([title, _label(v.label), f"{v.alpha:+.4g}", f"{v.kernel:.4g}", f"{v.part:+.6g}"])
    if found.n_other_vectors:
        rows.append([counted(found.n_other_vectors, "other vector"), "", "", "", f"{found.rest:+.6g}"])
    rows.append(["score", "", "", "", f"{found.score:+.6g}"])
    label = "target" if found.favours is None else "label"
    say_table(["part", f"nearest {label}" if free else label, "alpha", "kernel", "adds"], rows)
    if free:
        columns = [names.index(feature.name) for feature in found.features[:_SHOWN_VALUES] if feature.name in names]
        say("", "These vectors have no training row. Their values (--json has every feature):")
        say_table(
            ["vector", *(names[column] for column in columns)],
            [[v.index + 1, *(number(v.values[column]) for column in columns)] for v in found.vectors],
        )


def _label(label: str | float) -> str:
    return label if isinstance(label, str) else f"{label:.6g}"
