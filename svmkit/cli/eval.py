"""`svmkit eval`."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from svmkit.cli.console import notice, say_json
from svmkit.cli.options import Data, Hop, Ignore, Json, Label, Missing, ModelFile, Sheet
from svmkit.cli.results import say_results
from svmkit.errors import SvmkitError
from svmkit.report import wording


def command(
    model_file: ModelFile,
    data: Data,
    label: Label = None,
    normal: Annotated[
        str | None, Option(metavar="LABEL", help="For a novelty model: the label of the normal rows.")
    ] = None,
    ignore: Ignore = None,
    sheet: Sheet = None,
    missing: Missing = None,
    hop: Hop = None,
    as_json: Json = False,
) -> None:
    """Judge a model on labelled rows. A novelty model also takes rows without labels."""
    from svmkit.data.reading import ReadOptions, find_class, read_for_model
    from svmkit.modelfile import load
    from svmkit.report.metrics import evaluate

    model = load(model_file)
    if normal is not None:
        if model.task != "novelty":
            raise SvmkitError(f"--normal is for novelty models, and {model_file} is not one: leave it out")
        model = replace(model, positive=normal)
    options = ReadOptions(label=label, ignore=ignore, sheet=sheet, missing=missing, hop=hop)
    table = read_for_model(data, model, options, need_label=model.task != "novelty" or normal is not None or None)
    if normal is not None:
        find_class(normal, table.spellings, "--normal")  # a misspelt label would make every row an anomaly
    notice(*table.notes)
    result, source = evaluate(model, table.X, table.y), wording.source_name(data)
    if as_json:
        notice(f"{wording.heading(result, source)}.", *wording.cautions(result))
        say_json(result)
    else:
        say_results(result, source)
