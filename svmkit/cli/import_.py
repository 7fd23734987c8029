"""`svmkit import`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from svmkit.cli import options
from svmkit.cli import output_kinds as kinds
from svmkit.cli.console import notice, say
from svmkit.cli.options import value
from svmkit.cli.outputs import check_outputs


def command(
    *,
    file: Annotated[Path, Argument(metavar="FILE", help="A model that LIBSVM's svm-train wrote.")],
    output: Annotated[Path, value("FILE", "The .svmk file to write.", "--output", "-o")],
    ranges: Annotated[
        Path | None, value("FILE", "What svm-scale -s wrote, so that raw rows can go in.", "--range")
    ] = None,
    data: Annotated[
        str | None, value("FILE", "The raw training rows, for the features' names and true ranges.")
    ] = None,
    files: options.Files,
    features: Annotated[
        int | None, Option(min=1, metavar="N", help="The number of features, if the last ones are 0 in every vector.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Convert a LIBSVM model to a .svmk model.

    \b
    svmkit import heart.model --range heart.range -o heart.svmk
    """
    from svmkit.interop.libsvm import load_libsvm

    check_outputs({"-o": (output, kinds.MODEL)}, file, ranges, data, force=force)
    model = load_libsvm(file, ranges, n_features=features)
    if data is not None:
        from svmkit.data.reading import read_training

        rows = read_training([data], files.reading(task=model.task))
        notice(*rows.notes)
        model = load_libsvm(file, ranges, n_features=features, data=rows)
    model.save(output)
    if ranges is None:
        notice("Without --range, the model takes rows as svm-train saw them. If svm-scale came first, give its file.")
    say(
        f"Wrote {output}: {model.record.formulation}, {model.kernel.name} kernel, "
        f"{model.n_features} features, {model.n_vectors} vectors"
    )
    if model.task == "classify":
        say(f"Classes, in the file's order: {', '.join(model.class_names)}")
