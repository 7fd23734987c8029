"""A model that finds events in a stream.

recordings -> groups -> varied, spliced streams -> a window -> a model, shrunk if asked -> a detector
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from svmkit.codegen.plan import Plan
from svmkit.data.splicing import padded
from svmkit.data.takes import Takes
from svmkit.errors import SvmkitError
from svmkit.fitting.events.groups import N_FOLDS, grouped
from svmkit.fitting.events.operating import Heard, Point, best_detector, curve_of, point, raised, unknown_rise
from svmkit.fitting.events.trials import Trial, best_window
from svmkit.fitting.full_model import FullModel
from svmkit.fitting.options import Options, flag
from svmkit.fitting.rejection import with_rise
from svmkit.fitting.shrinking.capacity import Capacity
from svmkit.fitting.shrinking.descent import Lesson
from svmkit.fitting.shrinking.request import Request
from svmkit.fitting.shrinking.search import Search
from svmkit.model import Model
from svmkit.model.labels import UNKNOWN
from svmkit.signals.events import LEAD_SHIFT, MOST_LEAD
from svmkit.signals.window import Window
from svmkit.solver.threads import single_threaded_blas
from svmkit.text import duration, number
from svmkit.types import Cpu, Progress, no_progress

# One for every fold, so that their scores are on one scale. Varied streams give plenty of labelled rows.
_LESSON = Lesson("the streams", real_share=0.85, trust_in_labels=0.6)
_SOUND_NOISE = 0.5  # keeps a few vectors from learning the voices; on movements it only does harm


@dataclass(frozen=True, eq=False)
class EventModel:
    model: Model
    curve: list[Point]  # on held-out streams, at each threshold
    chosen: Point
    n_samples: int  # in those streams


def fit_events(
    data: Takes,
    options: Options,
    progress: Progress = no_progress,
    *,
    window: Window | None = None,
    request: Request | None = None,
) -> EventModel:
    """A `max_loss` counts more mistakes than the full model makes, for each hundred events."""
    request = request or Request(options.budget, options.budget.is_limited, options.mhz)
    vectors, max_loss = request.vectors, request.max_loss
    _check_options(options)
    if options.reject is not None and UNKNOWN in map(str.lower, data.event_names):
        raise SvmkitError("--reject adds the event unknown, which --events names already: rename that class")
    groups = grouped(data, options.seed)
    _check_rate(data, options.false_events)
    window = window or best_window(data, groups, options, progress)
    progress("making streams", 0.0)
    trial = Trial.of(data, groups, window, options)
    progress("training", 0.0)
    full = trial.fit()
    full = full._replace(model=replace(full.model, cpu=options.cpu, mhz=request.mhz))
    if not request.has_budget and (vectors, max_loss) == (None, None):
        progress("choosing a threshold", 0.0)
        return _with_detector(full.model, trial.heard(), trial)
    rows, of_rows = trial.rows()
    lesson = _LESSON._replace(noise=_SOUND_NOISE * data.audio)
    search = Search(full.model, rows, of_rows, request.budget, options.seed, progress, lesson=lesson)

    def finished(choose: Callable[[], Plan]) -> EventModel:
        def again(fold: int, teacher: FullModel) -> Model:
            progress("choosing a threshold", fold / N_FOLDS)
            return search.refitted(plan, teacher.model, trial.rows(fold)[0]).model

        with single_threaded_blas(), np.errstate(under="ignore"):
            plan = choose()
            kept = search.refitted(plan, full.model, rows)
            return _with_detector((kept if search.allows(kept, plan) else plan).model, trial.heard(again), trial)

    if request.has_budget:
        return finished(lambda: search.for_budget(search.budget))
    if vectors is not None:
        return finished(lambda: search.for_vectors(vectors))
    whole = _with_detector(full.model, trial.heard(), trial)
    for budget in search.ladder():
        small = finished(lambda: search.for_budget(budget))  # noqa: B023
        if 100 * (small.chosen.mistakes - whole.chosen.mistakes) <= (max_loss or 0) * whole.chosen.events:
            return small
    return whole


def shrink_events(
    model: Model,
    data: Takes,
    *,
    flash: int | str | None = None,
    ram: int | str | None = None,
    time: str | None = None,
    vectors: int | None = None,
    max_loss: float | None = None,
    cpu: Cpu | None = None,
    mhz: float | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> EventModel:
    """A small model's threshold must come from recordings that it never saw, so it is trained anew in this window."""
    request = Request.of(model, flash, ram, time, vectors, max_loss, cpu, mhz)
    if model.detector is None or not data.labelled:
        raise SvmkitError("give a model of events, and the labelled recordings that it was trained on")
    if request.has_budget:
        Capacity.of(model).check(request.budget)
    options = Options(false_events=model.detector.false_per_hour, reject=model.reject, seed=seed)
    return fit_events(data, options, progress, window=model.window, request=request)


def _with_detector(model: Model, heard: list[Heard], trial: Trial) -> EventModel:
    data, wanted = trial.data, trial.options.false_events
    best = best_detector(heard if model.reject is None else raised(heard, -2 * MOST_LEAD), trial.window)[0]
    plain = [stream for stream in heard if stream.plain]
    if model.reject is not None:
        rise = unknown_rise(best, plain, trial.window, model.reject)
        model, plain = with_rise(model, rise / 2**LEAD_SHIFT), raised(plain, rise)
    curve = curve_of(best, plain, trial.window)
    chosen, n_samples = point(best, plain, trial.window), sum(stream.n_samples for stream in plain)
    if wanted is not None:
        # Gaps that were filled twice with the same background prove nothing new, and the next false event may be near.
        allowed = wanted * (data.hours(min(n_samples, data.n_samples)) or 0) - 1
        chosen = max(curve, key=lambda own: (own.false_events <= allowed, own.caught, -own.false_events))
        if chosen.false_events > allowed or not chosen.caught:
            raise SvmkitError(
                f"no threshold catches any event at {wanted:g} false ones an hour: allow more, or record more"
            )
    detector = replace(chosen.detector, false_per_hour=wanted)
    example = next(take.samples for take in data.takes if len(take.samples))
    check = np.nan_to_num(padded(example, trial.window.length)[None, : trial.window.length]).astype(np.float32)
    return EventModel(replace(model, detector=detector, check_windows=check.astype(float)), curve, chosen, n_samples)


def _check_options(options: Options) -> None:
    for name in "classes", "positive", "probability", "normal", "false_alarm", "adapt", "alarm", "epsilon":
        if options.has(name):
            raise SvmkitError(f"{flag(name)} does not go with --events: leave one of them out")
    if options.kernel == "precomputed" or callable(options.kernel) or options.task not in (None, "classify"):
        raise SvmkitError("--events takes no other --task, and no kernel of your own")


def _check_rate(data: Takes, wanted: float | None) -> None:
    if wanted is None:
        return
    if data.rate is None or (hours := data.hours(data.n_background)) is None:
        raise SvmkitError("--false-events counts them by the hour, but the sample rate is not known: give --rate")
    if wanted * hours < 1:
        raise SvmkitError(
            f"{duration(data.n_background, data.rate)} of background cannot show {wanted:g} false events an hour: "
            f"record {duration(3600 * data.rate / wanted, data.rate)} of it, or give --false-events "
            f"{number(np.ceil(10 / hours) / 10)} or more"
        )
