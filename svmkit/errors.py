"""The one exception that svmkit raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class SvmkitError(ValueError):
    """A mistake that the user can put right. The message is one line: the cause, then the remedy."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, so that a missing one says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SvmkitError(f'{purpose} needs {error.name}: run pip install ".[{extra}]" in svmkit\'s folder') from None
