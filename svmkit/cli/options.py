"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from typer import Argument, BadParameter, Option

from svmkit.types import Cpu, Task

CHIPS = "|".join(cpu for cpu in get_args(Cpu) if cpu != "host")


def _chip(cpu: Cpu | None) -> Cpu | None:
    if cpu == "host":
        raise BadParameter(f"flash is counted for a microcontroller: give one of {CHIPS}")
    return cpu


Chip = Annotated[
    Cpu | None,
    Option(
        "--cpu",
        metavar=CHIPS,
        callback=_chip,
        help="The core that flash is counted for. Default: the one that a shrunk model remembers, else cortex-m0plus.",
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .svmk model file.")]
Data = Annotated[list[str], Argument(metavar="DATA", help="Tables, logs, workbooks or folders; - is standard input.")]
Label = Annotated[str | None, Option(metavar="COLUMN", help="The label column, by name or 1-based position.")]
Ignore = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="A column that is not a feature. Repeat for more."),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Missing = Annotated[
    list[str] | None,
    Option(metavar="TEXT", help="Another marker for a missing cell, such as -999."),
]
Group = Annotated[
    str | None,
    Option(metavar="COLUMN", help="Keep rows that share this column's value on one side of every split."),
]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seed for every random choice.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]

# Reading rows to train on.
Keep = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="A feature, although it looks like a row id or a timestamp. Repeat for more."),
]
Weight = Annotated[str | None, Option(metavar="COLUMN", help="A column of row weights.")]
TaskOption = Annotated[Task | None, Option("--task", help="Default: what the label column suggests.")]
WindowLength = Annotated[
    int | None, Option("--window", metavar="N", help="Read raw recordings, and learn from windows of N samples.")
]
Hop = Annotated[int | None, Option(metavar="M", help="For recordings: samples from one window's start to the next.")]
Rate = Annotated[float | None, Option(metavar="HZ", help="Samples a second, if no timestamp column gives it.")]
WindowFeatures = Annotated[
    list[str] | None,
    Option(
        "--features",
        metavar="A,B",
        help="Features of each axis in a window: mean, std, min, max, mad, crossings, rms, crest, segments[:N], "
        "bands[:N] or all.",
    ),
]

# Stating the problem.
Classes = Annotated[str | None, Option(metavar="A,B", help="Keep only these classes, in this order.")]
Positive = Annotated[str | None, Option(metavar="CLASS", help="Train this class against all the others.")]
ClassWeight = Annotated[
    list[str] | None, Option(metavar="balanced|CLASS=W", help="Weigh the classes, such as fault=10,ok=1.")
]
Multiclass = Annotated[Literal["ovo", "ovr"], Option(help="A score for each pair of classes, or for each class.")]
Coef0 = Annotated[float, Option("--coef0", metavar="X", help="The constant in the poly and sigmoid kernels.")]
Clip = Annotated[float | None, Option(metavar="SIGMA", help="Limit inputs to this many deviations from the mean.")]
Pca = Annotated[int | None, Option(metavar="N", help="Project the inputs onto N principal components.")]
Whiten = Annotated[bool, Option("--whiten", help="Give each principal component unit variance.")]
DropOutliers = Annotated[
    float | None, Option(metavar="SIGMA", help="Leave out training rows with a feature this far from its mean.")
]

# The solver's limits.
Tol = Annotated[float, Option(metavar="X", help="Stop when no optimality condition is violated by this much.")]
MaxIter = Annotated[int | None, Option(metavar="N", help="Most solver steps for each sub-problem.")]
MaxTime = Annotated[float | None, Option(metavar="SECONDS", help="Stop the solver after this long.")]
Threads = Annotated[int | None, Option(metavar="N", help="Default: every core. It does not change the model.")]
CacheMb = Annotated[float, Option(metavar="MB", help="Most memory for kernel values.")]
