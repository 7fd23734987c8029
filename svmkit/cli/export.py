"""`svmkit export`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from svmkit.cli import options
from svmkit.cli import output_kinds as kinds
from svmkit.cli.console import notice, say, say_table
from svmkit.cli.options import value
from svmkit.cli.outputs import check_outputs
from svmkit.errors import SvmkitError
from svmkit.files import write_file
from svmkit.targets import CHIPS
from svmkit.types import Precision

if TYPE_CHECKING:
    from svmkit.codegen.plan import Plan
    from svmkit.codegen.plan.agreement import Agreement
    from svmkit.codegen.reference.inputs import InputShift


def command(
    *,
    model_file: options.ModelFile,
    output: Annotated[Path, value("FILE", "The file, folder or .zip to write.", "--output", "-o")],
    target: Annotated[
        Literal["c", "arduino", "cmake", "libsvm"],
        Option(help="A C header, an Arduino library, a CMake package or a LIBSVM model."),
    ] = "c",
    precision: Annotated[
        Precision | None, Option(help="Default: what a shrunk model was sized for, else float.")
    ] = None,
    name: Annotated[str | None, value("PREFIX", "The prefix of every C symbol. Default: the output's stem.")] = None,
    input_shift: Annotated[
        list[str] | None,
        value("[FEATURE=]N", "Fixed-point readings are the reading times 2^N. Repeat for each feature."),
    ] = None,
    data: Annotated[list[str] | None, value("FILE", "Rows on which to compare the header with the model.")] = None,
    files: options.Files,
    range_file: Annotated[
        Path | None, value("FILE", "With --target libsvm: where svm-scale's ranges go.", "--range")
    ] = None,
    force: options.Force = False,
) -> None:
    """Write a model as a C header, a package or a LIBSVM model.

    \b
    svmkit export model.svmk --precision int8 -o gesture.h
    svmkit export model.svmk --target arduino -o gesture.zip
    """
    from svmkit.model import load

    package, ending = target in ("arduino", "cmake"), output.suffix.lower()
    if ending == ".zip" and not package:
        raise SvmkitError(f"--target {target} writes one file, not a .zip: give --target arduino or cmake")
    if ending == ".h" and package:
        raise SvmkitError(f"--target {target} writes a folder or a .zip: name one, or give --target c for {output}")
    if target == "libsvm":
        from svmkit.interop.libsvm import save_libsvm, usual_range_path

        range_file = range_file or usual_range_path(output)
    elif range_file:
        raise SvmkitError("--range is for --target libsvm: leave it out")
    kind = {"c": kinds.HEADER, "libsvm": kinds.LIBSVM_MODEL}.get(target, kinds.PACKAGE if ending == ".zip" else None)
    outputs = {"-o": (output, kind), "--range": (range_file, kinds.LIBSVM_RANGES)}
    check_outputs(outputs, model_file, *(data or ()), force=force)
    model = load(model_file)
    if target == "libsvm":
        if precision or name or input_shift or data:
            raise SvmkitError("--precision, --name, --input-shift and --data are for C: leave them out for libsvm")
        say(*save_libsvm(model, output, range_file))
        return

    from svmkit.codegen.c_text import c_name, check_name
    from svmkit.codegen.header import render
    from svmkit.codegen.plan.agreement import checked_plan
    from svmkit.device.calls import main_calls

    name = c_name(output.stem) if name is None else name
    check_name(name)
    rows = None
    if data:
        from svmkit.data.reading import read_for_model

        dataset = read_for_model(data, model, files.reading(), need_label=False)
        notice(*dataset.notes)
        rows = dataset.X
    shifts = _parse_shifts(input_shift, model.schema.inputs)
    plan, agreement = checked_plan(model, precision, rows, shifts)
    header = render(plan, name)
    if target == "c":
        write_file(output, header)
        next_step = (
            f'Include "{output.name}" and call {", then ".join(f"{name}_{call}" for call in main_calls(model))}.'
        )
    else:
        from svmkit.device.packages import write_package

        next_step = write_package(output, target, header, plan, name, force=force)
    say(f"Wrote {output} in {plan.precision}. {next_step}")
    _say_sizes(plan, name)
    _say_agreement(agreement, "rows of the data" if data else "rows made from the model's own (--data checks yours)")


def _parse_shifts(texts: list[str] | None, features: tuple[str, ...]) -> "InputShift":
    """A bare number is for every feature that is not named."""
    shifts: dict[str, int] = {}
    for text in texts or ():
        feature, _, number = text.rpartition("=")
        try:
            shifts[feature] = int(number)
        except ValueError:
            raise SvmkitError(f"--input-shift {text!r} is not a whole number: write N or FEATURE=N") from None
    common = shifts.pop("", None)
    if not shifts:
        return common
    return shifts if common is None else dict.fromkeys(features, common) | shifts


def _say_sizes(plan: "Plan", name: str) -> None:
    from svmkit.codegen.cost import cost
    from svmkit.codegen.cost.optional import optional_flash
    from svmkit.codegen.plan.stream import state_bytes
    from svmkit.codegen.plan.tables import prediction_tables

    tables = sorted(prediction_tables(plan), key=lambda table: -table.size)
    largest = ", ".join(f"{table.name} {table.size:,}" for table in tables[:3])
    say(f"Tables: {sum(table.size for table in tables):,} bytes (the largest: {largest}).", "")
    sizes = {cpu: cost(plan, cpu) for cpu in CHIPS}
    say_table(
        ("Estimated at -Os", "flash", "RAM, at most", "cycles, at most", ""),
        [
            (cpu, f"{size.flash:,}", f"{size.ram:,}", f"{size.cycles:,}", "" if size.fits else "does not fit")
            for cpu, size in sizes.items()
        ],
    )
    if plan.model.window:
        state = state_bytes(plan.model)
        say(f"These count the window's features, and {state:,} bytes of RAM for a stream's state.")
    added = ", ".join(f"{name}_{call} {size:,}" for call, size in optional_flash(plan, plan.target.cpu).items())
    say(f"Flash that each optional call adds on {plan.target.cpu}, roughly: {added}.")


def _say_agreement(agreement: "Agreement", source: str) -> None:
    say("", f"Against the model, on {agreement.n_rows:,} {source}:")
    if agreement.same_labels is not None:
        say(f"  same label: {agreement.same_labels:,} ({agreement.same_labels / agreement.n_rows:.2%})")
    say(f"  score error: {agreement.mean_error:.2g} on average, {agreement.worst_error:.2g} at worst")
