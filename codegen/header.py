"""Prints a plan as a C header."""

import json
import re
import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count
from pathlib import Path

import jinja2
import numpy as np

from svmkit import __version__
from svmkit.codegen.c_text import (
    check_name,
    comment_text,
    float_bits,
    float_literal,
    initializer,
    macro_words,
    string_literal,
    utf8,
)
from svmkit.codegen.cost import cost
from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.inputs import reading_types
from svmkit.codegen.plan.outline import Outline
from svmkit.codegen.plan.overflow import TooLargeForFloat, overflow_as
from svmkit.codegen.plan.stream import StreamPlan, state_bytes
from svmkit.codegen.plan.tables import CHECKSUM_FACTOR, checksum, label_tables, other_tables, prediction_tables
from svmkit.codegen.plan.window import WindowPlan, window_tables
from svmkit.codegen.reference import baseline, integers
from svmkit.codegen.reference.fixed import FixedPlan
from svmkit.codegen.reference.floating import EXP2_FLOAT, LOG2_E
from svmkit.codegen.selftest import known_answers
from svmkit.model import Model
from svmkit.model.categories import Categories
from svmkit.model.decision import MAX_LOG_ODDS, WINNER_LEAD
from svmkit.model.description import DESCRIPTION
from svmkit.model.values import store
from svmkit.signals import events, fourier, spectrum
from svmkit.signals.window import TOP_LEVEL
from svmkit.targets import CHIPS, CORES
from svmkit.text import listed
from svmkit.types import Array

_LARGEST_AVR = max(core.flash for core in CORES.values() if core.family == "avr")
_MOST_LISTED = 32  # rows of a table in the banner
_OWN_WORDS = (
    "CLASS",
    "DEFINE",
    "FEATURE",
    "IMPL",
    "LABEL",
    "N",
    "OUTPUT",
    "SCORE",
    "SHARED",
    "SHIFT",
    "SVMKIT",
    "VALUE",
)
_FACING_THE_USER = ("api.h.jinja", "banner.h.jinja", "categories.h.jinja")
_MOST_DEFINED = 64  # a longer list of constants is packed into an enum, at the end of the header


def fingerprint(model: Model) -> int:
    """`NAME_FINGERPRINT`: 32 bits that change with anything that changes an answer, but not with precision or name."""
    keys = "task rule features transform kernel vectors alphas intercepts class_names window? calibration? detector?"
    keys += " alarm? adaptation? reject?"
    arrays = bytearray()
    described = store(model, DESCRIPTION._replace(kinds={key: DESCRIPTION.kinds[key] for key in keys.split()}), arrays)
    return zlib.crc32(arrays, zlib.crc32(json.dumps(described).encode()))


def baseline_bytes(model: Model, learnt: baseline.Baseline, count: int) -> bytes:
    """`NAME_baseline` as a little-endian core holds it, once it has learnt `count` rows."""
    count = min(count, baseline.MOST_COUNTED)
    check = (fingerprint(model) ^ count) * CHECKSUM_FACTOR % 2**32
    for centre, spread in zip(learnt.centres.tolist(), learnt.spreads.tolist(), strict=True):
        for word in centre, spread:
            check = (check ^ check >> 16 ^ word) * CHECKSUM_FACTOR % 2**32
    parts = learnt.centres.astype("<i4").tobytes(), learnt.spreads.astype("<u2").tobytes()
    return b"".join([check.to_bytes(4, "little"), *parts, count.to_bytes(4 if model.n_features % 2 else 2, "little")])


