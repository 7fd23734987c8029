"""Arguments and options that several commands share. A command takes a group of them as one parameter."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, is_dataclass
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from svmkit.cli import parsing
from svmkit.data.options import ReadOptions
from svmkit.targets import CHIPS, DEFAULT_CHIP
from svmkit.types import Task


def value(metavar: str, text: str, *names: str) -> Any:
    """An option that takes a value, with its help."""
    return Option(*names, metavar=metavar, help=text)


def one_of(choices: Collection[str]) -> Callable[[str | None], str | None]:
    def check(value: str | None) -> str | None:
        if value is not None and value not in choices:
            raise BadParameter(f"give one of {', '.join(choices)}")
        return value

    return check


Flash = Annotated[str | None, value("SIZE", "Shrink the model to fit this much flash, such as 4k.")]
Ram = Annotated[str | None, value("SIZE", "Shrink it to fit this much RAM, with its stack and any state, such as 512.")]
Time = Annotated[str | None, value("TIME", "Shrink it to answer within this at worst, such as 500us or 2ms.", "--time")]
Clock = Annotated[
    float | None,
    value(
        "MHZ", "The chip's clock. Default: the one that the model remembers, else a usual one for the core.", "--mhz"
    ),
]
Chip = Annotated[
    str | None,
    Option(
        "--cpu",
        metavar="|".join(CHIPS),
        callback=one_of(CHIPS),
        help=f"The core. An ATmega sets its own limits. Default: the model's own, else {DEFAULT_CHIP}.",
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A .svmk model file.")]
Data = Annotated[
    list[str], Argument(metavar="DATA", help="Tables, logs, workbooks, audio or folders; - is standard input.")
]
Group = Annotated[str | None, value("COLUMN", "Keep rows that share this column's value on one side of every split.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seed for every random choice.")]
Force = Annotated[bool, Option("--force", help="Replace an output file that svmkit did not write.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]

Keep = Annotated[
    list[str] | None, value("COLUMN", "A feature, although it looks like a row id or a timestamp. Repeat for more.")
]
Weight = Annotated[str | None, value("COLUMN", "A column of row weights.")]
WindowLength = Annotated[
    str | None, value("N", "Learn from windows of N raw samples, or of a duration such as 750ms.", "--window")
]
Hop = Annotated[str | None, value("M", "For recordings: samples or time from one window's start to the next.")]
Learn = Annotated[
    int | None, value("N", "For a model that adapts: the first N windows or rows are this installation's normal.")
]
WindowFeatures = Annotated[
    list[str] | None,
    Option(
        "--features",
        metavar="A,B",
        help="Features of each axis in a window: mean, std, min, max, mad, crossings, rms, crest, segments[:N], "
        "bands[:N] or all; and of its spectrum: power, shape, swing, flux or contour[:N], with linear:N, geometric:N "
        "or mel:N, frame:N, block:N, cepstra:N, emphasis and envelope. Default: chosen for you.",
    ),
]


@dataclass(frozen=True)
class Files:
    """How to read any data file."""

    label: Annotated[str | None, value("COLUMN", "The label column, by name or 1-based position.")] = None
    ignore: Annotated[list[str] | None, value("COLUMN", "A column that is not a feature. Repeat for more.")] = None
    sheet: Annotated[str | None, value("NAME", "The sheet of a workbook, or the array of a .mat or .npz.")] = None
    missing: Annotated[list[str] | None, value("TEXT", "Another marker for a missing cell, such as -999.")] = None
    encoding: Annotated[str | None, value("NAME", "The encoding of text files, such as cp1252. Default: UTF-8.")] = None

    def reading(self, **more: Any) -> ReadOptions:
        return ReadOptions(**vars(self), **more)


@dataclass(frozen=True)
class TrainingFiles(Files):
    task: Annotated[Task | None, Option("--task", help="Default: what the label column suggests.")] = None
    window: WindowLength = None
    hop: Hop = None
    rate: Annotated[
        float | None, value("HZ", "Samples a second: audio is resampled to it, and a log needs it if it has no clock.")
    ] = None
    axes: Annotated[int | None, value("N", "Each line holds a whole window, with N readings to a sample.")] = None
    features: WindowFeatures = None
    weight: Weight = None
    group: Group = None
    keep: Keep = None
    categorical: Annotated[
        list[str] | None, value("COLUMN", "A feature that is one of a few kinds, not an amount. Repeat for more.")
    ] = None


@dataclass(frozen=True)
class Fitting:
    """What `train` and `tune` both pass on to each fit."""

    classes: Annotated[str | None, value("A,B", "Keep only these classes, in this order.")] = None
    positive: Annotated[str | None, value("CLASS", "Train this class against all the others.")] = None
    class_weight: Annotated[
        list[str] | None,
        value("balanced|none|CLASS=W", "Weigh the classes, as in fault=10,ok=1. Default: balanced if one is rare."),
    ] = None
    multiclass: Annotated[
        Literal["ovo", "ovr"], Option(help="A score for each pair of classes, or for each class.")
    ] = "ovo"
    coef0: Annotated[float, value("X", "The constant in the poly and sigmoid kernels.", "--coef0")] = 0.0
    clip: Annotated[float | None, value("SIGMA", "Limit inputs to this many deviations from the mean.")] = None
    pca: Annotated[int | None, value("N", "Project the inputs onto N principal components.")] = None
    whiten: Annotated[bool, Option("--whiten", help="Give each principal component unit variance.")] = False
    drop_outliers: Annotated[
        float | None, value("SIGMA", "Leave out training rows with a feature this far from its mean.")
    ] = None
    keep_wild: Annotated[bool, Option("--keep-wild", help="Train on wild values too, where a few lie far out.")] = False
    tol: Annotated[float, value("X", "Stop when no optimality condition is violated by this much.")] = 1e-3
    max_iter: Annotated[int | None, value("N", "Most solver steps for each sub-problem.")] = None
    max_time: Annotated[float | None, value("SECONDS", "Stop the solver after this long.")] = None
    threads: Annotated[int | None, value("N", "Default: every core. It does not change the model.")] = None
    cache_mb: Annotated[float, value("MB", "Most memory for kernel values.")] = 1024.0
    seed: Seed = 0

    def keywords(self) -> dict[str, Any]:
        classes = None if self.classes is None else parsing.items(self.classes)
        return vars(self) | {"classes": classes, "class_weight": parsing.class_weights(self.class_weight)}


def with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it, with a parameter for each option of each group."""
    own = signature(command).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation for name, parameter in own.items() if is_dataclass(parameter.annotation)
    }

    def spread(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{option.name: given.pop(option.name) for option in fields(group)})
        command(**given)

    members = (signature(groups[name]).parameters.values() if name in groups else [own[name]] for name in own)
    parameters = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for several in members for parameter in several]
    spread.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    spread.__doc__ = command.__doc__
    return spread
