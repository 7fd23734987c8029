"""`svmkit plot`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from svmkit.cli import options
from svmkit.cli import output_kinds as kinds
from svmkit.cli.console import notice, say, say_json, say_table
from svmkit.cli.options import value
from svmkit.cli.outputs import check_outputs
from svmkit.cli.parsing import refuse_models
from svmkit.errors import SvmkitError
from svmkit.files import write_file
from svmkit.report.wording import cautions, source_name
from svmkit.text import number
from svmkit.types import Task

if TYPE_CHECKING:
    from svmkit.report.tsne import CentreDistance

_LISTED_PAIRS = 10


def command(
    *,
    data: options.Data,
    output: Annotated[Path, value("IMAGE", "A .png, .svg, .pdf or .jpg file.", "--output", "-o")],
    model_file: Annotated[Path | None, value("MODEL", "Show this model's answers.", "--model")] = None,
    kind: Annotated[
        Literal["tsne", "boundary", "confusion", "signal"],
        Option(help="boundary and confusion need --model, and signal needs recordings."),
    ] = "tsne",
    perplexity: Annotated[float | None, value("X", "For tsne: roughly, the neighbours that each row keeps.")] = None,
    axis: Annotated[
        list[str] | None, value("FEATURE", "For boundary: give it twice, to slice along two features.")
    ] = None,
    task: Annotated[Task | None, Option(help="Without --model: how to read the label; novelty needs none.")] = None,
    files: options.Files,
    keep: options.Keep = None,
    window: options.WindowLength = None,
    hop: options.Hop = None,
    features: options.WindowFeatures = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Draw the data, or a model's boundary or confusion matrix.

    \b
    svmkit plot data.csv -o map.png
    svmkit plot data.csv --model model.svmk --kind boundary -o boundary.png
    """
    refuse_models(data, "to draw its answers, give --model")
    check_outputs({"-o": (output, kinds.IMAGE)}, model_file, *data, force=force)
    if kind in ("boundary", "confusion") and model_file is None:
        raise SvmkitError(f"--kind {kind} shows a model's answers: give --model MODEL")
    if (perplexity is not None and kind != "tsne") or (axis and kind != "boundary"):
        raise SvmkitError("--perplexity is for --kind tsne, and --axis for --kind boundary: leave out the other")
    if model_file is not None and (task or keep or window or features):
        raise SvmkitError("a model brings its own --task, --keep, --window and --features: leave them out")

    from svmkit.data.reading import read_for_model, read_training
    from svmkit.model import load
    from svmkit.report.drawing import image_format

    file_format, source = image_format(output), source_name(data)
    reading = files.reading(task=task, keep=keep, window=window, hop=hop, features=features)
    model = None if model_file is None else load(model_file)
    if model is None:
        table = read_training(data, reading)
    else:
        need_label = (kind == "confusion" and model.task != "novelty") or None
        table = read_for_model(data, model, reading, need_label=need_label)
    notice(*table.notes)
    figures: dict[str, object] = {"kind": kind, "n_rows": len(table.X)}
    if kind == "signal":
        from svmkit.report.signals import draw_signals

        if table.windows is None:
            raise SvmkitError("--kind signal draws recordings: give audio files, or --window")
        write_file(output, draw_signals(table, source, file_format, seed))
    elif model is None or kind == "tsne":
        from svmkit.report.tsne import draw_map, embed

        embedding = embed(table, model, perplexity=perplexity, seed=seed)
        write_file(output, draw_map(embedding, source, file_format))
        figures |= {"n_drawn": len(embedding.xy), "perplexity": embedding.perplexity}
        figures["centre_distances"] = [pair._asdict() for pair in embedding.distances]
        if embedding.distances and not as_json:
            _say_distances(embedding.distances, len(embedding.xy))
    elif kind == "boundary":
        from svmkit.report.boundary import draw_boundary

        image = draw_boundary(model, table.X, table.y, source, file_format, features=axis or (), seed=seed)
        write_file(output, image)
    else:
        from svmkit.report.metrics import evaluate
        from svmkit.report.mistakes import draw_mistakes

        result = evaluate(model, table)
        write_file(output, draw_mistakes(model, table.X, table.y, result, source, file_format))
        notice(*cautions(result))
        figures |= result
    notice(f"Wrote {output}.")
    if as_json:
        say_json(figures)


def _say_distances(pairs: "list[CentreDistance]", n_rows: int) -> None:
    which = f"the closest {_LISTED_PAIRS} of {len(pairs):,} pairs" if len(pairs) > _LISTED_PAIRS else "closest first"
    say(f"Distances between class centres, over the {n_rows:,} rows drawn ({which}):")
    rows = [[f"{p.first} to {p.second}", number(p.scaled), number(p.on_map)] for p in pairs[:_LISTED_PAIRS]]
    say_table(["classes", "in scaled features", "on the map"], rows)
