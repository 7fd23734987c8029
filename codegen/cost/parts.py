"""A header's code, and its work, as counts of parts. measured.json has what each part takes on each core."""

from collections.abc import Mapping
from typing import NamedTuple

from svmkit.codegen.plan.outline import Outline
from svmkit.codegen.plan.stream import StreamPlan
from svmkit.signals.features import FEATURES
from svmkit.signals.spectrum import FLAGS, POOLS
from svmkit.signals.window import Window

_OPTIONS = (
    *("wide", "precise", "long_sums", "sparse", "lazy", "projects", "fills", "clips", "novelty", "direct", "rescales"),
    *("in_bytes", "rounds", "differences"),
)

Counts = Mapping[str, float]


class Parts(NamedTuple):
    family: str  # whose headers share most of their code
    code: Counts  # for flash and the stack
    work: Counts  # for cycles, at worst
    push: Counts | None = None


def array_bytes(o: Outline, short_lanes: bool) -> int:
    """The prepared row, the sums and the votes, all on the stack."""
    if o.kind == "linear":
        point = 0 if o.direct or o.fixed else 4 * o.n_features
    else:
        projected = 4 if o.mixing_bits else 8 * (o.fixed and o.projects)
        point = o.row_length * ((2 if short_lanes and o.fixed and not o.precise else 4) + projected)
    return point + o.n_scores * (8 if o.long_sums else 4) + o.n_classes * (o.rule == "vote")


def prediction_parts(o: Outline) -> Parts:
    """Beside the header's options, these are the sizes at which GCC was seen to change its mind."""
    unrolled = o.unrolling + o.dimensions % o.unrolling if o.unrolling > 1 else 0
    written_out = bool(unrolled) * o.dimensions * o.mixing_bits // 8
    large = array_bytes(o, short_lanes=True) > 40  # AVR reaches only 64 bytes of a frame with one instruction
    flags = {
        "int16": o.precision == "int16",
        **{kind: o.kind == kind for kind in ("poly", "sigmoid")},
        "one score": o.n_scores == 1,
        "many scores": not o.sums_in_registers,
        "four dimensions": o.dimensions >= 4,
        "seven dimensions": o.dimensions > 6,
        **{f"{count} dimensions": o.dimensions == count for count in (1, 2, 3)},
        "long": o.dimensions > 32,
        "many features": o.n_features > 63,
        "few scores": 3 < o.n_scores < 8,
        "few vectors": o.n_vectors < 5,
        "in stretches": o.dimensions > o.unrolling > 1,
        "looped": not unrolled,
        "large frame": large,
        "nibbles": o.mixing_bits == 4,
        "outliers": o.n_outliers > 0,
        "shared": o.shared and o.mixing_bits > 0,  # anywhere else it is chance
        **{name: getattr(o, name) for name in _OPTIONS},
    }
    code = {
        "base": 1,
        **flags,
        **{rule: o.rule == rule for rule in ("value", "vote", "argmax")},
        **_times("large frame", large, flags, "projects,many scores,long_sums,poly"),
        **_times("unrolled", unrolled, flags, "int16,wide"),
        **_times("mixed", written_out, flags, "nibbles"),
        **_times("stretched", o.dimensions * flags["in stretches"], flags, "int16"),
        "unrolled scores": o.n_scores * (bool(unrolled) and not o.sparse and 3 < o.n_scores <= 16),
        "large sums": o.n_scores * (8 if o.long_sums else 4) > 48,
        "two features": o.n_features <= 2,
        "tail": o.dimensions % 4,
    }
    n, terms = o.n_vectors, o.n_coefficients if o.sparse else o.n_scores * (o.n_vectors or o.n_features)
    work = {
        **_times("call", 1, flags, "novelty,rescales,large frame,few vectors") | {"call, value": o.rule == "value"},
        **_times("score", o.n_scores, flags, "rescales,long_sums") | {"vote": o.n_scores * (o.rule == "vote")},
        **_times("feature", o.n_features, flags, "wide,clips,shared,novelty,direct,projects,one score"),
        **_times("feature", o.n_features, flags, "many features,nibbles,seven dimensions,2 dimensions,fills"),
        **_times("term", terms, flags, "wide,long_sums,rounds,in_bytes,sparse,many scores,one score,direct,poly"),
        **_times("term", terms, flags, "1 dimensions,seven dimensions,few scores,lazy"),
        **_times("dimension", o.dimensions * o.projects, flags, ""),
        **_times("weight", o.n_features * o.dimensions * o.projects, flags, "wide,nibbles,shared"),
        **_times("vector", n, flags, "poly,sigmoid,sparse,lazy,many scores,outliers,int16,looped,projects"),
        **_times("vector", n, flags, "1 dimensions,2 dimensions,3 dimensions,seven dimensions,four dimensions"),
        **_times("product", n * o.dimensions, flags, "int16,differences,looped,long,in stretches,many scores"),
        "power": n * o.degree,
        "tail": n * (o.dimensions % 4),
        "outlier": o.n_outliers * o.dimensions,
        "skip": n * o.n_classes * o.lazy,
    }
    return Parts(_family(o), code, work)


