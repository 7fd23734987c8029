"""What a column's name says about it."""

import re

CLASS_NAMES = frozenset({"label", "labels", "class", "classes", "classlabel", "classname", "classid", "labelid"})
_PLAIN_LABELS = CLASS_NAMES | {"target", "\u6807\u7b7e", "\u7c7b\u522b", "klasse", "classe", "clase"}
_LIKELY_LABELS = frozenset({"species", "diagnosis", "category", "outcome", "variety", "gesture", "activity"})
LABEL_NAMES = (_PLAIN_LABELS, _LIKELY_LABELS)  # the surest first

_ID = re.compile(r"(?:unnamed\d+|id|uuid|rowid|rownames?|)")
_COUNTER = re.compile(r"(?:\w*id|index|idx|(?:row|sample|serial|record|seq|frame|packet|)(?:no|nr|num|number|))")
_STAMP = re.compile(r"(?:timestamp|datetime|unixtime)\w{0,7}|date")
_SECONDS = {
    "ms|msec|millis|milliseconds": 1e-3,
    "[u\u03bc]s|micros|microseconds": 1e-6,
    "ns": 1e-9,
    "s|secs?|seconds": 1,
}
_UNIT = "|".join(_SECONDS)
_CLOCK = re.compile(rf"(?:t|ts|time|elapsed|elapsedtime|uptime|epoch|ticks?|zeit|when|\u65f6\u95f4|)(?:{_UNIT})?")


def key(name: str) -> str:
    """A name without its case, spaces and punctuation: `Sepal Length` and `sepal_length` have one key."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_label(name: str) -> bool:
    return any(key(name) in names for names in LABEL_NAMES)


def is_id(name: str) -> bool:
    return bool(_ID.fullmatch(key(name)))


def may_be_id(name: str) -> bool:
    word = key(name)
    if word.endswith("id") and not re.search(r"(?:[\W_](?i:id)|[a-z](?:Id|ID))$", name):
        return is_id(name)  # not `acid` or `humid`
    return bool(_COUNTER.fullmatch(word))


def is_timestamp(name: str) -> bool:
    return bool(_STAMP.fullmatch(key(name)))


def may_be_time(name: str) -> bool:
    return is_timestamp(name) or bool(key(name) and _CLOCK.fullmatch(key(name)))


def seconds_in_unit(name: str) -> float | None:
    """By a unit of time in the name, as in `time_ms`, `Tiempo (s)` or `seconds_elapsed`."""
    for unit, seconds in _SECONDS.items():
        joined = re.fullmatch(rf"(?:.*(?:time|stamp|elapsed|epoch)|ts?|)(?:{unit})", key(name))
        apart = re.search(rf"(?:^|[(\[_ ]|(?<![a-z])/ ?)(?:{unit})(?:[)\]_ ]|$)", name.casefold())
        if (joined and key(name) not in ("ts", "timestamps", "times")) or apart:
            return seconds
    return None


def mentions_time(name: str) -> bool:
    return may_be_time(name) or seconds_in_unit(name) is not None or bool(re.search("time|elapsed|clock", key(name)))


def position(name: str, names: tuple[str, ...]) -> int | None:
    """Where `name` stands: as it is written, or else the one column that differs only in case and punctuation."""
    if name in names:
        return names.index(name)
    alike = [index for index, other in enumerate(names) if key(name) and key(other) == key(name)]
    return alike[0] if len(alike) == 1 else None
