"""A novelty model on a run of rows or windows: its verdicts, and how often and how soon its alarm sounds."""

from typing import Any

import numpy as np

from svmkit.codegen.reference.watching import Watched, rows_to_learn, watch_rows
from svmkit.data.dataset import rows_for
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.scoring import alarm_rates, recent_count
from svmkit.signals.alarm import Alarm
from svmkit.signals.window import Window
from svmkit.types import Array


def watch(model: Model, X: Any, *, learn: int | None = None) -> Watched:
    """The verdicts and the alarm for rows or windows in order. The first `learn` are this installation's normal."""
    if model.task != "novelty":
        raise SvmkitError("only a novelty model watches for anomalies: use predict")
    rows = rows_for(model, X).X
    return watch_rows(model, rows, rows_to_learn(model, len(rows), learn))


def alarm_figures(alarm: Alarm, on: Array, faulty: Array, window: Window | None) -> dict[str, Any]:
    """An alarm that lingers after a fault is not false, so the rows that still remember one are not counted."""
    calm = recent_count(faulty, alarm.among) == 0
    n_false, rate = int((calm & on & ~np.r_[False, on[:-1]]).sum()), window and window.rate
    hours = calm.sum() * window.hop / rate / 3600 if window and rate else None
    starts, ends = np.flatnonzero(np.diff(faulty, prepend=False, append=False)).reshape(-1, 2).T
    sounded = np.r_[np.flatnonzero(on), len(on)]
    firsts = sounded[np.searchsorted(sounded, starts)]
    delays = (firsts - starts + 1)[firsts < ends]
    delay = float(np.median(delays)) if len(delays) else None
    return {
        "alarm": str(alarm),
        **dict(zip(("alarm_rate_normal", "alarm_rate_anomalous"), alarm_rates(alarm.among, on, faulty), strict=True)),
        "false_alarms": n_false,
        "false_alarms_per_hour": float(n_false / hours) if hours else None,
        "faults": len(starts),
        "faults_caught": len(delays),
        "delay_rows": delay,
        "delay_seconds": ((delay - 1) * window.hop + window.length) / rate if delay and window and rate else None,
    }
