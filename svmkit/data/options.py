"""What a user can tell the reader."""

from collections.abc import Sequence
from dataclasses import dataclass

from svmkit.types import Task


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Columns are given by name or by 1-based position. None is accepted wherever an option may be left out."""

    label: str | None = None  # a column; or `file`, `folder` or `prefix`, for classes that are named by the files
    ignore: Sequence[str] | None = None
    keep: Sequence[str] | None = None  # features, even if they look like row ids or timestamps
    categorical: Sequence[str] | None = None  # features that hold one of a few values, even if those are numbers
    sheet: str | None = None
    missing: Sequence[str] | None = None  # more markers for an empty cell
    encoding: str | None = None  # of text with no byte-order mark; UTF-8 by default
    task: Task | None = None
    weight: str | None = None
    group: str | None = None
    normal: str | None = None  # novelty's normal class; giving it means that there is a label to find

    # For recordings. A model that was trained on windows brings its own length and features.
    window: int | str | None = None  # samples, or a duration such as 750ms
    hop: int | str | None = None
    rate: float | None = None
    features: Sequence[str] | None = None
    axes: int | None = None  # where each line holds a whole window: the readings in one sample
    events: Sequence[str] | None = None  # the classes that are events in a stream

    def for_other_files(self) -> "ReadOptions":
        """What still holds for a test file, whose features and window are the model's."""
        return ReadOptions(
            label=self.label, ignore=self.ignore, sheet=self.sheet, missing=self.missing, encoding=self.encoding
        )

    def __post_init__(self) -> None:
        for name in ("ignore", "keep", "categorical", "missing", "features", "events"):
            if isinstance(value := getattr(self, name), str):  # or it would be taken letter by letter
                object.__setattr__(self, name, [value])
