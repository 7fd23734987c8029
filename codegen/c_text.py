"""Users' text and numbers as C: identifiers, literals and comments."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from svmkit.errors import SvmkitError
from svmkit.types import Array

_LONGEST_WORD = 32
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")
_LINE = 116
_SUFFIXES = {"uint32": "u", "int64": "LL"}


def c_name(text: str) -> str:
    """A valid prefix made from any text, such as a file's stem."""
    word = _word(text)
    return word if word[:1].isalpha() else f"model_{word}".rstrip("_")


def check_name(name: str) -> None:
    if not _IDENTIFIER.fullmatch(name):
        raise SvmkitError(f"{name!r} cannot start a C identifier: use a name such as {c_name(name)}")


def macro_words(texts: Sequence[str]) -> list[str]:
    """A distinct upper-case word for each text. One with no letters, or whose word is taken, gets its index too."""
    words: dict[str, None] = {}
    for position, text in enumerate(texts):
        word = _word(re.sub(r"^-(?=[\d.])", "minus_", text))[:_LONGEST_WORD].rstrip("_").upper() or f"NO_{position}"
        while word in words:
            word += f"_{position}"
        words[word] = None
    return list(words)


def string_literal(text: str) -> str:
    """UTF-8 in ASCII. Octal escapes always have three digits, and no trigraph or comment mark survives."""
    plain = (chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?*' else f"\\{byte:03o}" for byte in utf8(text))
    return f'"{"".join(plain)}"'


def utf8(text: str) -> bytes:
    return text.encode(errors="replace")


def comment_text(text: str) -> str:
    """ASCII that can neither end, nest nor continue a comment."""
    return re.sub(r"(?<=[*/])(?=[*/])|(?<=\?)(?=\?)", " ", text.encode("unicode_escape").decode())


def _word(text: str) -> str:
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[A-Za-z0-9]+", unaccented))


def float_literal(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return f"{np.float32(value)!s}f"


def float_bits(value: float) -> str:
    return f"0x{int(np.float32(value).view(np.uint32)):08X}u"


def initializer(values: Array) -> str:
    """Indented lines of entries. A row of more than a few entries starts a line of its own."""
    flat = values.ravel()
    if flat.dtype.kind == "f":
        cells = [f"{text}f," for text in flat.astype(str).tolist()]
    else:
        suffix = _SUFFIXES.get(flat.dtype.name, "")
        cells = [f"{value}{suffix}," for value in flat.tolist()]
    fit = _LINE // (max(map(len, cells)) + 1)
    row = values[0].size
    group = row if row > 2 else len(cells)
    lines = (
        " ".join(cells[start : min(start + fit, first + group)])
        for first in range(0, len(cells), group)
        for start in range(first, first + group, fit)
    )
    return "    " + "\n    ".join(lines)
