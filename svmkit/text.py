"""Counts, numbers and users' text, as they are put in a sentence."""

import unicodedata
from collections.abc import Iterable


def shown(text: str) -> str:
    """A user's text, quoted and short enough for a one-line message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(items: Iterable[str], most: int = 6) -> str:
    items = list(items)
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def percent(share: float | None) -> str:
    if share is None:
        return "-"
    # One mistake in a million must not read as none.
    return f"{min(max(share, 0.0001), 0.9999) if 0 < share < 1 else share:.2%}"


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:.4g}"


def tidy(text: str) -> str:
    """One spelling for texts that look the same: macOS writes accents apart, and web pages have no-break spaces."""
    return text.strip() if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def duration(samples: float, rate: float | None) -> str:
    if not rate:
        return counted(round(samples), "sample")
    seconds = samples / rate
    return (
        f"{seconds:.3g} s"
        if seconds < 120
        else f"{seconds / 60:.3g} min"
        if seconds < 7200
        else f"{seconds / 3600:.3g} h"
    )
