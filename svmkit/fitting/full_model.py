"""The full-sized model: search for its settings, fit it, and learn its probabilities or threshold."""

from dataclasses import replace
from typing import NamedTuple

from svmkit.data.dataset import Dataset
from svmkit.fitting.adapting import round_model, with_adaptation
from svmkit.fitting.assembly import fit_model, with_schema
from svmkit.fitting.calibration import calibrated
from svmkit.fitting.options import Options
from svmkit.fitting.problem import Problem, make_problem
from svmkit.fitting.rejection import fit_rejecting, fit_with_strangers, with_unknown_class
from svmkit.fitting.search import Searched, search
from svmkit.fitting.settings import given_setting, limits_for
from svmkit.fitting.threshold import with_threshold
from svmkit.model import Model
from svmkit.signals.alarm import Alarm
from svmkit.solver.threads import single_threaded_blas
from svmkit.types import Progress, no_progress

_SEARCH_SHARE = 0.6  # of --max-time


class FullModel(NamedTuple):
    model: Model
    problem: Problem
    searched: Searched | None
    out_of_time: bool
    false_alarm: float | None  # the share of new normal rows that will be flagged, if it is above the default


def fit_full_model(
    data: Dataset, options: Options, progress: Progress = no_progress, *, detects: bool = False
) -> FullModel:
    limits, search_limits = limits_for(options, progress), limits_for(options, progress, _SEARCH_SHARE)
    with single_threaded_blas():
        problem = make_problem(data, options)
        setting, searched, false_alarm = given_setting(problem, options), None, None
        free = setting.penalty.C is not None or setting.kernel not in ("linear", None)
        if options.C is None and options.gamma is None and problem.task != "novelty" and free:
            searched = search(problem, options, search_limits)
        if searched:
            setting, options = (
                searched.setting,
                replace(options, class_weight="balanced") if searched.balanced else options,
            )
        if options.adapt:
            model = round_model(problem, options)
        elif options.reject is None:
            model = fit_model(problem, setting, options, limits)
            model = calibrated(model, problem, setting, options, limits) if options.probability else model
        else:
            problem = with_unknown_class(problem, before_last=detects)
            if detects:  # whose threshold is set on whole streams
                model = fit_with_strangers(problem, setting, options, limits, problem.n_classes - 2)
            else:
                model = fit_rejecting(problem, setting, options, limits)
        if problem.task == "novelty" and not options.adapt and (options.false_alarm is not None or options.nu is None):
            model, false_alarm = with_threshold(model, problem, setting, options, limits)
        model = with_schema(model, data)
        if problem.task == "novelty":
            model = replace(model, alarm=Alarm.of(options.alarm, data.window))
        if options.adapt:
            model = with_adaptation(model, problem.X, options)
    out_of_time = bool(limits.signal[0] or search_limits.signal[0])
    return FullModel(model, problem, searched, out_of_time, false_alarm)
