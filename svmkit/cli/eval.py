"""`svmkit eval`."""

from dataclasses import replace
from typing import Annotated

from svmkit.cli import options
from svmkit.cli.console import notice, say_json
from svmkit.cli.options import value
from svmkit.cli.results import say_results
from svmkit.errors import SvmkitError
from svmkit.report import wording


def command(
    *,
    model_file: options.ModelFile,
    data: options.Data,
    files: options.Files,
    normal: Annotated[str | None, value("LABEL", "For a novelty model: the label of the normal rows.")] = None,
    hop: options.Hop = None,
    learn: options.Learn = None,
    as_json: options.Json = False,
) -> None:
    """Judge a model on labelled rows or events. A novelty model also takes rows without labels."""
    from svmkit.data.dataset import Dataset
    from svmkit.data.reading import read_for_model, read_takes
    from svmkit.data.takes import Takes
    from svmkit.model import load
    from svmkit.model.labels import LabelIndex
    from svmkit.report.metrics import evaluate

    model = load(model_file)
    if normal is not None:
        if model.task != "novelty":
            raise SvmkitError(f"--normal is for novelty models, and {model_file} is not one: leave it out")
        model = replace(model, positive=normal)
    table: Dataset | Takes
    if model.detector is not None:
        table = read_takes(data, files.reading(hop=hop), model.schema)
    else:
        need_label = model.task != "novelty" or normal is not None or None
        table = read_for_model(data, model, files.reading(hop=hop), need_label=need_label)
        if normal is not None:
            LabelIndex(table.spellings).require(normal, "--normal")  # or a misspelling would make every row an anomaly
    notice(*table.notes)
    result, source = evaluate(model, table, learn=learn), wording.source_name(data)
    if as_json:
        notice(f"{wording.heading(result, source)}.", *wording.cautions(result))
        say_json(result)
    else:
        say_results(result, source)
