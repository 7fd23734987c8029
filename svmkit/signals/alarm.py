"""From each window's verdict to an alarm. codegen/templates/alarm.h.jinja does the same."""

import re
from dataclasses import dataclass

from svmkit.errors import SvmkitError
from svmkit.scoring import recent_count
from svmkit.signals.window import Window
from svmkit.types import Array

MOST_AMONG = 255
_USUAL_NEEDED, _USUAL_AMONG = 3, 5


@dataclass(frozen=True)
class Alarm:
    """It is on while at least `needed` of the last `among` windows or rows were anomalies."""

    needed: int
    among: int

    @classmethod
    def of(cls, text: str | None, window: Window | None) -> "Alarm | None":
        """From --alarm. Rows have none unless asked, since they may be in no order."""
        if text is None and window is not None:
            # One knock shows in every window that overlaps it, and must not raise the alarm by itself.
            overlap = min(-(-window.length // window.hop), MOST_AMONG // _USUAL_AMONG)
            return cls(_USUAL_NEEDED * overlap, _USUAL_AMONG * overlap)
        if text is None or text == "none":
            return None
        found = re.fullmatch(r"(\d{1,3}) ?/ ?(\d{1,3})", str(text).strip())
        if found is None or not (alarm := cls(int(found[1]), int(found[2]))).is_sound:
            raise SvmkitError(
                f"--alarm takes K/N, such as 3/5 for 3 anomalies among the last 5, with N up to {MOST_AMONG}; "
                f"or none; not {text!r:.40}"
            )
        return alarm

    @property
    def is_sound(self) -> bool:
        return 1 <= self.needed <= self.among <= MOST_AMONG

    def on(self, flagged: Array) -> Array:
        return recent_count(flagged, self.among) >= self.needed

    def __str__(self) -> str:
        return f"{self.needed}/{self.among}"
