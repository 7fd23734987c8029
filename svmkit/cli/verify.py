"""`svmkit verify`"""

import math
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, get_args

from typer import Option

from svmkit.cli import options
from svmkit.cli.console import notice, progress_bar, say, say_json, say_table
from svmkit.cli.options import value
from svmkit.errors import SvmkitError
from svmkit.targets import CORES
from svmkit.text import counted, number, percent
from svmkit.types import Precision

if TYPE_CHECKING:
    from svmkit.device.verification import Verification

_LINES: dict[str, tuple[str, Callable[[Any], str]]] = {
    "agreement": ("agreement with the model", percent),
    "class_agreement": ("agreement in the worst class", percent),
    "worst_score_error": ("worst score error", "{:.2g}".format),
    "accuracy": ("accuracy", percent),
    "rmse": ("RMSE", number),
    "event_agreement": ("detections that are the model's", percent),
    "events": ("events", "{:,}".format),
    "caught": ("caught", "{:,}".format),
    "false_events": ("false events", "{:,}".format),
    "excerpts": ("detections replayed on the core", str),
    "learnt": ("rows learnt first", "{:,}".format),
    "alarm_agreement": ("alarm as the model's", percent),
    "alarm_rate_normal": ("alarm on, of normal rows", percent),
    "alarm_rate_anomalous": ("alarm on, of anomalous rows", percent),
    "matches_reference": ("integer reference", lambda same: "identical" if same else "DIFFERS"),
    "self_test": ("self-test", lambda passed: "passed" if passed else "FAILED"),
    "flash": ("flash, bytes", "{:,}".format),
    "ram": ("RAM with stack, bytes", "{:,}".format),
    "instructions": ("instructions per prediction", "{:,.0f}".format),
    "cycles": ("cycles per prediction", "{:,.0f}".format),
    "worst_cycles": ("cycles for the slowest", "{:,}".format),
    "push_cycles": ("cycles per push", "{:,.0f}".format),
    "worst_push_cycles": ("cycles for the slowest push", "{:,}".format),
    "counted_rows": ("rows counted", str),
    "mhz": ("clock, MHz", "{:g}".format),
    "microseconds": ("microseconds per prediction", number),
    "worst_microseconds": ("microseconds for the slowest", number),
    "worst_push_microseconds": ("microseconds for the slowest push", number),
    "processor_share": ("share of the processor", percent),
}


def command(
    *,
    model_file: options.ModelFile,
    data: options.Data,
    precision: Annotated[
        Precision | None, Option(help="Default: the one that the model remembers, else all that fit, side by side.")
    ] = None,
    cpu: Annotated[
        str | None,
        Option(
            metavar="|".join(CORES),
            callback=options.one_of(CORES),
            help="Default: the one that the model remembers, else host.",
        ),
    ] = None,
    mhz: options.Clock = None,
    port: Annotated[
        str | None, value("PORT", "Check a real board that runs the serial firmware instead.", "--port")
    ] = None,
    min_agreement: Annotated[float, value("SHARE", "Exit with an error below this share of rows.")] = 0.99,
    files: options.Files,
    learn: options.Learn = None,
    as_json: options.Json = False,
) -> None:
    """Check that the C gives the model's answers.

    The rows run through the compiled header on this computer, an emulated core or a board.

    \b
    svmkit verify model.svmk test.csv --cpu cortex-m0plus
    svmkit verify model.svmk test.csv --port /dev/ttyACM0
    """
    from svmkit.codegen.plan.fixed import DoesNotFit
    from svmkit.data.reading import read_matching, read_takes
    from svmkit.device.tools import TooLarge
    from svmkit.device.verification import verify, verify_board
    from svmkit.model import load

    if not 0 <= min_agreement <= 1:
        raise SvmkitError(f"--min-agreement is a share from 0 to 1, such as 0.99, not {min_agreement:g}")
    if port is not None and (cpu or mhz is not None):
        raise SvmkitError("--cpu and --mhz emulate a core, and --port checks a real board: give one or the other")
    if port is not None and learn is not None:
        raise SvmkitError("the serial firmware does not learn: give --learn with --cpu, not --port")
    model = load(model_file)
    read = read_matching if model.detector is None else read_takes
    rows = read(data, schema=model.schema, options=files.reading(), need_label=None)
    notice(*rows.notes)

    results, left_out = [], {}
    with progress_bar() as progress:
        if port is not None:
            results.append(verify_board(model, rows, port=port, precision=precision, progress=progress))
        else:
            cpu, precision = cpu or model.cpu or "host", precision or model.precision
            for each in [precision] if precision else get_args(Precision):
                try:
                    results.append(
                        verify(model, rows, precision=each, cpu=cpu, mhz=mhz, learn=learn, progress=progress)
                    )
                except (TooLarge, DoesNotFit) as error:
                    left_out[each] = str(error)
    if not results:
        raise SvmkitError("in {}, {}".format(*left_out.popitem()))

    faults = [fault for result in results for fault in result.faults(min_agreement)]
    if as_json:
        figures = [{key: _finite(value) for key, value in asdict(result).items()} for result in results]
        say_json({"cpu": cpu, "port": port, "passed": not faults, "results": figures, "left_out": left_out})
    else:
        _say_results(results, f"the board on {port}" if port else "the host" if cpu == "host" else f"an emulated {cpu}")
        say(*(f"Left out: in {each}, {reason}." for each, reason in left_out.items()))
        if model.adaptation is not None and learn is None:
            say("To check its learning and its alarm too, give --learn 30.")
        if cpu == "host":
            say("For flash, RAM and speed, name a core with --cpu.")
        elif cpu is not None and CORES[cpu].timings:
            say("Cycles are from published timings, and leave out flash wait states and interrupts.")
    if faults:
        raise SvmkitError("; ".join(faults))


def _say_results(results: "list[Verification]", where: str) -> None:
    first = results[0]
    say(f"{counted(first.n_rows, 'row')} on {where}" + (f", built by {first.compiler} -Os" if first.compiler else ""))
    lines = []
    for key, (title, show) in _LINES.items():
        values = [getattr(result, key) for result in results]
        if (own := getattr(first, f"model_{key}", None)) is not None:
            title = f"{title} (the model's: {show(own)})"
        if any(value is not None for value in values):
            lines.append([title, *("-" if value is None else show(value) for value in values)])
    say_table(["", *(result.precision for result in results)], lines)


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value
