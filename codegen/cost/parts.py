"""A header's code as counts of parts. measured.json has the bytes that each part takes on each core."""

from svmkit.codegen.plan.outline import Outline
from svmkit.codegen.plan.stream import StreamPlan
from svmkit.signals.features import FEATURES
from svmkit.signals.spectrum import FLAGS, POOLS
from svmkit.signals.window import Window

_OPTIONS = ("wide", "long_sums", "sparse", "lazy", "projects", "fills", "clips", "novelty", "direct", "rescales")


def family(outline: Outline) -> str:
    """Headers of one family share most of their code."""
    if outline.kind == "linear":
        return "linear fixed" if outline.fixed else "linear float"
    if not outline.fixed:
        return "kernel float"
    return "kernel wide" if outline.wide else "rbf unrolled" if outline.unrolling > 1 else "rbf looped"


def array_bytes(o: Outline, short_lanes: bool) -> int:
    """The prepared row, the sums and the votes, all on the stack."""
    if o.kind == "linear":
        point = 0 if o.direct else o.n_features * o.number_bytes
    else:
        point = o.dimensions * ((o.number_bytes if short_lanes else 4) + 8 * (o.fixed and o.projects))
    return point + o.n_scores * (8 if o.long_sums else 4) + o.n_classes * (o.rule == "vote")


def prediction_parts(o: Outline) -> dict[str, float]:
    """Beside the header's options, these are the sizes at which GCC was seen to change its mind."""
    unrolled = o.unrolling if o.unrolling > 1 else 0
    large = array_bytes(o, short_lanes=True) > 40  # AVR reaches only 64 bytes of a frame with one instruction
    three_sums = o.n_scores == 3 and not o.sparse
    return {
        "base": 1,
        "int16": o.precision == "int16",
        **{kind: o.kind == kind for kind in ("poly", "sigmoid")},
        **{rule: o.rule == rule for rule in ("value", "vote", "argmax")},
        "many scores": not o.sums_in_registers,
        "four dimensions": o.dimensions >= 4,
        "large frame": large,
        "large frame, projects": large and o.projects,
        "large frame, many scores": large and not o.sums_in_registers,
        "large frame, long sums": large and o.long_sums,
        "large frame, poly": large and o.kind == "poly",
        "large sums": o.n_scores * (8 if o.long_sums else 4) > 48,
        "three sums": three_sums,
        "three sums, poly": three_sums and o.kind == "poly",
        "two features": o.n_features <= 2,
        "unrolled": unrolled,
        "unrolled int16": unrolled * (o.precision == "int16"),
        "left over": o.dimensions % unrolled if unrolled else 0,
        "tail": o.dimensions % 4,
        "outliers": o.n_outliers > 0,
        **{name: getattr(o, name) for name in _OPTIONS},
    }


def window_code(window: Window, detects: bool) -> tuple[str, dict[str, float]]:
    """The family and the parts of what turns raw samples into features, by whichever way in is largest."""
    computed, spectrum = window.computed, window.spectrum
    root = any("root" in feature.shares for feature in computed.values())
    parts: dict[str, float] = {"base": 1, "root": root, **{name: name in computed for name in FEATURES}}
    holds = StreamPlan(window).holds
    parts |= {"holds slots": holds == "slots", "holds blocks": holds == "blocks"}
    parts |= {f"{name} in blocks": name in computed and holds == "blocks" for name in FEATURES}
    parts |= {
        "detects": detects,
        "detects in blocks": detects and holds == "blocks",
        "holds samples": holds == "samples",
    }
    if spectrum is None:
        return "window", parts
    return "spectrum", parts | {
        "sums": bool(window.features),
        "holds bands": window.holds_bands,
        "axes": len(window.axes) > 1,
        "by twos": spectrum.frame.bit_length() % 2,
        **{flag: getattr(spectrum, flag) for flag in FLAGS},
        "aligned contour": spectrum.aligned and spectrum.contour > 0,
        "blocks": spectrum.block > 1,
        "means": spectrum.pools != ("contour",),
        "moves": bool({"swing", "flux"} & set(spectrum.pools)),
        "cepstra": spectrum.cepstra > 0,
        "cepstra contour": spectrum.cepstra > 0 and spectrum.contour > 0,
        **{name: name in spectrum.pools for name in POOLS},
    }