def extra_parts(o: Outline, window: Window | None) -> Parts:
    """What a baseline takes in place of a prediction, or what an alarm or the check of a model that rejects adds."""
    flags = {"fixed": o.fixed, "window": window is not None, "alarm": o.alarm_span > 0, "long alarm": o.alarm_span > 8}
    flags |= {"linear": o.kind == "linear", "many features": o.n_features > 14, "few features": o.n_features < 4}
    flags |= {"fixed window": o.fixed and window is not None, "spectrum": bool(window and window.spectrum)}
    flags |= {"limits": o.range_bytes > 0, "gaps": o.range_bytes > 8 * o.n_features}
    work = _times("call", 1, flags, "window,alarm") | {"score": o.n_scores * o.rejects}
    work |= _times("feature", o.n_features, flags, "window,fixed window,limits,gaps")
    return Parts("rejecting" if o.rejects else "learning" if o.adapts else "alarm", {"base": 1, **flags}, work)


def window_parts(window: Window, outline: Outline) -> Parts:
    """What turns raw samples into features. Its code is that of whichever way in is largest."""
    stream, spectrum, axes = StreamPlan(window), window.spectrum, len(window.axes)
    detects, floats = outline.detects, not outline.fixed or outline.rule == "value"
    features = {name: name in window.computed for name in FEATURES}
    holds = {f"holds {way}": stream.holds == way for way in ("slots", "blocks", "samples")}
    code: dict[str, float] = {"base": 1, **features, **holds}
    code["root"] = any("root" in feature.shares for feature in window.computed.values())
    code |= _times("in blocks", stream.holds == "blocks", features, ",".join(FEATURES))
    ways = {"fixed": outline.fixed, "floats": floats, "axes": axes > 1}
    code |= ways | _times("detects", detects, holds | ways, "holds blocks,holds samples,fixed")
    code["detects, no comparison"] = detects and not outline.fixed and outline.n_scores == 1
    code |= {"many features": len(window.feature_names) > 14, "kinds": len(window.computed) > 4}

    def adding(name: str, count: float) -> dict[str, float]:
        some = "std,min,max,mad,crossings,segments,bands,axes"
        return _times(name, count * axes * bool(window.features), features | ways, some)

    n_blocks = -(-window.length // stream.period) * len(stream.block_lengths)
    work: dict[str, float] = {"call": 1, "detects": detects, "leads": detects * outline.n_scores, "axis": axes}
    work |= _times("feature", len(window.feature_names), ways, "floats,fixed")
    work["frames"] = axes * (window.length // 32) * features["bands"]
    odd = len(stream.block_lengths).bit_count() > 1 and holds["holds blocks"]  # their number takes a division
    work |= {f"{name} values": axes * own * window.counts.get(name, 1) for name, own in features.items()}
    work |= adding("block", n_blocks * holds["holds blocks"]) | adding("sample", window.length * holds["holds samples"])
    work |= {"divisions": axes * n_blocks * odd, "axis, holds blocks": axes * holds["holds blocks"]}
    push: dict[str, float] = {
        "call": 1,
        **holds,
        "axis": axes,
        "turn": stream.turns * holds["holds slots"],
        "division": odd,
    }
    push |= _times("axis", axes, holds | ways, "holds samples,holds blocks,axes") | {"axes": axes > 1}
    push |= adding("block", holds["holds blocks"]) | adding("slot", (stream.turns - 1) * holds["holds slots"])
    if spectrum is None:
        return Parts("window", code, work, push)
    flags = {
        **{flag: getattr(spectrum, flag) for flag in FLAGS},
        **{name: name in spectrum.pools for name in POOLS},
        "blocks": spectrum.block > 1,
        "by twos": spectrum.frame.bit_length() % 2,
        "means": spectrum.pools != ("contour",),
        "moves": bool({"swing", "flux"} & set(spectrum.pools)),
        "averages": bool({"power", "shape", "swing"} & set(spectrum.pools)),
    }
    code |= flags | {"sums": bool(window.features), "holds bands": window.holds_bands}
    code |= {"aligned contour": spectrum.aligned and spectrum.contour > 0}
    code |= _times("cepstra", spectrum.cepstra > 0, flags, "contour,moves,averages")
    code |= _times("floats", floats, holds | flags | ways, "holds samples,fixed,averages")
    code |= {"divides": spectrum.envelope or flags["means"] or (spectrum.contour > 0 and not spectrum.aligned)}
    work |= _spectrum_work(window, flags, transforms=holds["holds samples"])
    push |= _times("bands", axes * window.holds_bands, flags, "envelope,emphasis,blocks,by twos")
    return Parts("spectrum", code, work, push)


def _spectrum_work(window: Window, flags: Counts, *, transforms: bool) -> Counts:
    """The turns of each loop that pools a window's blocks, and for a ring of samples, that makes them."""
    spectrum, axes = window.spectrum, len(window.axes)
    assert spectrum is not None
    n_blocks, channels, contour = spectrum.n_blocks(window.length), axes * spectrum.n_channels, spectrum.contour
    blocks, bands, stretch = (
        axes * n_blocks,
        spectrum.n_bands * (spectrum.cepstra > 0),
        spectrum.stretch(n_blocks) if contour else 0,
    )
    flags = {
        **flags,
        "totals": bool(flags["averages"] or spectrum.envelope),
        "centres": contour and not spectrum.aligned,
        "cepstra": spectrum.cepstra > 0,
        "odd": stretch.bit_count() > 1,  # which takes a division
    }
    moves, samples = channels * flags["moves"] * (n_blocks + flags["flux"]), blocks * spectrum.step * transforms
    return {
        **_times("blocks", blocks, flags, "centres,means,totals"),
        "floored levels": blocks * spectrum.n_levels * flags["floor"],
        "floors": axes * spectrum.n_levels * flags["floor"],
        **_times("totalled levels", blocks * spectrum.n_levels * flags["totals"], flags, "floor"),
        "means": axes * spectrum.n_levels * flags["totals"],
        "mean weights": channels * bands * flags["averages"],
        **_times("moves", moves, flags, "flux,swing,floor,cepstra"),
        **_times("moved weights", moves * bands, flags, "floor"),
        "moved": channels * (flags["swing"] + flags["flux"]),
        "contour blocks": axes * contour * stretch,
        **_times("contour levels", axes * contour * stretch * spectrum.n_bands, flags, "floor"),
        **_times("contours", channels * contour, flags, "odd,cepstra"),
        "contour means": channels * (contour.bit_count() > 1),
        "contour weights": channels * contour * bands,
        **_times("transformed", samples, flags, "envelope,emphasis,by twos"),
        "passes": samples * spectrum.frame.bit_length(),
        "frame levels": samples / spectrum.frame * spectrum.n_levels,
    }


def _family(o: Outline) -> str:
    if o.kind == "linear":
        return "linear fixed" if o.fixed else "linear float"
    if not o.fixed or o.precise:
        return "kernel wide" if o.wide else "rbf precise" if o.precise else "kernel float"
    if o.mixing_bits:
        return f"mixed for {'size' if o.goal == 'size' else 'time'}"
    return f"rbf for {o.goal}"


def _times(name: str, count: float, flags: Counts, some: str) -> dict[str, float]:
    """A part, and the same again under each of some flags, which make it dearer or cheaper."""
    return {name: count} | {f"{name}, {flag}": count * flags[flag] for flag in some.split(",") if flag}