@overflow_as(TooLargeForFloat)
def render(plan: Plan, name: str = "model") -> str:
    """The header, however well or badly it agrees with the model."""
    check_name(name)
    model, outline, sampling = plan.model, Outline.of(plan), WindowPlan.of(plan)
    every = [*prediction_tables(plan), *other_tables(plan), *window_tables(plan), *label_tables(model)]
    tables = {entry.name: entry for entry in (*every, *known_answers(plan))}
    checked, stored = ([entry for entry in some if entry.size] for some in (every, tables.values()))
    fits_avr = sum(entry.size for entry in stored) < _LARGEST_AVR
    counts = outline.fixed and model.window is not None and model.window.whole.all()
    constants = _constants(plan, sampling)
    template = _environment().get_template("header.h.jinja")
    return template.render(
        name=name,
        NAME=name.upper(),
        row_calls=f"{name}_impl_row_" if model.categories else f"{name}_",
        N_FEATURES=f"{name.upper()}{'_IMPL' if model.categories else ''}_N_FEATURES",
        example_value=model.categories and _example_value(model.categories),
        version=__version__,
        plan=plan,
        model=model,
        outline=outline,
        kernel=plan.kernel,
        sampling=sampling,
        stream=model.window and StreamPlan(model.window),
        state_bytes=model.window and state_bytes(model),
        tables=tables,
        stored=stored,
        reading_forms=[(f"_{kind}", f"{kind}_t") for kind in reading_types(model) if outline.fixed],
        window_forms=[(f"_{kind}", f"{kind}_t") for kind in ("int16", "uint16") if counts],
        paged=[entry.name for entry in stored if fits_avr and entry.values.size > entry.page],
        fits_avr=fits_avr and (plan.kernel is None or tables["vector"].page >= outline.dimensions),
        index_type="uint32_t" if max(entry.values.size for entry in tables.values()) > 65535 else "unsigned int",
        checked=checked,
        checksum=checksum(checked),
        fingerprint=fingerprint(model),
        costs={cpu: cost(plan, cpu) for cpu in CHIPS},
        feature_list=_listing(_feature_columns(plan)),
        axis_list=sampling and _listing(_axis_columns(sampling, outline.fixed)),
        defined={kind: values for kind, values in constants.items() if len(values) <= _MOST_DEFINED},
        enumerated={kind: values for kind, values in constants.items() if len(values) > _MOST_DEFINED},
        last_class=macro_words(model.class_names)[-1:],
        label_size=max((len(utf8(label)) for label in model.class_names), default=0) + 1,
        pinned=_pinned_options(plan),
    )


def _constants(plan: Plan, sampling: WindowPlan | None) -> dict[str, dict[str, int]]:
    """For each kind, NAME_<kind>_<word> and its value."""
    model = plan.model
    lists: dict[str, tuple[Sequence[str], Iterable[int]]] = {"CLASS": (model.class_names, count())}
    if sampling is not None:
        lists["AXIS"] = sampling.window.axes, count()
        if isinstance(plan, FixedPlan):
            lists["INPUT_SHIFT"] = sampling.window.axes, sampling.input_shifts
    lists["FEATURE"] = model.input_names, count()
    if isinstance(plan, FixedPlan):
        lists["SHIFT"] = model.input_names, plan.inputs.shifts[_first_features(model)]
    constants = {
        kind: dict(zip(macro_words(texts), values, strict=False)) for kind, (texts, values) in lists.items() if texts
    }
    return constants | (_value_constants(model.categories) if model.categories else {})


def _first_features(model: Model) -> Array:
    return model.categories.firsts if model.categories else np.arange(model.n_features)


def _value_constants(categories: Categories) -> dict[str, dict[str, int]]:
    """NAME_<input>_<value>, in words that no other constant can have."""
    constants, taken = dict[str, dict[str, int]](), set[str]()
    for word, values in zip(macro_words(categories.names), categories.values, strict=True):
        kind, codes = f"VALUE_{word}" if word.partition("_")[0] in _OWN_WORDS else word, {}
        for code, value in enumerate(macro_words(values)):
            while f"{kind}_{value}" in taken:
                value += f"_{code}"
            taken.add(f"{kind}_{value}")
            codes[value] = code
        constants |= {kind: codes} if codes else {}
    return constants


def _example_value(categories: Categories) -> tuple[str, str]:
    kind, codes = next(iter(_value_constants(categories).items()))
    return macro_words(categories.names)[int(categories.counts.astype(bool).argmax())], f"{kind}_{next(iter(codes))}"


