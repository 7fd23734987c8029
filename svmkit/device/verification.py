"""Does the compiled header give the workstation's answers, and what does it cost?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmkit.codegen.header import baseline_bytes, fingerprint, render
from svmkit.codegen.plan import Plan, make_plan
from svmkit.codegen.plan.agreement import LEAST_CLASS_AGREEMENT, class_agreement
from svmkit.codegen.plan.outline import Outline
from svmkit.codegen.plan.probes import probe_rows
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.watching import check_learning, rows_to_learn, watch_rows
from svmkit.data.dataset import rows_for
from svmkit.data.listening import listen, streams_to_judge
from svmkit.data.takes import Takes
from svmkit.device import events, rig, watching
from svmkit.device.calls import Call, Calls, window_call
from svmkit.device.link import connect
from svmkit.device.memory import check_fits
from svmkit.device.tools import TooLarge
from svmkit.errors import SvmkitError
from svmkit.model import Model
from svmkit.scoring import accuracy, alarm_rates, match_events, rmse
from svmkit.targets import clock_of, find_core
from svmkit.types import Array, Cpu, Precision, Progress, no_progress

_FIXED_ROWS = 64  # the float calls go through the same integer code, so a sample is enough for its own entry points
_SOME_WINDOWS = 50  # of a stream's background, and as many of its events
_VALUE_TOLERANCE = 0.01  # of the range of a regression model's answers


@dataclass(frozen=True)
class Verification:
    """None is a figure that does not apply, or that this way of running cannot measure."""

    precision: Precision
    n_rows: int
    agreement: float  # the share of rows on which the C gives the model's answer
    class_agreement: float | None = None  # the same for the class that agrees least, near-ties aside
    accuracy: float | None = None
    model_accuracy: float | None = None
    rmse: float | None = None
    model_rmse: float | None = None
    worst_score_error: float | None = None
    matches_reference: bool | None = None  # bit for bit, with the Python integer reference
    self_test: bool | None = None
    compiler: str | None = None
    flash: int | None = None
    ram: int | None = None
    instructions: float | None = None
    cycles: float | None = None  # for a stream, these are of the prediction that follows a push
    worst_cycles: int | None = None
    push_cycles: float | None = None
    worst_push_cycles: int | None = None
    counted_rows: int | None = None
    mhz: float | None = None
    microseconds: float | None = None
    worst_microseconds: float | None = None
    worst_push_microseconds: float | None = None
    processor_share: float | None = None  # that pushing and predicting take, at the model's sample rate
    events: int | None = None  # true ones. These are of whole streams, through the header as compiled for the host
    caught: int | None = None
    false_events: int | None = None
    event_agreement: float | None = None  # the share of its detections and the model's that are the same, to a hop
    excerpts: int | None = None  # that went through the detector on the core
    learnt: int | None = None  # rows. These are of one whole run, through the header as compiled for the host
    alarm_agreement: float | None = None
    alarm_rate_normal: float | None = None
    alarm_rate_anomalous: float | None = None

    def faults(self, min_agreement: float) -> list[str]:
        """Why this should stop a firmware build; empty if nothing should."""
        checks = {
            f"agrees with the model on {self.agreement:.2%} of rows, below --min-agreement {min_agreement:g}": (
                self.agreement < min_agreement
            ),
            f"keeps only {self.class_agreement or 0:.0%} of the model's answers for one class": (
                self.class_agreement is not None and self.class_agreement < LEAST_CLASS_AGREEMENT <= min_agreement
            ),
            f"agrees with the model on {self.event_agreement or 0:.2%} of detections, below --min-agreement "
            f"{min_agreement:g}": self.event_agreement is not None and self.event_agreement < min_agreement,
            "differs from the integer reference": self.matches_reference is False,
            "fails its self-test": self.self_test is False,
        }
        return [f"{self.precision} {fault}" for fault, found in checks.items() if found]


def verify(
    model: Model,
    X: Any,
    y: Any = None,
    *,
    precision: Precision | None = None,
    cpu: Cpu | None = None,
    mhz: float | None = None,
    learn: int | None = None,
    progress: Progress = no_progress,
) -> Verification:
    """Compile the model's header at -Os and run every row on a core: the one that it was shrunk for, else the host.

    For a window model, `X` holds raw samples: windows x samples x axes. A model of events takes its recordings too.
    A model that adapts first learns the first `learn` normal rows.
    """
    check_learning(model, learn)
    cpu = cpu or model.cpu or "host"
    core, mhz = find_core(cpu), clock_of(cpu, model.mhz if mhz is None and cpu == model.cpu else mhz)
    if isinstance(X, Takes):
        return _verify_events(model, X, precision, cpu, mhz, progress)
    inputs, X, y = _checked(model, X, y)
    plan, learnt = make_plan(model, model.target(precision, cpu)), rows_to_learn(model, len(X), learn, y)
    if core.flash:
        check_fits(plan, cpu, core.flash, core.ram)
    header, calls = render(plan, "model"), Calls.of(model)

    def results(call: Call, rows: Array) -> Array | None:
        try:
            return rig.run(header, call, rows, cpu, count=0, progress=progress).values
        except TooLarge:
            return None  # a chip with room for the prediction may have none for, say, 325 scores

    run = rig.run(header, calls.predict_input, inputs, cpu, progress=progress)
    scores, self_test = results(calls.scores, X), results(calls.self_test, np.empty((1, 0)))
    expected_scores = model.plain_scores(X)
    exact = None
    if isinstance(plan, FixedPlan):
        Q = plan.quantize(X[:: -(-len(X) // _FIXED_ROWS)])
        pairs = [
            (run.values, plan.predict_input(X)),
            (scores, plan.scores(X)),
            (results(calls.predict_fixed, Q), plan.predict_fixed(Q)),
            (results(calls.scores_fixed, Q), plan.scores_fixed(Q)),
        ]
        if model.window is not None and core.family != "avr":  # whose RAM may not hold a window
            pairs.append((results(window_call(calls.predict_input), inputs[:_FIXED_ROWS]), run.values[:_FIXED_ROWS]))
        exact = all(np.array_equal(got, wanted.astype(got.dtype)) for got, wanted in pairs if got is not None)
    figures = _judged(model, run.values, expected_scores, y) | _times(model, run, mhz)
    result = Verification(
        plan.precision,
        **figures,
        worst_score_error=None
        if scores is None
        else float(np.nan_to_num(abs(scores - expected_scores).max(), nan=np.inf)),
        matches_reference=exact,
        self_test=None if self_test is None else bool(self_test[0]),
        compiler=run.compiler,
        flash=run.flash,
        ram=run.ram,
    )
    if not Outline.of(plan).watches:
        return result
    if cpu != "host":
        run, slowest = watching.measured(header, model, inputs, cpu)
        result = replace(result, flash=run.flash, ram=run.ram, **_times(model, run, mhz))
        result = replace(result, worst_cycles=slowest, worst_microseconds=slowest and slowest / mhz)
    if model.adaptation is not None and learn is None:
        return result
    return _with_a_run(result, header, plan, inputs, X, y, learnt)


def _with_a_run(
    result: Verification, header: str, plan: Plan, inputs: Array, X: Array, y: Array | None, learnt: Array
) -> Verification:
    """The alarm, and after any learning, the verdicts too."""
    model, cpu, count = plan.model, plan.target.cpu, int(learnt.sum())
    wanted, reference = watch_rows(model, X, learnt), watch_rows(model, X, learnt, plan)
    got = watching.on_the_host(header, plan, inputs, learnt)
    truth = np.zeros(len(X)) if y is None else model.schema.judged_classes(y)[0]
    same = [np.array_equal(got.flagged, reference.flagged), np.array_equal(got.furthest, reference.furthest)]
    if model.alarm is not None and wanted.alarm is not None:
        same.append(np.array_equal(got.alarm, model.alarm.on(got.flagged)))
        result = replace(result, alarm_agreement=accuracy(wanted.alarm, got.alarm))
        if truth is not None:
            rates = alarm_rates(model.alarm.among, got.alarm, truth[~learnt] == 1)
            result = replace(result, alarm_rate_normal=rates[0], alarm_rate_anomalous=rates[1])
    if reference.baseline is not None:
        taken = int(np.isfinite(X[learnt]).all(axis=1).sum())
        same.append(got.baselines[-1].astype("<i4").tobytes() == baseline_bytes(model, reference.baseline, taken))
        if cpu != "host":
            same.append(watching.repeats_on(cpu, header, plan, X, learnt, got) is not False)
        agreement = accuracy(wanted.flagged, got.flagged)
        result = replace(result, learnt=count, n_rows=len(X) - count, agreement=agreement, class_agreement=None)
        if y is not None and truth is not None:
            shares = (accuracy(truth[~learnt], own.flagged) for own in (got, wanted))
            result = replace(result, accuracy=next(shares), model_accuracy=next(shares))
    exact = result.matches_reference is not False and all(same)
    return replace(result, matches_reference=exact if count or isinstance(plan, FixedPlan) else None)


def _times(model: Model, run: rig.Run, mhz: float) -> dict[str, Any]:
    if not run.work:
        return {}
    figures: dict[str, Any] = {name: run.mean(name) for name in ("instructions", "cycles", "push_cycles")}
    figures |= {"worst_cycles": run.worst("cycles"), "worst_push_cycles": run.worst("worst_push_cycles")}
    for name in "cycles", "worst_cycles", "worst_push_cycles":
        figures[name.replace("cycles", "microseconds")] = figures[name] and figures[name] / mhz
    if (window := model.window) and window.rate and figures["push_cycles"]:
        a_second = window.rate * (figures["push_cycles"] + figures["cycles"] / window.hop)
        figures["processor_share"] = a_second / (1e6 * mhz)
    return figures | {"counted_rows": len(run.work), "mhz": mhz}


def _verify_events(
    model: Model, data: Takes, precision: Precision | None, cpu: Cpu, mhz: float, progress: Progress
) -> Verification:
    window, takes = model.window, streams_to_judge(model, data)
    assert window is not None
    result = verify(model, _some_windows(model, data), precision=precision, cpu=cpu, mhz=mhz or None, progress=progress)
    plan = make_plan(model, model.target(precision, cpu))
    header, reference = render(plan, "model"), listen(model, takes, plan)
    found, wanted = events.on_the_host(header, window, takes), [own.detections for own in listen(model, takes)]
    same = [np.array_equal(got, own.detections) for got, own in zip(found, reference, strict=True)]
    # As events, the model's own detections are caught from a hop before to a hop after.
    near = [np.column_stack([own[:, 0] - window.hop - 1, own]) for own in wanted]
    shared = sum(int((match_events(*pair, window.hop) >= 0).sum()) for pair in zip(near, found, strict=True))
    total = sum(map(len, found + wanted))
    result = replace(result, event_agreement=2 * shared / total if total else 1.0)
    if data.labelled:
        matches = np.concatenate(
            [
                match_events(take.events, got[got[:, 1] != model.unknown], window.length)
                for take, got in zip(takes, found, strict=True)
            ]
        )
        result = replace(
            result, events=len(data.events), caught=int((matches >= 0).sum()), false_events=int((matches < 0).sum())
        )
    if cpu != "host":
        run, agreed = events.on_a_core(header, plan, reference, cpu, progress)
        sizes = max(result.flash or 0, run.flash or 0), max(result.ram or 0, run.ram or 0)
        result = replace(result, excerpts=len(agreed), flash=sizes[0], ram=sizes[1], **_times(model, run, mhz))
        same += list(agreed)
        if not isinstance(plan, FixedPlan):
            result = replace(result, event_agreement=min(result.event_agreement or 0, float(agreed.mean())))
    return replace(result, matches_reference=result.matches_reference and all(same))


def _some_windows(model: Model, data: Takes) -> Array:
    """Of the streams, with one that ends just after each of some events."""
    window, windows = model.window, []
    assert window is not None
    for take in streams_to_judge(model, data):
        evenly = window.ends(len(take.samples))[:: data.n_samples // (window.hop * _SOME_WINDOWS) + 1]
        around = (take.events[:, :2].sum(axis=1) + window.length)[:: len(data.events) // _SOME_WINDOWS + 1] // 2
        ends = np.clip(np.r_[evenly, around], window.length, len(take.samples))
        windows += [take.samples[end - window.length : end] for end in ends]
    return np.array(windows)


def verify_board(
    model: Model,
    X: Any,
    y: Any = None,
    *,
    port: str,
    precision: Precision | None = None,
    progress: Progress = no_progress,
) -> Verification:
    """Stream every row to a board that runs the serial responder, once it has shown that it holds this model."""
    inputs, X, y = _checked(model, X, y)
    with connect(port) as link:
        progress("waiting for the board", 0.0)
        held = link.greet(fingerprint(model))
        if precision not in (None, held):
            raise SvmkitError(f"the board on {port} holds this model in {held}: flash {precision}, or drop --precision")
        answers, times = link.predict(Calls.of(model).predict_input, inputs, progress)
    figures = _judged(model, answers, model.plain_scores(X), y)
    return Verification(
        held, **figures, self_test=True, microseconds=float(times.mean()), worst_microseconds=int(times.max())
    )


def _checked(model: Model, X: Any, y: Any) -> tuple[Array, Array, Array | None]:
    """What firmware would pass in, the features that the model makes of it, and the labels."""
    data = rows_for(model, _some_windows(model, X) if isinstance(X, Takes) else X, y)
    if model.window is not None and data.windows is None:
        raise SvmkitError(f"the model takes raw windows x samples x axes, but the data has shape {data.X.shape}")
    if model.categories is not None:  # a made-up row may lie between two values, which firmware cannot pass in
        data = replace(data, X=model.categories.expand(model.categories.collapse(data.X)))
    return data.X if data.windows is None else data.windows, data.X, data.y


def _judged(model: Model, answers: Array, scores: Array, y: Array | None) -> dict[str, Any]:
    expected = model.decide(scores)
    figures: dict[str, Any] = {"n_rows": len(answers), "agreement": _share_agreeing(model, answers, expected)}
    if model.task != "regress":
        figures["class_agreement"] = class_agreement(model, scores, answers)
    if y is not None and model.task == "regress":
        figures |= {"rmse": rmse(y, answers), "model_rmse": rmse(y, expected)}
    elif y is not None and (truth := model.schema.judged_classes(y)[0]) is not None:
        figures |= {"accuracy": accuracy(truth, answers), "model_accuracy": accuracy(truth, expected)}
    return figures


def _share_agreeing(model: Model, answers: Array, expected: Array) -> float:
    if model.task != "regress":
        return accuracy(expected, answers)
    tolerance = _VALUE_TOLERANCE * np.ptp(model.plain_scores(probe_rows(model)))
    return float(np.isclose(answers, expected, rtol=np.finfo(np.float32).eps, atol=tolerance).mean())
