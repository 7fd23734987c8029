"""`svmkit predict`."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from svmkit.cli import options
from svmkit.cli import output_kinds as kinds
from svmkit.cli.console import notice, progress_bar, say_csv
from svmkit.cli.options import value
from svmkit.cli.outputs import check_outputs
from svmkit.errors import SvmkitError
from svmkit.files import replacing
from svmkit.types import Progress, no_progress


def command(
    *,
    model_file: options.ModelFile,
    data: options.Data,
    output: Annotated[Path | None, value("CSV", "Write here, not to standard output.", "--output", "-o")] = None,
    scores: Annotated[bool, Option("--scores", help="Add a column for each score.")] = False,
    probability: Annotated[bool, Option("--probability", help="Add a column for each class's probability.")] = False,
    files: options.Files,
    hop: options.Hop = None,
    learn: options.Learn = None,
    force: options.Force = False,
) -> None:
    """Write a model's answer for each row, as CSV.

    There is a header, then a row for each input row, window or event, with the prediction first.

    \b
    svmkit predict model.svmk rows.csv --scores -o answers.csv
    """
    from svmkit.codegen.reference.watching import check_learning
    from svmkit.data.reading import read_for_model, read_takes
    from svmkit.model import load
    from svmkit.report.events import EVENT_HEADER, event_rows
    from svmkit.report.predictions import prediction_header, prediction_rows
    from svmkit.report.wording import out_of_range

    output = None if str(output) == "-" else output
    check_outputs({"-o": (output, kinds.PREDICTIONS)}, model_file, *data, force=force)
    model = load(model_file)
    if probability and model.calibration is None:
        raise SvmkitError(f"{model_file} has no probabilities: train a classifier with --probability")
    check_learning(model, learn)
    if model.detector is not None:
        if scores:
            raise SvmkitError(f"{model_file} lists events, which have no scores: leave --scores out")
        takes = read_takes(data, files.reading(hop=hop), model.schema, need_label=False)
        notice(*takes.notes)
        _write(EVENT_HEADER, lambda _: event_rows(model, takes), output)
        return
    table = read_for_model(data, model, files.reading(hop=hop))
    notice(*table.notes)
    header = prediction_header(model, scores=scores, probability=probability)
    rows = partial(prediction_rows, model, table, scores=scores, probability=probability, learn=learn)
    _write(header, lambda progress: rows(progress=progress), output)
    if model.adaptation is not None and learn is None:
        notice("These answers are against training's normal. To learn this installation's first, give --learn 30.")
    if learn is None and len(outside := (~model.in_range(table.X)).nonzero()[0]):
        notice(f"{out_of_range(len(outside), len(table.X))} The first is row {outside[0] + 1:,}.")


def _write(header: list[str], rows: Callable[[Progress], Iterator[tuple[object, ...]]], output: Path | None) -> None:
    from svmkit.report.csv_text import csv_blocks

    if output is None:
        say_csv(csv_blocks(header, rows(no_progress)))
    else:
        with progress_bar() as progress, replacing(output) as stream:
            stream.writelines(block.encode() for block in csv_blocks(header, rows(progress)))
