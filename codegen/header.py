"""Prints a plan as a C header."""

import re
import zlib
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from svmkit import __version__
from svmkit.codegen import integers
from svmkit.codegen.agreement import checked_plan
from svmkit.codegen.fixed import FixedPlan
from svmkit.codegen.floating import EXP2_FLOAT, LOG2_E
from svmkit.codegen.inputs import InputShift
from svmkit.codegen.literals import float_bits, float_literal, initializer
from svmkit.codegen.names import check_name, comment_text, macro_words, string_literal, utf8
from svmkit.codegen.overflow import TooLargeForFloat, overflow_as
from svmkit.codegen.plan import Plan
from svmkit.codegen.selftest import CHECKSUM_FACTOR, checksum, known_answers
from svmkit.codegen.sizes import CPUS, estimate, unrolling
from svmkit.codegen.tables import Table, other_tables, prediction_tables, table
from svmkit.codegen.window import WindowPlan, window_tables
from svmkit.decision import MAX_LOG_ODDS, WINNER_LEAD
from svmkit.model import Model
from svmkit.types import Precision

_LARGEST_AVR = 256 * 1024


def export_c(
    model: Model,
    precision: Precision | None = None,
    name: str = "model",
    *,
    data: Any = None,
    input_shift: InputShift = None,
) -> str:
    """The text of a C header for `model`. Raises `SvmkitError` if its answers would be materially wrong.

    `precision` defaults to the one that a shrunk model remembers, else float. `data` holds rows to check the answers
    on. `input_shift` pins the `_fixed` calls' input format, for every feature or by name.
    """
    check_name(name)
    return render(checked_plan(model, precision, data, input_shift)[0], name)


def fingerprint(model: Model) -> int:
    """`NAME_FINGERPRINT`: 32 bits that tell this model from another, whatever the precision and name."""
    transform, alphas, kernel = model.transform, model.alphas, model.kernel
    parts = [model.vectors, alphas.starts, alphas.columns, alphas.values, model.intercepts, *vars(transform).values()]
    numbers = [np.ravel(part) for part in parts if isinstance(part, np.ndarray)]
    # Adding zero makes -0.0 into 0.0, as saving a model may.
    content = (np.concatenate([*numbers, [kernel.gamma, kernel.degree, kernel.coef0]]) + 0.0).astype("<f8").tobytes()
    return zlib.crc32(content, zlib.crc32(utf8("\n".join([kernel.name, model.rule, *model.class_names]))))


@overflow_as(TooLargeForFloat)
def render(plan: Plan, name: str = "model") -> str:
    """The header, however well or badly it agrees with the model."""
    check_name(name)
    model = plan.model
    tables = [*prediction_tables(plan), *other_tables(plan), *window_tables(plan), *_label_tables(model)]
    checked = [entry.name for entry in tables]
    total = checksum(tables)
    tables += known_answers(plan)
    fits_avr = sum(entry.values.nbytes for entry in tables) < _LARGEST_AVR
    return (
        _environment()
        .get_template("header.h.jinja")
        .render(
            name=name,
            NAME=name.upper(),
            version=__version__,
            plan=plan,
            sampling=WindowPlan.of(plan),
            model=model,
            kernel=plan.kernel,
            fixed=isinstance(plan, FixedPlan),
            tables={entry.name: entry for entry in tables},
            paged=[entry.name for entry in tables if fits_avr and entry.values.size > entry.page],
            fits_avr=fits_avr and (plan.kernel is None or _named(tables, "vector").page >= model.transform.n_outputs),
            long_indices=max(entry.values.size for entry in tables) > 65535,
            checked=checked,
            checksum=total,
            fingerprint=fingerprint(model),
            sizes={cpu: estimate(plan, cpu) for cpu in CPUS},
            unrolling=unrolling(plan),
            features=_feature_lines(plan),
            classes=list(zip(macro_words(model.class_names), model.class_names, strict=True)),
            label_size=max((len(utf8(label)) for label in model.class_names), default=0) + 1,
            pinned=_pinned_options(plan),
        )
    )


def _named(tables: list[Table], name: str) -> Table:
    return next(entry for entry in tables if entry.name == name)


def _label_tables(model: Model) -> list[Table]:
    if not model.class_names:
        return []
    texts = [utf8(label) + b"\0" for label in model.class_names]
    return [
        table("label_byte", "The labels in UTF-8, each ended by 0.", np.frombuffer(b"".join(texts), np.uint8)),
        table("label_start", "Where each begins.", np.cumsum([0, *map(len, texts[:-1])])),
    ]


def _feature_lines(plan: Plan) -> list[dict[str, Any]]:
    features = plan.model.features
    lines: list[dict[str, Any]] = [
        {"word": word, "name": comment_text(name[:60]), "range": f"{low:.6g} to {high:.6g}"}
        for word, name, low, high in zip(
            macro_words(features.names), features.names, features.low, features.high, strict=True
        )
    ]
    if isinstance(plan, FixedPlan):
        inputs = plan.inputs
        ends = inputs.origin + inputs.step * np.array([inputs.low, inputs.high])
        for line, shift, low, high in zip(lines, inputs.shifts, *ends, strict=True):
            line.update(shift=int(shift), saturation=f"{low:.6g} to {high:.6g}")
    return lines


def _pinned_options(plan: Plan) -> str:
    pins = plan.inputs.pins if isinstance(plan, FixedPlan) else None
    values = [str(pins)] if isinstance(pins, int) else [f"'{name}={shift}'" for name, shift in (pins or {}).items()]
    return "".join(f" --input-shift {comment_text(value)}" for value in values)


def _load_template(file: str) -> str:
    """Templates say `name_` and `NAME_` for the prefix, so that they read as C."""
    source = (Path(__file__).parent / "templates" / file).read_text(encoding="utf-8")
    return re.sub(r"\b(name|NAME)_", r"{{ \1 }}_", source)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_load_template),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        float=float_literal, bits=float_bits, initializer=initializer, string=string_literal, comment=comment_text
    )
    environment.globals.update(
        integers=integers,
        EXP2_FLOAT=EXP2_FLOAT,
        CHECKSUM_FACTOR=CHECKSUM_FACTOR,
        WINNER_LEAD=WINNER_LEAD,
        MAX_LOG2_ODDS=MAX_LOG_ODDS * LOG2_E,
    )
    return environment
