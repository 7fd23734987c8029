"""Take off what terminals, loggers and print statements put around each line. Lines keep their numbers."""

import re
from collections import Counter
from collections.abc import Callable

from svmkit.data.parse.cells import DAY
from svmkit.data.parse.lines import Lines

_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}[mK]")
_CONTROLS = r"\0-\x08\x0b\x0c\x0e-\x1f\x7f"
_CONTROL_BYTES = re.compile(rf"^[{_CONTROLS}]+(?=[-+.]?\d|$)", re.MULTILINE)
_BOOT_NOISE = re.compile(rf"^[\ufffd{_CONTROLS}]+(?=[-+.]?\d)", re.MULTILINE)

_ZONE = r"(?: ?(?:[ap]m|z|utc|gmt)\b|(?:[-+]\d\d:?\d\d| [-+]\d\d:\d\d| (?:\+\d|-0)\d{3})(?![\d.]))"  # never ` -1000`
_WHEN = rf"(?:(?:{DAY}|\d\d-\d\d)[ t])?\d\d?:\d\d:\d\d(?:[.:]\d+|,\d{{3}})?+{_ZONE}?+"
_ARROW = r" ?(?:->|>|(?:<-|-|:)(?= )) ?"
_BARE_STAMP = rf"{_WHEN}(?={_ARROW}| +(?:info|debug)\b| [^\n]*?[,;\t|~:=(\[<])"  # among blanks alone, it is a column
_LEVEL = r"(?:\[?(?:info|debug|rx)\b\]?(?: -|:)? +)?"
_ARDUINO_STAMP = re.compile(r"^\d\d:\d\d:\d\d[.:]\d{3} -> ?", re.MULTILINE)
_STAMP = re.compile(
    rf"""^(?:
        (?P<logger>[IWEDV][ ]\([\d:.]+\)[ ]                       # ESP-IDF
      | (?:\d\d>[ ])?<(?:info|debug)>[ ]                          # nRF5
      | \w{{3}}[ ][ \d]\d[ ][\d:]{{8}}[ ]\S+[ ](?=\S+:[ ])          # syslog
      | \[[\d:.,]+\][ ]<\w{{3}}>[ ]                               # Zephyr
      | \[[ \d]+\]\[[IWEDV]\]\[[^]\n]{{1,80}}\][ ])               # Arduino on the ESP32
      | \d\d>[ ] | \[rx\][ ](?:-[ ])?                             # RTT, and some terminals
      | (?-x:(?:\[{_WHEN}\]|\[ *\d+(?:\.\d+)?\]|{_BARE_STAMP})(?:{_ARROW})?+ *+{_LEVEL})
        (?![,;\t|])                                               # with a separator after it, it is a column
    )""",
    re.MULTILINE | re.IGNORECASE | re.VERBOSE,
)
_TAG = re.compile(r"[][\w.()-]{1,40}: +")

_NUMBER = r"-?\d+(?:\.\d+)?"
_CLOCK = rf"((?i:{_WHEN})|{_NUMBER})[:\t ] *"
_COMMA_LIST = rf"(?!\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?$){_NUMBER}(?:, ?{_NUMBER}){{2,}}"  # but not 1,234,567

# How a line may be wrapped: a pattern for most lines to match, and what to do about it.
_WRAPPINGS: list[tuple[str, Callable[[str], str]]] = [
    (r"b'.*'", lambda text: re.sub(r"(?m)^b'|(?:\\r)?(?:\\n)?'$", "", text).replace("\\t", "\t")),  # pyserial's bytes
    (r"[^;]*,[^;]*[.,][^;]*; *|[^;]*\.[^;]*,[^;]*; *", lambda text: re.sub(r"(?m),?; *$", "", text)),
    (r"<[^<>]*>|\{'.*\}", lambda text: re.sub(r"(?m)^[<{]|[>}]$|'", "", text)),
    (r"[A-Za-z][^:,]*: *\([-\d., ]+\)[^,]*", lambda text: re.sub(r"(?m)(?<=:) *\(([-\d., ]+)\)[^,\n]*$", r"\1", text)),
    (_CLOCK + _COMMA_LIST, lambda text: re.sub(f"(?m)^{_CLOCK}", r"\1,", text)),
    (
        r"[(\[]+[^()\[\]]*[, ].*[)\]],? *",
        lambda text: re.sub(r"(?m)[)\]], *$|[()\[\]]", "", re.sub(r"[)\]] *[(\[]", ", ", text)),
    ),
]


def plain_lines(text: str) -> Lines:
    """With one kind of line end, and without terminal codes, stray bytes and time stamps."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\ufeff", "").rstrip("\0\x1a")  # what joined files, a full card or DOS leave behind
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if _ARDUINO_STAMP.search(text, 0, 4096):  # it can be switched on part of the way through
        text = _ARDUINO_STAMP.sub("", text)
    if any(text.find(chr(code), 0, 2**22) >= 0 for code in (*range(9), 11, 12, *range(14, 32), 127)):
        text = _CONTROL_BYTES.sub("", text)
    lines = Lines(text)
    if _most(lines, _STAMP.match):
        lines = _without_stamps(lines)
    # Where such bytes are common, or the first column is text, they are letters or signs in another encoding.
    if "\ufffd" in text and _most(lines, re.compile(r"[-+.]?\d").match):
        text, count = _BOOT_NOISE.subn("", lines.text)
        lines = Lines(text) if count <= 1 + lines.count // 100 else lines
    return lines


def unwrapped(lines: Lines) -> Lines:
    """Without the brackets of a tuple, a closing semicolon or the like."""
    for pattern, unwrap in _WRAPPINGS:
        if _most(lines, re.compile(pattern).fullmatch):
            lines = Lines(unwrap(lines.text))
    return lines


def _typical(lines: Lines) -> list[str]:
    """Some lines from past any boot text, with long ones cut short in the middle."""
    return [line if len(line) < 400 else line[:200] + line[-200:] for line in lines.head if line.strip()][-20:]


def _most(lines: Lines, matches: Callable[[str], object]) -> bool:
    typical = _typical(lines)
    return 2 * sum(bool(matches(line)) for line in typical) > len(typical)


def _without_stamps(lines: Lines) -> Lines:
    """A logger's tag goes too, unless there are several, which then tell the lines apart."""
    stamps = [stamp for line in _typical(lines) if (stamp := _STAMP.match(line))]
    tags = Counter(tag[0] for stamp in stamps if stamp["logger"] and (tag := _TAG.match(stamp.string, stamp.end())))
    text = _STAMP.sub("", lines.text)
    for usual, count in tags.items():
        if 3 * count > 2 * len(stamps):
            text = f"\n{text}".replace(f"\n{usual}", "\n")[1:]
    return Lines(text)
