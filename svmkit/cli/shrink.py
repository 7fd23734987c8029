"""`svmkit shrink`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from svmkit.cli import options
from svmkit.cli import output_kinds as kinds
from svmkit.cli.console import notice, progress_bar, say, say_json, say_table
from svmkit.cli.options import value
from svmkit.cli.outputs import check_outputs
from svmkit.errors import SvmkitError
from svmkit.targets import CORES

if TYPE_CHECKING:
    from svmkit.fitting.shrinking.outcome import Shrunk


def command(
    *,
    model_file: options.ModelFile,
    data: options.Data,
    output: Annotated[Path | None, value("SMALL", "The model file to write.", "-o", "--output")] = None,
    flash: options.Flash = None,
    ram: options.Ram = None,
    time: options.Time = None,
    vectors: Annotated[int | None, value("N", "The most accurate model of this many vectors.")] = None,
    max_loss: Annotated[
        float | None, value("POINTS", "The smallest model that loses at most this: points of accuracy, or % of RMSE.")
    ] = None,
    cpu: options.Chip = None,
    mhz: options.Clock = None,
    test: Annotated[str | None, value("FILE", "Report on these rows. They play no part in any choice.")] = None,
    plot: Annotated[Path | None, value("IMAGE", "Try a series of budgets, and draw accuracy against flash.")] = None,
    files: options.Files,
    group: options.Group = None,
    weight: options.Weight = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    force: options.Force = False,
) -> None:
    """Make a model fit a chip, with far fewer vectors.

    DATA is the rows that it was trained on. Give any of --flash, --ram and --time, or --vectors, or --max-loss.

    \b
    svmkit shrink model.svmk train.csv --flash 4k -o small.svmk
    svmkit shrink model.svmk train.csv --plot sizes.png
    """

    from svmkit.data.reading import read_for_model
    from svmkit.files import write_file
    from svmkit.fitting.shrinking import shrink_with_report
    from svmkit.fitting.shrinking.request import HOW_FAR
    from svmkit.model import load

    limits: dict[str, Any] = {"flash": flash, "ram": ram, "time": time, "vectors": vectors, "max_loss": max_loss}
    limited = any(limit is not None for limit in limits.values()) or bool(output and cpu and CORES[cpu].flash)
    limits |= {"cpu": cpu, "mhz": mhz, "seed": seed}
    if limited and output is None:
        raise SvmkitError("name the file for the small model with -o")
    if output is not None and not limited:
        raise SvmkitError(HOW_FAR)
    check_outputs({"-o": (output, kinds.MODEL), "--plot": (plot, kinds.IMAGE)}, model_file, test, *data, force=force)
    if plot is not None:
        from svmkit.report.drawing import image_format
        from svmkit.report.flash_plot import draw_flash_plot

        file_format = image_format(plot)
    model = load(model_file)
    if model.detector is not None:
        from svmkit.cli import events

        if plot is not None or output is None:
            raise SvmkitError("a model of events has no --plot: give -o, and a budget such as --flash")
        events.shrink(model, data, files.reading(group=group), output, test, as_json, **limits)
        return
    rows = read_for_model(data, model, files.reading(group=group, weight=weight), need_label=None, for_splitting=True)
    test_rows = None if test is None else read_for_model([test], model, files.reading(), need_label=None)
    notice(*rows.notes, *(test_rows.notes if test_rows else ()))

    with progress_bar() as progress:
        result = shrink_with_report(model, rows, **limits, test=test_rows, curve=plot is not None, progress=progress)
    if output is not None:
        result.model.save(output)
    if plot is not None:
        write_file(plot, draw_flash_plot(result, file_format))
    if as_json:
        say_json(result.summary())
    else:
        _say_result(result, limited)


def _say_result(result: "Shrunk", limited: bool) -> None:
    from svmkit.report import on_chip

    say(*(result.lines() + on_chip.lines(result.model) if limited else [f"On {result.source}:", *result.cautions()]))
    if result.curve:
        lines = [
            [point.kernel, point.n_vectors, point.precision, f"{point.flash or 0:,}", result.show(point.score)]
            for point in (*result.curve, result.before)
        ]
        say("")
        say_table(["kernel", "vectors", "precision", "bytes, at most", result.metric_name], lines)
