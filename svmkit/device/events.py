"""A header's detections: in whole streams on the host, and in excerpts on a core, which is far slower."""

from collections.abc import Sequence

import numpy as np

from svmkit.codegen.plan import Plan
from svmkit.data.listening import Listened, listen
from svmkit.data.splicing import padded
from svmkit.data.takes import NO_EVENTS, Take
from svmkit.device import rig
from svmkit.device.calls import Call, detect_call
from svmkit.signals.window import Window
from svmkit.types import Array, Cpu, Progress

_EXCERPTS = 24

# Each stream is its count of samples, in two halves that floats hold exactly, and then the samples.
_LISTEN = """
static void listen(const float *x, int32_t *out)
{
    static model_state state;
    int32_t *next = out;
    for (int32_t left = LISTEN_STREAMS; left != 0; left--) {
        const uint32_t count = ((uint32_t)x[0] << 16) + (uint32_t)x[1];
        x += 2;
        model_reset(&state);
        for (uint32_t i = 0u; i < count; i++, x += MODEL_N_AXES) {
            if (model_push(&state, x)) *next++ = model_detect(&state);
        }
    }
}
"""


def on_the_host(header: str, window: Window, takes: Sequence[Take]) -> list[Array]:
    """Each stream's detections, as `Detector.detections` gives them."""
    ends = [window.ends(len(take.samples)) for take in takes]
    parts = ((divmod(len(take.samples), 2**16), take.samples.ravel()) for take in takes)
    row = np.concatenate([part for pair in parts for part in pair], dtype=np.float32)
    call = Call("listen", "float", len(row), "int32_t", sum(map(len, ends)))
    answers = rig.run(header + _LISTEN.replace("LISTEN_STREAMS", str(len(takes))), call, row[None]).values[0]
    each = np.split(answers, np.cumsum([len(own) for own in ends])[:-1])
    return [np.column_stack([own, classes])[classes >= 0] for own, classes in zip(ends, each, strict=True)]


def on_a_core(
    header: str, plan: Plan, heard: Sequence[Listened], cpu: Cpu, progress: Progress
) -> tuple[rig.Run, Array]:
    """The run, and for each excerpt whether its detections are the host's. Each excerpt leads up to a detection."""
    window, detector = plan.model.window, plan.model.detector
    assert window is not None and detector is not None
    size = window.length + (detector.added + detector.patience + 1) * window.hop
    places = [(own.take, end + window.hop) for own in heard for end in own.detections[:, 0].tolist()]
    places = places[:: len(places) // _EXCERPTS + 1] or [(heard[0].take, size)]
    excerpts = [padded(take.samples[max(end - size, 0) : end], size) for take, end in places]
    run = rig.run(header, detect_call(window, size), np.array(excerpts), cpu, progress=progress)
    wanted = listen(plan.model, [Take("", excerpt, NO_EVENTS) for excerpt in excerpts], plan)
    return run, run.values == [_checksum(window.ends(size), own.detections) for own in wanted]


def _checksum(ends: Array, detections: Array) -> int:
    """As rig/call.c works it out."""
    total, classes = 0, dict(detections.tolist())
    for end in ends.tolist():
        total = (total * 31 + 2 * (classes.get(end, -1) + 1)) % 2**32
    return total >> 1
