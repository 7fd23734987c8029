"""The one exception that svmkit raises on purpose."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

# What each extra installs. These are PyPI's names: `serial`, `elftools` and `sklearn` are other projects there.
EXTRAS = {
    "plot": "matplotlib scikit-learn",
    "sklearn": "scikit-learn",
    "device": "capstone pyelftools pyserial unicorn",
    "cc": "ziglang",
    "dask": "dask[distributed]",
}


class SvmkitError(ValueError):
    """A mistake that the user can put right. The message is one line: the cause, then the remedy."""


def how_to_install(extra: str) -> str:
    """Someone who installed from a wheel or a git URL has no folder, so the packages are named too."""
    packages = f'"{EXTRAS[extra]}"' if "[" in EXTRAS[extra] else EXTRAS[extra]
    return f'run pip install ".[{extra}]" in svmkit\'s folder, or pip install {packages}'


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, so that a missing one says how to install it."""
    try:
        yield
    except ModuleNotFoundError:
        raise SvmkitError(f"{purpose} needs the {extra} extra: {how_to_install(extra)}") from None


def check_keywords(function: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse a misspelt option, with the one that was probably meant."""
    for name in given:
        if name not in known:
            from difflib import get_close_matches

            spellings = {other.lower(): other for other in known}
            close = get_close_matches(name.lower(), spellings, 1)
            remedy = f"did you mean {spellings[close[0]]}?" if close else f"it takes {', '.join(known)}"
            raise SvmkitError(f"{function} has no option {name!r}: {remedy}")
