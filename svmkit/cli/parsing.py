"""Options that name classes or hold lists, from the user's text to values."""

from collections.abc import Sequence
from inspect import signature
from typing import TYPE_CHECKING, Any, TypeVar

from svmkit.errors import SvmkitError

if TYPE_CHECKING:
    from svmkit.data.dataset import Dataset

Built = TypeVar("Built")


def build(kind: type[Built], given: dict[str, Any], **overrides: Any) -> Built:
    """A dataclass, from those of a command's arguments that have its fields' names."""
    names = signature(kind).parameters
    return kind(**{name: value for name, value in (given | overrides).items() if name in names})


def items(*texts: str) -> list[str]:
    """Comma-separated items. Quotes keep a comma inside one."""
    import csv

    return [item.strip() for row in csv.reader(texts, skipinitialspace=True) for item in row if item.strip()]


def number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise SvmkitError(f"{option} takes a number, not {text!r}") from None


def gamma(text: str) -> float | str:
    return text if text.isalpha() else number(text, "--gamma")


def refuse_models(data: Sequence[str], remedy: str) -> None:
    """Other tools take the model as a last argument, where svmkit would read it as a table."""
    for source in data:
        if source.lower().endswith(".svmk"):
            raise SvmkitError(f"{source} is a model, not data: {remedy} {source}")


def class_options(
    data: "Dataset",
    classes: str | None,
    positive: str | None,
    class_weight: Sequence[str] | None,
    normal: str | None = None,
) -> dict[str, Any]:
    """The options that name classes, with each name as the label that it means."""
    from svmkit.data.reading import find_class

    def label(text: str, option: str) -> Any:
        rest = positive is not None and text == "rest"
        return text if rest or not data.spellings else find_class(text, data.spellings, option)

    weights: str | dict[Any, float] | None = None
    if class_weight and list(class_weight) == ["balanced"]:
        weights = "balanced"
    elif class_weight:
        pairs = [item.rpartition("=") for item in items(*class_weight)]
        if not all(name for name, _, _ in pairs):
            raise SvmkitError("--class-weight takes balanced, or CLASS=WEIGHT pairs such as fault=10,ok=1")
        weights = {label(name, "--class-weight"): number(weight, "--class-weight") for name, _, weight in pairs}
    return {
        "classes": None if classes is None else [label(name, "--classes") for name in items(classes)],
        "positive": None if positive is None else label(positive, "--positive"),
        "normal": None if normal is None else label(normal, "--normal"),
        "class_weight": weights,
    }