def _feature_columns(plan: Plan) -> dict[str, Sequence[object]]:
    features = plan.model.features
    columns = {"Feature": features.names, "Range in training": _ranges(features.low, features.high)}
    if isinstance(plan, FixedPlan):
        inputs = plan.inputs
        ends = inputs.origin + inputs.step * np.array([inputs.low, inputs.high])
        columns |= {"Shift": inputs.shifts.tolist(), "Exact over" if plan.rescales else "Saturates at": _ranges(*ends)}
    if (categories := plan.model.categories) is None:
        return dict(columns)
    inputs_only = {title: [column[first] for first in categories.firsts] for title, column in columns.items()}
    for position, values in enumerate(categories.values):
        for title, column in inputs_only.items() if values else ():
            column[position] = {"Range in training": f"one of {listed(values)}", "Shift": "0"}.get(title, "")
    return dict(inputs_only) | {"Feature": categories.names}


def _axis_columns(sampling: WindowPlan, fixed: bool) -> dict[str, Sequence[object]]:
    window = sampling.window
    ends = np.ldexp([window.floors, window.floors + TOP_LEVEL], -window.shifts)
    shifts = {"Shift": sampling.input_shifts.tolist()} if fixed else {}
    steps = [f"{2.0**-shift:.6g}" for shift in window.shifts]
    return {"Axis": window.axes, "Rounded to": steps, **shifts, "Saturates at": _ranges(*ends)}


def _ranges(lows: Array, highs: Array) -> Sequence[str]:
    return [f"{low:.6g} to {high:.6g}" for low, high in zip(lows, highs, strict=True)]


def _listing(columns: dict[str, Sequence[object]]) -> list[str]:
    """The lines of a table in the banner. A long one shows only its start."""
    total = len(next(iter(columns.values())))
    kept = total if total <= _MOST_LISTED else _MOST_LISTED // 4
    titled = {"Index": range(kept), **columns}.items()
    cells = [[title, *(comment_text(str(cell)[:60]) for cell in column[:kept])] for title, column in titled]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in cells]
    rest = [f"and {total - kept} more, which svmkit info --json lists with their ranges"] * (kept < total)
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)] + rest


def _pinned_options(plan: Plan) -> str:
    pins = plan.inputs.pins if isinstance(plan, FixedPlan) else None
    values = [str(pins)] if isinstance(pins, int) else [f"'{name}={shift}'" for name, shift in (pins or {}).items()]
    return "".join(f" --input-shift {comment_text(value)}" for value in values)


def _template(file: str) -> str:
    """Where some inputs are categorical, the calls on rows of features are inner ones, behind those on inputs."""
    source = (Path(__file__).parent / "templates" / file).read_text(encoding="utf-8")
    if file not in _FACING_THE_USER:
        source = re.sub(r"\bname_(?=predict|scores|in_range|probabilities)", "{{ row_calls }}", source)
        source = source.replace("NAME_N_FEATURES", "{{ N_FEATURES }}")
    return _with_prefixes(source)


def _with_prefixes(source: str) -> str:
    """So that they read as C, templates say `name_` and `NAME_` for the API, and `impl_` and `IMPL_` for the rest."""
    source = re.sub(r"\b(name|NAME)_", r"{{ \1 }}_", source)
    return re.sub(r"\bIMPL_", "{{ NAME }}_IMPL_", re.sub(r"\bimpl_", "{{ name }}_impl_", source))


@jinja2.pass_context
def _feature_code(context: jinja2.runtime.Context, source: str, feature: str) -> str:
    """A piece of a window feature's C, filled in."""
    window = context["model"].window
    values = {"name": context["name"], "NAME": context["NAME"], "window": window, "count": window.counts.get(feature)}
    return jinja2.Environment().from_string(_with_prefixes(source.strip())).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_template),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        float=float_literal, bits=float_bits, initializer=initializer, string=string_literal, feature_code=_feature_code
    )
    environment.globals.update(
        integers=integers,
        events=events,
        learning=baseline,
        fourier=fourier,
        spectral=spectrum,
        EXP2_FLOAT=EXP2_FLOAT,
        CHECKSUM_FACTOR=CHECKSUM_FACTOR,
        WINNER_LEAD=WINNER_LEAD,
        MAX_LOG2_ODDS=MAX_LOG_ODDS * LOG2_E,
    )
    return environment
