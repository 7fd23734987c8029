"""When two labels are one class.

A label means the class that is spelled the same. Failing that, it means the class that is the same number: `+1`, `1.0`
and `01` are 1, and so is `true` in any case, as `false` is 0.
"""

from collections.abc import Iterable
from decimal import Decimal, InvalidOperation

from svmkit.errors import SvmkitError
from svmkit.text import listed, shown, tidy

NOVELTY_CLASSES = ("normal", "anomaly")
UNKNOWN = "unknown"


class LabelIndex:
    """Finds a label's class. Each argument spells every class in order, such as in Python and in the training file."""

    def __init__(self, *spellings: Iterable[object]) -> None:
        self._names: dict[int, str] = {}
        self._indices: dict[str | tuple[Decimal | str], int] = {}
        for labels in spellings:
            for index, label in enumerate(labels):
                self._learn(label, index)

    def find(self, label: object) -> int | None:
        text = _spelling(label)
        return self._indices[text] if text in self._indices else self._indices.get((_meaning(text),))

    def require(self, label: object, option: str) -> int:
        if (index := self.find(label)) is None:
            choices = listed(map(shown, self._names.values()), 12)
            raise SvmkitError(f"no class is called {shown(_spelling(label))}: give {option} one of {choices}")
        return index

    def find_or_add(self, label: object) -> int:
        if (index := self.find(label)) is None:
            self._learn(label, index := len(self._names))
        return index

    def _learn(self, label: object, index: int) -> None:
        text = self._names[index] = _spelling(label)
        self._indices.setdefault(text, index)
        self._indices.setdefault((_meaning(text),), index)


def _spelling(label: object) -> str:
    return label.decode(errors="replace") if isinstance(label, bytes) else str(label)


def _meaning(spelling: str) -> Decimal | str:
    text = tidy(spelling)
    try:
        number = Decimal({"true": "1", "false": "0"}.get(text.lower(), text))
    except InvalidOperation:
        return text
    return number if number.is_finite() and "_" not in text else text
