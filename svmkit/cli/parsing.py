"""Options that hold lists, from the user's text to values."""

from collections.abc import Sequence

from svmkit.errors import SvmkitError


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


def class_weights(texts: Sequence[str] | None) -> str | dict[str, float] | None:
    if not texts or list(texts) in (["balanced"], ["none"]):
        return texts[0] if texts else None
    pairs = [item.rpartition("=") for item in items(*texts)]
    if not all(name for name, _, _ in pairs):
        raise SvmkitError("--class-weight takes balanced, none, or CLASS=WEIGHT pairs such as fault=10,ok=1")
    return {name: number(weight, "--class-weight") for name, _, weight in pairs}
